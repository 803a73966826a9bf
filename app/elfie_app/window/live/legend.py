"""The plot's legend, which is also a bar chart of the latest posterior."""

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen

from elfie_app.window.formatting import format_precise_probability
from elfie_app.window.live.plot import MAX_PLOTTED_PEOPLE, Series
from elfie_app.window.session.people_model import PeopleModel
from elfie_app.window.theme.colors import get_colors
from elfie_app.window.theme.fonts import create_font, create_tabular_font
from elfie_app.window.widgets.painting import ALIGN_RIGHT, Canvas, fill_rounded_rect, paint_avatar, paint_text

_MIN_ROW_HEIGHT, _MAX_ROW_HEIGHT = 28, 42
_KEY_HEIGHT = 20


class PosteriorLegend(Canvas):
    def __init__(self, people_model: PeopleModel) -> None:
        super().__init__()
        self.series: list[Series] = []
        self._people_model = people_model
        self._threshold = 1.0
        self._displayed_state: list[object] = []
        self.setFixedWidth(236)
        self.setMinimumHeight(_MIN_ROW_HEIGHT * (MAX_PLOTTED_PEOPLE + 1) + _KEY_HEIGHT)
        self.setFont(create_tabular_font(0.95))
        self.setAccessibleName("Probability of each person now")
        people_model.thumbnail_loaded.connect(self.update)

    def set_series(self, series: list[Series], threshold: float) -> None:
        self.series, self._threshold = series, threshold
        texts = [f"{item.name or 'Unknown'} {_format_current_probability(item)}" for item in series]
        displayed_state: list[object] = [threshold, texts, [item.color.rgb() for item in series]]
        if displayed_state != self._displayed_state:
            self._displayed_state = displayed_state
            self.setAccessibleDescription(", ".join(texts))
            self.update()

    def paint(self, painter: QPainter) -> None:
        height = min((self.height() - _KEY_HEIGHT) / (MAX_PLOTTED_PEOPLE + 1), _MAX_ROW_HEIGHT)
        for index, hypothesis in enumerate(self.series):
            self._paint_row(painter, QRectF(0, index * height + 1, self.width(), height - 4), hypothesis)
        self._paint_key(painter, QRectF(4, self.height() - _KEY_HEIGHT + 3, self.width(), _KEY_HEIGHT - 3))

    def _paint_key(self, painter: QPainter, rect: QRectF) -> None:
        color, y = get_colors().muted, rect.center().y()
        painter.setFont(create_font(0.82))
        painter.setPen(QPen(QColor(color), 2, cap=Qt.PenCapStyle.RoundCap))
        painter.drawLine(QPointF(rect.x(), y), QPointF(rect.x() + 16, y))
        paint_text(painter, rect.adjusted(22, 0, 0, 0), "all probes so far", color)
        dot_x = rect.x() + 22 + painter.fontMetrics().horizontalAdvance("all probes so far") + 16
        fill_rounded_rect(painter, QRectF(dot_x - 2.8, y - 2.8, 5.6, 5.6), 2.8, color)
        paint_text(painter, rect.adjusted(dot_x + 4, 0, 0, 0), "one probe", color)

    def _paint_row(self, painter: QPainter, rect: QRectF, hypothesis: Series) -> None:
        colors, avatar_size = get_colors(), rect.height()
        icon_name = "person" if hypothesis.name else "question"
        paint_avatar(
            painter,
            QRectF(0, rect.y(), avatar_size, avatar_size),
            self._people_model.get_thumbnail(hypothesis.name),
            hypothesis.color,
            icon_name,
        )
        text_rect, probability = rect.adjusted(avatar_size + 9, -1, 0, -8), _format_current_probability(hypothesis)
        name_rect = text_rect.adjusted(0, 0, -self.fontMetrics().horizontalAdvance(probability) - 6, 0)
        paint_text(painter, name_rect, hypothesis.name or "Unknown", colors.text)
        paint_text(painter, text_rect, probability, colors.muted, ALIGN_RIGHT)
        groove = QRectF(text_rect.x(), rect.bottom() - 7, text_rect.width(), 5)
        fill_rounded_rect(painter, groove, 2.5, colors.hover)
        bar = groove.adjusted(0, 0, -(1 - hypothesis.current_probability) * groove.width(), 0)
        fill_rounded_rect(painter, bar, 2.5, hypothesis.color)
        if hypothesis.line_style is not Qt.PenStyle.SolidLine:
            painter.setPen(QPen(QColor(colors.surface), 5, Qt.PenStyle.DotLine, Qt.PenCapStyle.FlatCap))
            painter.drawLine(QPointF(bar.left(), bar.center().y()), QPointF(bar.right(), bar.center().y()))
        if hypothesis.name:
            threshold_x = groove.x() + self._threshold * groove.width()
            painter.setPen(QPen(QColor(colors.muted), 1))
            painter.drawLine(QPointF(threshold_x, groove.top() - 1), QPointF(threshold_x, groove.bottom() + 1))


def _format_current_probability(series: Series) -> str:
    return format_precise_probability(series.current_probability)
