"""The plot of one track's posterior over time."""

import math
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from PyQt6.QtCore import QMarginsF, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF
from PyQt6.QtWidgets import QSizePolicy

from elfie.array_types import FloatArray
from elfie.formatting import format_duration
from elfie_app.window.live.probability_scale import TICKS, convert_to_height
from elfie_app.window.session.posterior_history import Curve
from elfie_app.window.theme.colors import get_colors
from elfie_app.window.theme.fonts import create_tabular_font
from elfie_app.window.widgets.painting import ALIGN_CENTER, ALIGN_RIGHT, SMOOTH_RENDER_HINTS, Canvas, paint_text

MAX_SPAN_SECONDS = 10.0
MAX_PLOTTED_PEOPLE = 3
_MIN_SPAN_SECONDS = 3.0
_PRIOR_WIDTH = 44  # pixels between the prior and the first sample
_MAX_LINE_ERROR = 0.6  # pixels
_MIN_TICK_DISTANCE = 64  # pixels


@dataclass(frozen=True, eq=False)
class Series:
    """One hypothesis as it is displayed. `name` is None for Unknown."""

    name: str | None
    color: QColor
    line_style: Qt.PenStyle
    curve: Curve

    @property
    def current_probability(self) -> float:
        probability = float(self.curve.integrated[-1])
        return 0.0 if math.isnan(probability) else probability


