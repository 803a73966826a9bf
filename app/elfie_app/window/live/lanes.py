"""The scan's results: one lane per person, on the time axis of the seek bar."""

from PyQt6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QHelpEvent, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QToolTip, QWidget

from elfie.formatting import format_duration
from elfie.history.records import SightingRecord
from elfie.visitors.registry import format_visitor_label
from elfie_app.window.formatting import escape_tooltip
from elfie_app.window.live.controls import SeekSlider
from elfie_app.window.session.people_model import PeopleModel
from elfie_app.window.session.scan_model import Lane
from elfie_app.window.theme.colors import get_colors
from elfie_app.window.theme.fonts import create_tabular_font
from elfie_app.window.widgets.painting import SMOOTH_RENDER_HINTS, fill_rounded_rect, paint_avatar, paint_text

LANE_HEIGHT = 24
_MIN_BAR_WIDTH = 4.0
_HIT_MARGIN = 3.0
_SAME_POSITION_SECONDS = 0.1


class LaneView(QWidget):
    """A click on a bar requests its start, on a name that person's next sighting, and elsewhere the time there.

    Up and Down select a lane, and Enter requests its next sighting.
    """

    seek_requested = pyqtSignal(float)
    row_selected = pyqtSignal(int)

    def __init__(self, people_model: PeopleModel, slider: SeekSlider) -> None:
        super().__init__()
        self.lanes: list[Lane] = []
        self._people_model, self._slider = people_model, slider
        self._duration_seconds, self._scanned_seconds, self._position_seconds = 1.0, 0.0, 0.0
        self._row = 0
        self._thumbnails: dict[bytes, QImage] = {}
        self.setFont(create_tabular_font(0.88))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("People found in the video")
        people_model.thumbnail_loaded.connect(self.update)

    def set_lanes(self, lanes: list[Lane], scanned_seconds: float, duration_seconds: float) -> None:
        self.lanes, self._scanned_seconds = lanes, min(scanned_seconds, duration_seconds)
        self._duration_seconds = max(duration_seconds, 1e-3)
        self._thumbnails = {
            jpeg: self._thumbnails.get(jpeg) or QImage.fromData(jpeg) for lane in lanes if (jpeg := lane.thumbnail_jpeg)
        }
        self._row = max(min(self._row, len(lanes) - 1), 0)
        self.setFixedHeight(LANE_HEIGHT * len(lanes))
        self.update()

    def set_position(self, seconds: float) -> None:
        previous_x = round(self._map_seconds(self._position_seconds))
        self._position_seconds = seconds
        if round(self._map_seconds(seconds)) != previous_x:
            self.update()

    def get_bar_rect(self, row: int, sighting: SightingRecord) -> QRectF:
        left, right = self._map_seconds(sighting.start), self._map_seconds(sighting.end)
        return QRectF(left, row * LANE_HEIGHT + 6, max(right - left, _MIN_BAR_WIDTH), LANE_HEIGHT - 12)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        top, bottom = (event.rect().top(), event.rect().bottom()) if event else (0, self.height())
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH_RENDER_HINTS)
            for row in range(top // LANE_HEIGHT, min(bottom // LANE_HEIGHT + 1, len(self.lanes))):
                self._paint_lane(painter, row)
            x = round(self._map_seconds(self._position_seconds))
            painter.fillRect(QRectF(x - 0.75, 0, 1.5, self.height()), QColor(get_colors().text))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event is None or event.button() is not Qt.MouseButton.LeftButton:
            return
        point, (left, right) = event.position(), self._get_axis_range()
        self._select_row(int(point.y()) // LANE_HEIGHT)
        if sighting := self._find_sighting_at(point):
            self.seek_requested.emit(sighting.start)
        elif left <= point.x() <= right:
            self.seek_requested.emit((point.x() - left) / (right - left) * self._duration_seconds)
        else:
            self._request_next_sighting()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        key = event.key() if event else None
        if key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._select_row(self._row + (1 if key == Qt.Key.Key_Down else -1))
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._request_next_sighting()
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent | None) -> bool:
        if isinstance(event, QHelpEvent) and event.type() is QEvent.Type.ToolTip and self.lanes:
            lane = self.lanes[min(event.pos().y() // LANE_HEIGHT, len(self.lanes) - 1)]
            sighting = self._find_sighting_at(QPointF(event.pos()))
            detail = _format_interval(sighting) if sighting else "click the name for the next appearance"
            QToolTip.showText(event.globalPos(), escape_tooltip(f"{_get_label(lane)}: {detail}"), self)
            return True
        return super().event(event)

    def _get_axis_range(self) -> tuple[int, int]:
        """Return the x coordinates of the seek bar's two ends."""
        left = self.mapFromGlobal(self._slider.mapToGlobal(QPoint())).x() + self._slider.HANDLE_RADIUS
        return left, left + max(self._slider.width() - 2 * self._slider.HANDLE_RADIUS, 1)

    def _map_seconds(self, seconds: float) -> float:
        left, right = self._get_axis_range()
        return left + (right - left) * min(seconds / self._duration_seconds, 1.0)

    def _find_sighting_at(self, point: QPointF) -> SightingRecord | None:
        row = int(point.y()) // LANE_HEIGHT
        for sighting in reversed(self.lanes[row].sightings if 0 <= row < len(self.lanes) else []):
            rect = self.get_bar_rect(row, sighting)
            if rect.left() - _HIT_MARGIN <= point.x() <= rect.right() + _HIT_MARGIN:
                return sighting
        return None

    def _select_row(self, row: int) -> None:
        if 0 <= row < len(self.lanes):
            self._row, lane = row, self.lanes[row]
            self.setAccessibleDescription(f"{_get_label(lane)}: {', '.join(map(_format_interval, lane.sightings))}")
            self.row_selected.emit(row)
            self.update()

    def _request_next_sighting(self) -> None:
        if self.lanes:
            starts = [sighting.start for sighting in self.lanes[self._row].sightings]
            later = (start for start in starts if start > self._position_seconds + _SAME_POSITION_SECONDS)
            self.seek_requested.emit(next(later, starts[0]))

    def _paint_lane(self, painter: QPainter, row: int) -> None:
        colors, lane, (left, right) = get_colors(), self.lanes[row], self._get_axis_range()
        rect, color = QRectF(0, row * LANE_HEIGHT, self.width(), LANE_HEIGHT), self._people_model.get_color(lane.name)
        if row == self._row and self.hasFocus():
            fill_rounded_rect(painter, rect.adjusted(8, 0, -4, 0), 6, colors.accent_background)
        thumbnail = (
            self._people_model.get_thumbnail(lane.name) if lane.name else self._thumbnails.get(lane.thumbnail_jpeg)
        )
        paint_avatar(painter, QRectF(14, rect.y() + 1, LANE_HEIGHT - 2, LANE_HEIGHT - 2), thumbnail, color)
        paint_text(painter, QRectF(44, rect.y(), left - 54, LANE_HEIGHT), _get_label(lane), colors.text)
        groove = QRectF(left, rect.center().y() - 1, self._map_seconds(self._scanned_seconds) - left, 2)
        fill_rounded_rect(painter, groove, 1, colors.hover)
        for sighting in lane.sightings:
            fill_rounded_rect(painter, self.get_bar_rect(row, sighting), 3, color)
        total = format_duration(round(sum(sighting.duration_seconds for sighting in lane.sightings)))
        summary = f"{len(lane.sightings)}× · {total}"
        paint_text(painter, QRectF(right + 18, rect.y(), self.width() - right - 22, LANE_HEIGHT), summary, colors.muted)


def _get_label(lane: Lane) -> str:
    return lane.name or format_visitor_label(lane.visitor or 0)


def _format_interval(sighting: SightingRecord) -> str:
    return f"{format_duration(sighting.start)} to {format_duration(sighting.end)}"
