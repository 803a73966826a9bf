"""The sidebar's list of the latest sightings, newest first."""

from PyQt6.QtCore import QModelIndex, QRectF, pyqtSignal
from PyQt6.QtGui import QPainter, QShowEvent
from PyQt6.QtWidgets import QStackedWidget, QWidget

from elfie.formatting import format_probability
from elfie.history.records import SightingRecord
from elfie.history.store import HistoryQuery
from elfie_app.window.actions import Actions
from elfie_app.window.history.formatting import describe_visit
from elfie_app.window.history.sighting_list import SightingListView
from elfie_app.window.session.people_model import PeopleModel
from elfie_app.window.session.sighting_history import SightingEntry, SightingHistory
from elfie_app.window.session.workers import Job
from elfie_app.window.theme.colors import get_colors
from elfie_app.window.theme.fonts import create_tabular_font
from elfie_app.window.widgets.factories import EmptyState, create_button, create_column, create_row
from elfie_app.window.widgets.list_view import ROW_SIZE, paint_row
from elfie_app.window.widgets.painting import ALIGN_RIGHT, paint_text

_MAX_ROW_COUNT = 100


class RecentSightingsView(SightingListView):
    def paint_entry(self, painter: QPainter, rect: QRectF, entry: SightingEntry) -> None:
        record = entry.record
        paint_row(
            painter, rect.adjusted(0, 0, -36, 0), self.get_avatar(entry), record.name or "", describe_visit(record)
        )
        painter.setFont(create_tabular_font(0.88))
        probability = format_probability(record.probability)
        paint_text(painter, rect.adjusted(0, 0, -6, 0), probability, get_colors().muted, ALIGN_RIGHT)


class SightingsPanel(QWidget):
    sighting_selected = pyqtSignal(SightingRecord)
    """Emitted on a click or Enter."""

    def __init__(self, sighting_history: SightingHistory, people_model: PeopleModel, actions: Actions) -> None:
        super().__init__()
        self._sighting_history = sighting_history
        self._job = Job()
        self.list_view = RecentSightingsView(ROW_SIZE, sighting_history, people_model)
        self.empty_state = EmptyState()
        self._pages = QStackedWidget()
        self._pages.addWidget(self.list_view)
        self._pages.addWidget(self.empty_state)
        self.history_button = create_button("History…", actions.show_history.trigger, icon="clock")
        self.clear_button = create_button("Clear…", actions.clear_history.trigger)
        buttons = create_row(self.history_button, self.clear_button)
        buttons.setStretch(0, 1)
        self.setLayout(create_column(self._pages, buttons, margins=(10, 10, 10, 12)))
        self.list_view.clicked.connect(self._on_row_selected)
        self.list_view.activated.connect(self._on_row_selected)
        sighting_history.committed.connect(self._reload)
        sighting_history.edited.connect(self._reload)

    def showEvent(self, event: QShowEvent | None) -> None:
        self._reload()

    def _on_row_selected(self, index: QModelIndex) -> None:
        if isinstance(entry := self.list_view.get_item(index), SightingEntry):
            self.sighting_selected.emit(entry.record)

    def _reload(self) -> None:
        if self.isVisible():
            self._job.cancel()
            self._job = self._sighting_history.load_sightings(HistoryQuery(), _MAX_ROW_COUNT, self._update_list)

    def _update_list(self, entries: list[SightingEntry]) -> None:
        if self._sighting_history.is_recording:
            self.empty_state.set_content("clock", "Nobody seen yet", "People are listed here as they are named.")
        else:
            self.empty_state.set_content("clock", "The history is off", "You can turn it on in Settings.")
        self.list_view.item_model.set_items(entries)
        self.clear_button.setEnabled(bool(entries))
        self._pages.setCurrentWidget(self.list_view if entries else self.empty_state)