class PosteriorPlot(Canvas):
    """A line per hypothesis, which starts at the prior, and a dot for what each probe says alone.

    The time axis starts with the track, widens to `MAX_SPAN_SECONDS` and then scrolls.
    """

    def __init__(self) -> None:
        super().__init__()
        self.seconds: FloatArray = np.empty(0)
        self.series: list[Series] = []
        self.threshold = 0.5
        self._background = QImage()
        self._background_key: object = None
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFont(create_tabular_font(0.82))
        metrics = self.fontMetrics()
        self._margins = QMarginsF(max(map(metrics.horizontalAdvance, TICKS.values())) + 8, 5, 6, metrics.height() + 6)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumWidth(240)
        self.setAccessibleName("Probability of each person since the face appeared")

    def set_series(self, seconds: FloatArray, series: list[Series], threshold: float) -> None:
        self.seconds, self.series, self.threshold = seconds, series, threshold
        self.update()

    def get_data_rect(self) -> QRectF:
        return QRectF(self.rect()).marginsRemoved(self._margins)

    def map_probability(self, probability: FloatArray | float) -> FloatArray:
        """Return the y coordinate of `probability`."""
        rect = self.get_data_rect()
        return np.asarray(rect.bottom() - rect.height() * convert_to_height(probability))

    def map_seconds(self, seconds: FloatArray | float) -> FloatArray:
        """Return the x coordinate of `seconds` since the track's start."""
        rect, end = self.get_data_rect(), self._get_end_seconds()
        # The prior's column scrolls out with the first samples.
        scale = (rect.width() - _PRIOR_WIDTH) / min(end, MAX_SPAN_SECONDS)
        return np.asarray(rect.right() - scale * (end - np.asarray(seconds)))

    @property
    def visible_seconds(self) -> float:
        """The longest interval that fits the plot's width."""
        return MAX_SPAN_SECONDS * (1 + _PRIOR_WIDTH / max(self.get_data_rect().width() - _PRIOR_WIDTH, 1)) + 0.25

    def paint(self, painter: QPainter) -> None:
        rect = self.get_data_rect()
        painter.drawImage(0, 0, self._get_background(rect))
        self._paint_time_axis(painter, rect)
        if not self.series:
            return
        painter.setClipRect(rect.adjusted(0, -5, 6, 5))
        x = self.map_seconds(self.seconds)
        # The most probable hypothesis is painted last, on top.
        ordered = sorted(self.series, key=lambda series: series.current_probability)
        probe_ys, curve_ys = self.map_probability(
            np.array([[series.curve.probes for series in ordered], [series.curve.integrated for series in ordered]])
        )
        for series, y in zip(ordered, probe_ys, strict=True):
            self._paint_probes(painter, x, y, series)
        for series, y in zip(ordered, curve_ys, strict=True):
            self._paint_curve(painter, x, y, series, is_most_probable=series is ordered[-1])

    def _get_background(self, rect: QRectF) -> QImage:
        """Return the parts that do not scroll, which are rendered only when they change."""
        ratio, colors = self.devicePixelRatioF(), get_colors()
        if (key := (self.size(), ratio, colors, self.threshold)) != self._background_key:
            self._background_key, self._background = key, QImage(self.size() * ratio, QImage.Format.Format_RGB32)
            self._background.setDevicePixelRatio(ratio)
            self._background.fill(QColor(colors.surface))
            with QPainter(self._background) as painter:
                painter.setRenderHints(SMOOTH_RENDER_HINTS)
                painter.setFont(self.font())
                self._paint_probability_axis(painter, rect)
                self._paint_threshold(painter, rect)
        return self._background

    def _get_end_seconds(self) -> float:
        return max(float(self.seconds[-1]) if len(self.seconds) else 0.0, _MIN_SPAN_SECONDS)

    def _paint_probability_axis(self, painter: QPainter, rect: QRectF) -> None:
        colors, line_height = get_colors(), self.fontMetrics().height()
        labeled_ys: list[float] = []
        for y, label in zip(self.map_probability(np.array(list(TICKS))).tolist(), TICKS.values(), strict=True):
            if all(abs(y - other) >= line_height - 1 for other in labeled_ys):
                labeled_ys.append(y)
                painter.fillRect(QRectF(rect.left(), round(y), rect.width(), 1), QColor(colors.divider))
                label_rect = QRectF(0, y - line_height / 2, rect.left() - 6, line_height)
                paint_text(painter, label_rect, label, colors.muted, ALIGN_RIGHT)

    def _paint_time_axis(self, painter: QPainter, rect: QRectF) -> None:
        colors, end = get_colors(), self._get_end_seconds()
        origin_x = float(self.map_seconds(0))
        pixels_per_second = float(self.map_seconds(1)) - origin_x
        step = next((step for step in (1, 2, 5) if step * pixels_per_second >= _MIN_TICK_DISTANCE), 10)
        labels = [(origin_x - _PRIOR_WIDTH + 8, "prior")]
        for seconds in range(max(math.floor((end - self.visible_seconds) / step), 0) * step, math.floor(end) + 1, step):
            text = f"{seconds} s" if seconds < 60 else format_duration(seconds)
            labels.append((origin_x + seconds * pixels_per_second, text))
        for x, text in labels:
            if x >= rect.left():
                width = self.fontMetrics().horizontalAdvance(text) + 2
                label_rect = QRectF(min(x - width / 2, self.width() - width), rect.bottom() + 5, width, 0)
                label_rect.setBottom(self.height())
                paint_text(painter, label_rect, text, colors.muted, ALIGN_CENTER)

    def _paint_threshold(self, painter: QPainter, rect: QRectF) -> None:
        colors, y = get_colors(), round(float(self.map_probability(self.threshold))) + 0.5
        pen = QPen(QColor(colors.muted), 1)
        pen.setDashPattern([4, 4])
        painter.setPen(pen)
        painter.drawLine(QPointF(rect.left(), y), QPointF(rect.right(), y))
        label_rect = QRectF(rect.left(), y + 2, rect.width() - 8, self.fontMetrics().height())
        paint_text(painter, label_rect, f"Named from {self.threshold * 100:g}%", colors.muted, ALIGN_RIGHT)

    def _paint_probes(self, painter: QPainter, x: FloatArray, y: FloatArray, series: Series) -> None:
        is_probed = np.isfinite(y)
        color = QColor(series.color)
        color.setAlphaF(0.7)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(color)
        for point in _convert_to_points(x[is_probed], y[is_probed]):
            painter.drawEllipse(point, 3, 3)

    def _paint_curve(
        self, painter: QPainter, x: FloatArray, y: FloatArray, series: Series, *, is_most_probable: bool
    ) -> None:
        width = 2.4 if is_most_probable else 1.5
        prior = None
        if self.seconds[0] == 0:
            prior = QPointF(x[0] - _PRIOR_WIDTH + 8, float(self.map_probability(series.curve.prior)))
            x, y = np.insert(x, 0, prior.x()), np.insert(y, 0, prior.y())
        painter.setPen(QPen(series.color, width, series.line_style, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin))
        # A person who is not among the reported candidates leaves a gap.
        gaps = [-1, *np.flatnonzero(np.isnan(y)).tolist(), len(y)]
        for before, after in pairwise(gaps):
            if after - before > 2:
                _paint_polyline(painter, x[before + 1 : after], y[before + 1 : after])
        painter.setPen(QPen(series.color, 1.5))
        if prior is not None:
            painter.setBrush(QColor(get_colors().surface))
            painter.drawEllipse(prior, 3, 3)
        if np.isfinite(y[-1]):
            painter.setBrush(series.color)
            painter.drawEllipse(QPointF(x[-1], y[-1]), width + 0.6, width + 0.6)


def _paint_polyline(painter: QPainter, x: FloatArray, y: FloatArray) -> None:
    """Simplify the line first: a wide antialiased line costs time per vertex, and short segments look beaded."""
    vertices = np.asarray(cv2.approxPolyDP(np.column_stack([x, y]).astype(np.float32), _MAX_LINE_ERROR, False), float)
    points = _convert_to_points(vertices[:, 0, 0], vertices[:, 0, 1])
    if painter.pen().style() is Qt.PenStyle.SolidLine:
        # Separate segments are rasterized faster than one path, but would restart a dash pattern.
        for start, end in pairwise(points):
            painter.drawLine(start, end)
    else:
        painter.drawPolyline(QPolygonF(points))


def _convert_to_points(x: FloatArray, y: FloatArray) -> list[QPointF]:
    return [QPointF(*point) for point in zip(x.tolist(), y.tolist(), strict=True)]
