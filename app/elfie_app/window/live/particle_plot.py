"""A magnified plot of the particle filter's positions."""

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen, QPolygonF
from PyQt6.QtWidgets import QSizePolicy

from elfie.array_types import FloatArray
from elfie.pipeline.results import FilterDiagnostics
from elfie_app.window.theme.colors import get_colors
from elfie_app.window.theme.fonts import create_tabular_font
from elfie_app.window.widgets.painting import ALIGN_CENTER, ALIGN_RIGHT, Canvas, fill_rounded_rect, paint_text

_TICK_OFFSETS = (0.02, 0.05, 0.1, 0.2)  # face heights; the smallest that suits the particles is used
_RADIUS_PER_TICK = 1.4
_SPREAD_DECAY = 0.94  # per update, so that the axes rarely change


class ParticlePlot(Canvas):
    """`offsets` (n, 2) are relative to the weighted mean, in face heights and in display orientation."""

    def __init__(self) -> None:
        super().__init__()
        self.offsets: FloatArray = np.empty((0, 2))
        self._is_above_mean_weight = np.empty(0, bool)
        self._spread = 0.0
        self.setFont(create_tabular_font(0.78))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAccessibleName("Particle positions")

    def set_particles(self, diagnostics: FilterDiagnostics | None, face_height: float, x_sign: int) -> None:
        if diagnostics is None:
            self.offsets, self._is_above_mean_weight = self.offsets[:0], self._is_above_mean_weight[:0]
        else:
            center = np.average(diagnostics.particles, axis=0, weights=diagnostics.weights)
            self.offsets = (diagnostics.particles - center) * (x_sign, 1) / face_height
            self._is_above_mean_weight = diagnostics.weights > diagnostics.weights.mean()
            self._spread = max(float(np.quantile(np.abs(self.offsets), 0.95)), _SPREAD_DECAY * self._spread)
        self.update()

    def paint(self, painter: QPainter) -> None:
        colors, metrics = get_colors(), self.fontMetrics()
        line_height = metrics.height()
        rect = QRectF(self.rect()).adjusted(metrics.horizontalAdvance("−10%") + 5, 0, 0, -2 * line_height - 2)
        if rect.height() < 2 * line_height:
            return
        tick = next((tick for tick in _TICK_OFFSETS if _RADIUS_PER_TICK * tick >= self._spread), _TICK_OFFSETS[-1])
        center, radius = rect.center(), min(rect.width(), rect.height()) / 2
        scale = radius / (_RADIUS_PER_TICK * tick)
        fill_rounded_rect(painter, rect, 8, colors.video_background)
        for offset in (-tick, 0.0, tick):
            x, y = center.x() + offset * scale, center.y() + offset * scale
            painter.setPen(QPen(QColor(255, 255, 255, 26 if offset else 60), 1))
            painter.drawLine(QPointF(x, rect.top()), QPointF(x, rect.bottom()))
            painter.drawLine(QPointF(rect.left(), y), QPointF(rect.right(), y))
            x_label, y_label = (f"{value:+.0%}".replace("-", "−") if value else "0" for value in (offset, -offset))
            paint_text(painter, QRectF(x - 24, rect.bottom() + 1, 48, line_height), x_label, colors.muted, ALIGN_CENTER)
            y_rect = QRectF(0, y - line_height / 2, rect.left() - 4, line_height)
            paint_text(painter, y_rect, y_label, colors.muted, ALIGN_RIGHT)
        caption_rect = QRectF(0, self.height() - line_height, self.width(), line_height)
        paint_text(painter, caption_rect, "x and y offset, in face heights", colors.muted, ALIGN_CENTER)

        points = self.offsets * scale + (center.x(), center.y())
        size = min(max(radius / 70, 1.3), 2.4)
        painter.setClipRect(rect.adjusted(2, 2, -2, -2))
        groups = (
            (~self._is_above_mean_weight, "low weight", colors.on_video_muted, 1.8 * size),
            (self._is_above_mean_weight, "high weight", colors.particle, 3.2 * size),
        )
        key_x = rect.left() + 10
        for mask, label, color, width in groups:
            painter.setPen(QPen(QColor(color), width, cap=Qt.PenCapStyle.RoundCap))
            painter.drawPoints(QPolygonF([QPointF(x, y) for x, y in points[mask].tolist()]))
            painter.drawPoint(QPointF(key_x, rect.top() + 3 + line_height / 2))
            paint_text(painter, QRectF(key_x + 8, rect.top() + 3, rect.width(), line_height), label, color)
            key_x += metrics.horizontalAdvance(label) + 22
