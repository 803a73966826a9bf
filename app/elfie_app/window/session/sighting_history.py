"""The window's access to the history: recording, queries and edits, all off the GUI thread."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PyQt6.QtCore import QObject, pyqtSignal

from elfie.gallery.history_database import DEFAULT_RETENTION_DAYS
from elfie.history.attendance import Attendance, compute_attendance
from elfie.history.recorder import HistoryRecorder
from elfie.history.records import SightingRecord
from elfie.history.store import History, HistoryQuery
from elfie.visitors.registry import Visitor
from elfie_app.window.session.gallery_controller import GalleryController
from elfie_app.window.session.notifications import Notifier, log_and_format_error
from elfie_app.window.session.preferences import Preferences
from elfie_app.window.session.workers import Job, MainThreadDispatcher, Worker

MAX_CROP_COUNT = 2000
_CLOSE_TIMEOUT_SECONDS = 1.0


class SightingEntry(NamedTuple):
    record: SightingRecord
    crop_jpeg: bytes | None


class SightingHistory(QObject):
    """`history` belongs to the active gallery. The settings apply to the user's, and the demo's is always on."""

    committed = pyqtSignal()
    """Emitted about once a second while sightings are being recorded."""
    edited = pyqtSignal()
    """Emitted after any other change, including one of the settings."""
    first_sighting_stored = pyqtSignal()
    """Emitted once per user, not per run."""

    def __init__(self, galleries: GalleryController, preferences: Preferences, notifier: Notifier) -> None:
        super().__init__()
        self.is_enabled = preferences.is_enabled("history", default=True)
        self.retention_days = DEFAULT_RETENTION_DAYS
        self._galleries, self._preferences, self._notifier = galleries, preferences, notifier
        self._user_history = History(galleries.user_gallery_path)
        self._should_store_crops = False
        self._last_error = ""
        self._worker, self._dispatcher = Worker("history", self._show_error_once), MainThreadDispatcher()
        self._start_recorder()
        self._worker.submit(lambda _: self._user_history.read_retention_days(), self._on_retention_read)
        galleries.switched.connect(self._on_gallery_switched)
        galleries.people_model.changed.connect(self.edited)

    @property
    def history(self) -> History:
        return self._recorder.history

    @property
    def is_recording(self) -> bool:
        return self.is_enabled or self._galleries.is_demo

    def set_enabled(self, is_enabled: bool) -> None:
        self.is_enabled = is_enabled
        self._preferences.set_enabled("history", is_enabled)
        self.edited.emit()

    def set_crop_storage(self, should_store_crops: bool) -> None:
        self._should_store_crops = self._recorder.should_store_crops = should_store_crops

    def set_retention_days(self, day_count: int) -> None:
        self.retention_days = day_count
        self._submit_edit(lambda _: self._user_history.set_retention_days(day_count))

    def count_expired(self, retention_days: int, on_result: Callable[[int], object]) -> Job:
        return self._worker.submit(lambda _: self._user_history.count_expired(retention_days), on_result)

    def add_sighting(self, record: SightingRecord, crop_jpeg: bytes | None) -> None:
        if self.is_recording:
            self._recorder.add_sighting(record, crop_jpeg)

    def withdraw_sighting(self, record: SightingRecord) -> None:
        if self.is_recording:
            self._recorder.withdraw_sighting(record)

    def add_visits(self, visitor: Visitor, name: str) -> None:
        """Record the visits of `visitor` as sightings of the enrolled person `name`."""
        for visit in visitor.visits:
            self.add_sighting(replace(visit, name=name, visitor=None), visitor.face.thumbnail_jpeg)
        self._submit_edit(lambda _: None)

    def reassign_sighting(self, sighting_id: int, name: str) -> None:
        self._submit_edit(lambda history: history.reassign_sighting(sighting_id, name))

    def delete_sighting(self, sighting_id: int) -> None:
        self._crops.pop(sighting_id, None)
        self._submit_edit(lambda history: history.delete_sighting(sighting_id))

    def clear(self) -> None:
        self._crops.clear()
        self._submit_edit(History.clear)

    def load_sightings(
        self, query: HistoryQuery, max_count: int, on_result: Callable[[list[SightingEntry]], object]
    ) -> Job:
        """Deliver at most `max_count` entries, newest first."""
        history, memory_crops = self.history, self._crops

        def read_entries(_: Job) -> list[SightingEntry]:
            records = history.read_latest_sightings(query, max_count)
            ids = [record.id or 0 for record in records]
            crops = history.read_crops(ids)
            return [
                SightingEntry(record, memory_crops.get(row_id) or crops.get(row_id))
                for record, row_id in zip(records, ids, strict=True)
            ]

        return self._worker.submit(read_entries, on_result)

    def load_attendance(self, query: HistoryQuery, on_result: Callable[[list[Attendance]], object]) -> Job:
        history = self.history
        return self._worker.submit(lambda _: compute_attendance(history, query), on_result)

    def close(self) -> None:
        """Write the last sightings, which takes at most `_CLOSE_TIMEOUT_SECONDS`."""
        self._dispatcher.close()
        self._worker.close()
        self._recorder.close(_CLOSE_TIMEOUT_SECONDS)

    def _start_recorder(self) -> None:
        crops: dict[int, bytes] = {}
        post, is_demo = self._dispatcher.post, self._galleries.is_demo
        self._crops = crops
        self._recorder = HistoryRecorder(
            History(self._galleries.gallery.path),
            lambda error: post(partial(self._show_error_once, log_and_format_error(error))),
            lambda new_crops: post(partial(self._on_committed, crops, new_crops, is_demo)),
        )
        self._recorder.should_store_crops = self._should_store_crops

    def _submit_edit(self, edit: Callable[[History], object]) -> None:
        recorder = self._recorder

        def run_edit(_: Job) -> None:
            recorder.commit()
            edit(recorder.history)

        job = Job(is_cancellable=False)
        self._worker.submit(run_edit, lambda _: self.edited.emit(), self._notifier.show_warning, job)

    def _on_gallery_switched(self) -> None:
        self._recorder.close(0)
        self._start_recorder()
        self.edited.emit()

    def _on_retention_read(self, day_count: int) -> None:
        self.retention_days = day_count

    def _on_committed(self, crops: dict[int, bytes], new_crops: Mapping[int, bytes], is_demo: bool) -> None:
        for row_id, crop_jpeg in new_crops.items():
            crops.setdefault(row_id, crop_jpeg)
        while len(crops) > MAX_CROP_COUNT:
            del crops[next(iter(crops))]
        self.committed.emit()
        if not is_demo and not self._preferences.is_enabled("history_notice_shown"):
            self._preferences.set_enabled("history_notice_shown", True)
            self.first_sighting_stored.emit()

    def _show_error_once(self, message: str) -> None:
        if message != self._last_error:
            self._last_error = message
            self._notifier.show_warning(message)
