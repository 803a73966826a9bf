"""The History page of the settings dialog."""

from functools import partial

from PyQt6.QtWidgets import QWidget

from elfie.formatting import format_count
from elfie.history.store import FACE_RETENTION_DAYS
from elfie_app.window.session.sighting_history import SightingHistory
from elfie_app.window.session.visitors_model import VisitorsModel
from elfie_app.window.session.workers import Job
from elfie_app.window.widgets.dialogs import PromptDialog
from elfie_app.window.widgets.factories import STRETCH, create_column
from elfie_app.window.widgets.settings import ChoiceSetting, ToggleSetting

_RETENTION_DAYS = (1, 7, 30, 90, 365, 730)


class HistorySettingsPage(QWidget):
    def __init__(self, sighting_history: SightingHistory, visitors_model: VisitorsModel) -> None:
        super().__init__()
        self._sighting_history = sighting_history
        self._day_counts = sorted({*_RETENTION_DAYS, sighting_history.retention_days})
        self._job: Job | None = None
        self.recording = ToggleSetting(
            "Keep a history of sightings",
            "Who was seen, where and when, with no pictures. It stays on this computer.",
            sighting_history.is_enabled,
            sighting_history.set_enabled,
        )
        descriptions = {
            count: (format_count(count, "day"), "Older sightings are erased.") for count in self._day_counts
        }
        self.retention = ChoiceSetting(
            "Keep them for", descriptions, sighting_history.retention_days, self._on_selected
        )
        self.remembering = ToggleSetting(
            "Remember visitors",
            f"Stores the faces of unknown people, and a picture with each sighting, for {FACE_RETENTION_DAYS} days. "
            "While this is off, they are forgotten when you quit.",
            visitors_model.is_remembering,
            visitors_model.set_remembering,
        )
        self.setLayout(create_column(self.recording, self.retention, self.remembering, STRETCH, spacing=10))

    def _on_selected(self, day_count: int) -> None:
        history = self._sighting_history
        if self._job:
            self._job.cancel()
        if day_count > history.retention_days:
            history.set_retention_days(day_count)
        elif day_count < history.retention_days:
            self._job = history.count_expired(day_count, partial(self._on_expired_counted, day_count))
            self.destroyed.connect(self._job.cancel)

    def _on_expired_counted(self, day_count: int, expired_count: int) -> None:
        history = self._sighting_history
        if not expired_count:
            history.set_retention_days(day_count)
            return
        title = f"Erase {format_count(expired_count, 'sighting')}?"
        text = f"This erases everything older than {format_count(day_count, 'day')}, and cannot be undone."
        prompt = PromptDialog(self, title, text, "Erase")
        saved_index = self._day_counts.index(history.retention_days)
        prompt.rejected.connect(lambda: self.retention.combo_box.setCurrentIndex(saved_index))
        prompt.open_as_destructive(partial(history.set_retention_days, day_count))
