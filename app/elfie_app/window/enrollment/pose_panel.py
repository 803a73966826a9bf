"""The enrollment dialog's side panel: pose coverage and the light-field preview."""

import math
from bisect import bisect
from collections.abc import Iterable

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen, QPolygonF
from PyQt6.QtWidgets import QFrame, QSlider

from elfie_app.window.enrollment.candidates import PREVIEW_YAWS
from elfie_app.window.enrollment.model import EnrollmentModel
from elfie_app.window.formatting import format_angle
from elfie_app.window.theme.colors import get_colors
from elfie_app.window.theme.fonts import create_tabular_font
from elfie_app.window.widgets.factories import STRETCH, ElidedLabel, create_column, create_label, create_row
from elfie_app.window.widgets.painting import ALIGN_RIGHT, Canvas, ImageTile, fill_rounded_rect

_WIDTH = 196
_BIN_YAWS = (80, 35, 0, -35, -80)
_YAW_BIN_EDGES = (-55, -16, 16, 55)


class PoseStrip(Canvas):
    """One head icon per yaw bin, highlighted if a photo falls in that bin."""

    def __init__(self) -> None:
        super().__init__()
        self.covered_bins: set[int] = set()
        self.setFixedSize(_WIDTH, 38)
        self.setAccessibleName("Views covered")

    def set_yaws(self, yaws: Iterable[float]) -> None:
        self.covered_bins = {bisect(_YAW_BIN_EDGES, -yaw) for yaw in yaws}
        self.update()

    def paint(self, painter: QPainter) -> None:
        colors, stride = get_colors(), (_WIDTH - 36) / (len(_BIN_YAWS) - 1)
        for index, yaw in enumerate(_BIN_YAWS):
            rect = QRectF(index * stride, 1, 36, 36)
            is_covered = index in self.covered_bins
            fill_rounded_rect(painter, rect, 9, colors.accent if is_covered else colors.hover)
            _paint_head(painter, rect.center(), yaw, QColor(colors.on_accent if is_covered else colors.subtle))


def _paint_head(painter: QPainter, center: QPointF, yaw: float, foreground: QColor) -> None:
    def project_point(longitude: float, height: float, radius: float = 9.0) -> QPointF:
        return center + QPointF(radius * math.sin(math.radians(longitude - yaw)), height)

    painter.setPen(QPen(foreground, 1.5, cap=Qt.PenCapStyle.RoundCap, join=Qt.PenJoinStyle.RoundJoin))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawEllipse(center, 9.5, 11.5)
    painter.drawPolyline(QPolygonF([project_point(0, -1), project_point(0, 2.5, 13), project_point(0, 3)]))
    painter.drawLine(project_point(-18, 6.3, 7), project_point(18, 6.3, 7))
    for eye in (-30, 30):
        if abs(eye - yaw) < 90:
            painter.drawEllipse(project_point(eye, -3, 7), 0.5, 0.5)


class PosePanel(QFrame):
    def __init__(self, model: EnrollmentModel) -> None:
        super().__init__()
        self._model = model
        self.pose_strip = PoseStrip()
        self.coverage_label = create_label(kind="caption", wrap=True)
        self.preview = ImageTile(_WIDTH, 168, "The light-field, rendered")
        self.yaw_slider = QSlider(Qt.Orientation.Horizontal)
        self.yaw_slider.setRange(0, len(PREVIEW_YAWS) - 1)
        self.yaw_slider.setValue(len(PREVIEW_YAWS) // 2)
        self.yaw_slider.setPageStep(6)
        self.yaw_slider.setAccessibleName("Turn the light-field")
        self.yaw_slider.valueChanged.connect(self._update_preview)
        self.angle_label = ElidedLabel(create_tabular_font(0.9), "muted", ALIGN_RIGHT)
        heading = create_row(create_label("Light-field", "strong"), self.angle_label)
        description = create_label("How Elfie expects this face to look. Slide to turn it.", "caption", wrap=True)
        coverage_widgets = (create_label("Views covered", "strong"), self.pose_strip, self.coverage_label)
        preview_widgets = (heading, self.preview, self.yaw_slider, description)
        self.setLayout(create_column(*coverage_widgets, 8, *preview_widgets, STRETCH, spacing=6, margins=14))
        self.setProperty("kind", "card")
        self.setFixedWidth(_WIDTH + 30)
        model.changed.connect(self._update_content)
        self._update_content()

    def _update_content(self) -> None:
        yaws = [item.crop.portrait.face.yaw for item in self._model.accepted_candidates if item.crop]
        self.pose_strip.set_yaws(-yaw if self._model.is_mirrored else yaw for yaw in yaws)
        covered_count = len(self.pose_strip.covered_bins)
        hint = "That is plenty." if covered_count >= 3 else "More views help when the head turns."
        self.coverage_label.setText(
            f"{covered_count} of {len(_BIN_YAWS)}. {hint}" if covered_count else "One photo is enough to begin."
        )
        self.yaw_slider.setEnabled(bool(self._model.validation.previews))
        self._update_preview()

    def _update_preview(self) -> None:
        previews = self._model.validation.previews
        # The face turns the way the slider moves. PREVIEW_YAWS is symmetric, so a mirrored face uses it in reverse.
        index, step = self.yaw_slider.value(), -1 if self._model.is_mirrored else 1
        self.preview.set_pixels(previews[::step][index][:, ::step] if previews else None)
        self.angle_label.set_text(format_angle(PREVIEW_YAWS[index], "left", "right") if previews else "")
