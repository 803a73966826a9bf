"""The History window's two tables: every sighting, and each person's day with its timeline."""

import itertools
from collections.abc import Hashable, Sequence
from datetime import date, datetime
from typing import NamedTuple

from PyQt6.QtCore import QEvent, QObject, QRectF, QSize
from PyQt6.QtGui import QColor, QImage, QPainter, QResizeEvent
from PyQt6.QtWidgets import QAbstractScrollArea

from elfie.formatting import format_probability, format_time_span
from elfie.history.attendance import Attendance
from elfie.history.times import SECONDS_PER_DAY, format_time_of_day
from elfie_app.window.history.formatting import format_day, format_time_range
from elfie_app.window.history.sighting_list import DayListModel, SightingListView, paint_day_heading
from elfie_app.window.qt_utils import assert_not_none
from elfie_app.window.session.people_model import PeopleModel
from elfie_app.window.session.sighting_history import SightingEntry, SightingHistory
from elfie_app.window.theme.colors import get_colors
from elfie_app.window.theme.fonts import create_font, create_tabular_font
from elfie_app.window.widgets.list_view import PaintedListView
from elfie_app.window.widgets.painting import ALIGN_CENTER, Canvas, fill_rounded_rect, paint_avatar, paint_text

_ROW_SIZE = QSize(100, 42)
_AVATAR_SIZE = 34
_TICK_HOURS = range(0, 25, 3)

# A column's title and width in digits. The last column takes the remaining width.
type Columns = Sequence[tuple[str, int]]
_TIMELINE = "Timeline"
_SIGHTING_COLUMNS: Columns = (("Person", 27), ("Time", 21), ("Length", 13), ("Sure", 8), ("Source", 0))
_DAILY_COLUMNS: Columns = (("", 27), ("First in", 10), ("Last out", 10), ("Present", 13), (_TIMELINE, 0))


class Absence(NamedTuple):
    day: date
    names: Sequence[str]


def _get_cell_rects(painter: QPainter, rect: QRectF, columns: Columns) -> list[QRectF]:
    painter.setFont(create_tabular_font())
    digit_width = painter.fontMetrics().horizontalAdvance("0")
    edges = [*itertools.accumulate((width * digit_width for _, width in columns[:-1]), initial=rect.x() + 8)]
    return [
        QRectF(left, rect.y(), right - left - 8, rect.height())
        for left, right in itertools.pairwise([*edges, rect.right() - 6])
    ]


def _paint_person(painter: QPainter, cell: QRectF, avatar: tuple[QImage | None, QColor], name: str) -> None:
    paint_avatar(painter, QRectF(cell.x(), cell.center().y() - _AVATAR_SIZE / 2, _AVATAR_SIZE, _AVATAR_SIZE), *avatar)
    painter.setFont(create_font(bold=True))
    paint_text(painter, cell.adjusted(_AVATAR_SIZE + 10, 0, 0, 0), name, get_colors().text)


def _paint_values(painter: QPainter, cells: Sequence[QRectF], texts: Sequence[str]) -> None:
    painter.setFont(create_tabular_font())
    for cell, text in zip(cells, texts, strict=False):
        paint_text(painter, cell, text, get_colors().text)


def get_day_fraction(seconds: float, day: date) -> float:
    """Return the position of `seconds` since the epoch on a 24-hour axis, by the local clock."""
    elapsed = datetime.fromtimestamp(seconds) - datetime(day.year, day.month, day.day)
    return min(elapsed.total_seconds() / SECONDS_PER_DAY, 1.0)


class TableHeader(Canvas):
    """The column titles above `view`. The timeline has an axis of hours in place of one."""

    def __init__(self, view: QAbstractScrollArea, columns: Columns) -> None:
        super().__init__()
        self._viewport, self._columns = assert_not_none(view.viewport()), columns
        self.setFixedHeight(self.fontMetrics().height() + 8)
        self._viewport.installEventFilter(self)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if isinstance(event, QResizeEvent):  # a scroll bar has appeared or disappeared
            self.update()
        return False

    def paint(self, painter: QPainter) -> None:
        cells = _get_cell_rects(painter, QRectF(0, 0, self._viewport.width(), self.height()), self._columns)
        painter.setFont(create_tabular_font(0.88))
        for cell, (title, _) in zip(cells, self._columns, strict=True):
            if title != _TIMELINE:
                paint_text(painter, cell, title, get_colors().muted)
                continue
            for hour in _TICK_HOURS:
                label_rect = QRectF(cell.x() + cell.width() * hour / 24 - 14, cell.y(), 28, cell.height())
                paint_text(painter, label_rect, f"{hour:02}", get_colors().muted, ALIGN_CENTER)


