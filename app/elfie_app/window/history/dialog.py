"""The History window."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QDialog, QPushButton, QStackedWidget, QTabWidget, QWidget

from elfie.formatting import format_count
from elfie.history.attendance import Attendance
from elfie.history.store import HistoryQuery
from elfie_app.window.history.filter_bar import FilterBar
from elfie_app.window.history.tables import DailyTable, SightingTable
from elfie_app.window.qt_utils import assert_not_none
from elfie_app.window.session.people_model import PeopleModel
from elfie_app.window.session.sighting_history import SightingEntry, SightingHistory
from elfie_app.window.session.workers import Job
from elfie_app.window.widgets.factories import (
    STRETCH,
    EmptyState,
    create_button,
    create_column,
    create_frame,
    create_label,
    create_row,
)

PAGE_ROW_COUNT = 200
_REFRESH_MILLISECONDS = 5000


class TablePage(QStackedWidget):
    """A table with its header, or an empty state in its place."""

    def __init__(self, table: SightingTable | DailyTable) -> None:
        super().__init__()
        self.empty_state = EmptyState()
        self.addWidget(create_frame("plain", create_column(table.header, table, spacing=0, margins=(8, 8, 4, 0))))
        self.addWidget(self.empty_state)

    def set_empty(self, is_empty: bool) -> None:
        self.setCurrentIndex(int(is_empty))


class HistoryDialog(QDialog):
    export_requested = pyqtSignal(HistoryQuery, bool)
    """Emitted with the current filter, and True if the daily table is shown."""

    def __init__(
        self,
        parent: QWidget,
        sighting_history: SightingHistory,
        people_model: PeopleModel,
        clear_history: Callable[[QWidget], object],
    ) -> None:
        super().__init__(parent)
        self._sighting_history = sighting_history
        self._max_row_count = PAGE_ROW_COUNT
        self._job: Job | None = None
        self.filter_bar = FilterBar(people_model)
        self.sighting_table, self.daily_table = SightingTable(sighting_history, people_model), DailyTable(people_model)
        self._sighting_page, self._daily_page = TablePage(self.sighting_table), TablePage(self.daily_table)
        hint = "Try other dates, or another search."
        self._sighting_page.empty_state.set_content("clock", "No sightings here", hint)
        hint = f"{hint} Only cameras and streams count toward a day."
        self._daily_page.empty_state.set_content("clock", "No days here", hint)
        self.tabs = QTabWidget()
        self.tabs.addTab(self._sighting_page, "Sightings")
        self.tabs.addTab(self._daily_page, "Daily")
        self.retention_label = create_label(kind="caption")
        self.reassign_button = _create_action_button("Reassign…", self.sighting_table.reassign_action)
        self.delete_button = _create_action_button("Delete…", self.sighting_table.delete_action)
        self.clear_button = create_button("Clear All…", partial(clear_history, self))
        self.export_button = create_button("Export CSV…", self._request_export, "primary", "export")
        buttons = self.reassign_button, self.delete_button, 12, self.clear_button, self.export_button
        filters = create_row(self.filter_bar, margins=(16, 14, 16, 0))
        footer = create_row(self.retention_label, STRETCH, *buttons, margins=(16, 10, 16, 14))
        self.setLayout(create_column(filters, self.tabs, footer, spacing=0))
        self.setWindowTitle("History")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowFlag(Qt.WindowType.WindowMaximizeButtonHint)
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("0") * 100)
        self.resize(980, 640)
        self._connect_signals()
        self.filter_bar.search_field.setFocus()
        self._reload()

    @property
    def is_daily(self) -> bool:
        return self.tabs.currentWidget() is self._daily_page

    def done(self, result: int) -> None:
        self._sighting_history.edited.disconnect(self._reload)
        self.filter_bar.changed.disconnect(self._on_filter_changed)
        self._timer.stop()
        if self._job:
            self._job.cancel()
        super().done(result)

    def _connect_signals(self) -> None:
        self.filter_bar.changed.connect(self._on_filter_changed)
        self.tabs.currentChanged.connect(self._reload)
        self._sighting_history.edited.connect(self._reload)
        self.daily_table.doubleClicked.connect(self._show_selected_person)
        assert_not_none(self.sighting_table.verticalScrollBar()).valueChanged.connect(self._on_scrolled)
        # Polled, since another process may record too.
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._on_timeout)
        self._timer.start(_REFRESH_MILLISECONDS)

    def _on_filter_changed(self) -> None:
        self._max_row_count = PAGE_ROW_COUNT
        self._reload()

    def _on_timeout(self) -> None:
        if self._job and self._job.is_finished:
            self._reload()

    def _on_scrolled(self, position: int) -> None:
        is_at_end = position >= assert_not_none(self.sighting_table.verticalScrollBar()).maximum() > 0
        if is_at_end and len(self.sighting_table.entries) == self._max_row_count:
            self._max_row_count *= 2
            self._reload()

    def _reload(self) -> None:
        history, query = self._sighting_history, self.filter_bar.get_query()
        if self._job:
            self._job.cancel()
        if self.is_daily:
            self._job = history.load_attendance(query, partial(self._on_attendance_loaded, query))
        else:
            self._job = history.load_sightings(query, self._max_row_count, self._on_sightings_loaded)
        for button in (self.reassign_button, self.delete_button):
            button.setVisible(not self.is_daily)
        retention = f"Sightings are kept for {format_count(history.retention_days, 'day')}."
        self.retention_label.setText(retention if history.is_recording else "Recording is off in Settings.")

    def _on_sightings_loaded(self, entries: list[SightingEntry]) -> None:
        self.sighting_table.set_entries(entries)
        self._sighting_page.set_empty(not entries)
        self.export_button.setEnabled(bool(entries))

    def _on_attendance_loaded(self, query: HistoryQuery, rows: list[Attendance]) -> None:
        self.daily_table.set_rows(rows, has_one_person=query.name is not None)
        self._daily_page.set_empty(not rows)
        self.export_button.setEnabled(bool(rows))

    def _show_selected_person(self) -> None:
        if isinstance(row := self.daily_table.current_item, Attendance):
            box = self.filter_bar.person_box
            box.setCurrentIndex(max(box.findText(row.name), 0))

    def _request_export(self) -> None:
        self.export_requested.emit(self.filter_bar.get_query(), self.is_daily)


def _create_action_button(text: str, action: QAction) -> QPushButton:
    button = create_button(text, action.trigger)
    button.setEnabled(action.isEnabled())
    action.enabledChanged.connect(button.setEnabled)
    return button