class SightingTable(SightingListView):
    def __init__(self, sighting_history: SightingHistory, people_model: PeopleModel) -> None:
        super().__init__(_ROW_SIZE, sighting_history, people_model)
        self.header = TableHeader(self, _SIGHTING_COLUMNS)

    def set_entries(self, entries: Sequence[SightingEntry]) -> None:
        items: list[SightingEntry | date] = []
        for day, group in itertools.groupby(entries, lambda entry: date.fromtimestamp(entry.record.time)):
            items += [day, *group]
        self.item_model.set_items(items)

    def paint_entry(self, painter: QPainter, rect: QRectF, entry: SightingEntry) -> None:
        record = entry.record
        numbers = format_time_span(record.duration_seconds), format_probability(record.probability)
        cells = _get_cell_rects(painter, rect, _SIGHTING_COLUMNS)
        _paint_person(painter, cells[0], self.get_avatar(entry), record.name or "")
        _paint_values(painter, cells[1:], (format_time_range(record), *numbers, record.source.label))


class DailyModel(DayListModel[Attendance | Absence]):
    def get_key(self, item: Attendance | Absence | date) -> Hashable:
        return item if isinstance(item, date) else (item.day, item.name if isinstance(item, Attendance) else None)

    def get_text(self, item: Attendance | Absence | date) -> str:
        if isinstance(item, date):
            return format_day(item)
        if isinstance(item, Absence):
            return f"Absent: {', '.join(item.names)}"
        return "{}, first in {}, last out {}, present for {}".format(*_format_attendance(item))


class DailyTable(PaintedListView[Attendance | Absence | date]):
    """With one person, each row is a day, so that the rows form that person's timeline."""

    def __init__(self, people_model: PeopleModel) -> None:
        super().__init__("Days", _ROW_SIZE, DailyModel())
        self._people_model, self._has_one_person = people_model, False
        self.header = TableHeader(self, _DAILY_COLUMNS)
        people_model.thumbnail_loaded.connect(self.update_viewport)

    def set_rows(self, rows: Sequence[Attendance], *, has_one_person: bool) -> None:
        self._has_one_person = has_one_person
        items: list[Attendance | Absence | date] = []
        for day, group in itertools.groupby(sorted(rows, key=lambda row: row.day, reverse=True), lambda row: row.day):
            day_rows = list(group)
            absent_names = [row.name for row in day_rows if not row.is_present]
            items += [] if self._has_one_person else [day]
            items += [row for row in day_rows if row.is_present]
            items += [Absence(day, absent_names)] if absent_names else []
        self.item_model.set_items(items)

    def paint_item(self, painter: QPainter, rect: QRectF, item: Attendance | Absence | date) -> None:
        if isinstance(item, date):
            paint_day_heading(painter, rect, item)
            return
        cells = _get_cell_rects(painter, rect, _DAILY_COLUMNS)
        if self._has_one_person:
            painter.setFont(create_font(bold=True))
            paint_text(painter, cells[0], format_day(item.day), get_colors().text)
            painter.setFont(create_tabular_font())
        if isinstance(item, Absence):
            text, cell = ("Absent", cells[1]) if self._has_one_person else (self.item_model.get_text(item), cells[0])
            paint_text(painter, cell.united(cells[-1]), text, get_colors().muted)
            return
        color, texts = self._people_model.get_color(item.name), _format_attendance(item)
        if not self._has_one_person:
            _paint_person(painter, cells[0], (self._people_model.get_thumbnail(item.name), color), item.name)
        _paint_values(painter, cells[1:], texts[1:])
        _paint_timeline(painter, cells[-1], item, color)


def _format_attendance(row: Attendance) -> Sequence[str]:
    times = (format_time_of_day(value, row.day) for value in (row.first_in, row.last_out))
    return row.name, *times, format_time_span(row.present_seconds)


def _paint_timeline(painter: QPainter, cell: QRectF, row: Attendance, color: QColor) -> None:
    lane = QRectF(cell.x(), cell.center().y() - 8, cell.width(), 16)
    fill_rounded_rect(painter, lane, 3, get_colors().divider)
    for hour in _TICK_HOURS[1:-1]:
        tick = QRectF(round(lane.x() + lane.width() * hour / 24), lane.y(), 1, lane.height())
        painter.fillRect(tick, QColor(get_colors().border))
    for interval in row.intervals:
        # An interval within the repeated hour of a clock change can end before it starts.
        left, right = sorted(lane.x() + lane.width() * get_day_fraction(value, row.day) for value in interval)
        fill_rounded_rect(painter, QRectF(left, lane.y(), max(right - left, 2), lane.height()), 1, color)
