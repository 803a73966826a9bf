"""The list of visitors, and their storage while "Remember visitors" is on."""

import time

from PyQt6.QtCore import QTimer, pyqtSignal

from elfie.gallery.database import vacuum_database
from elfie.history.records import SightingRecord
from elfie.history.store import FACE_RETENTION_DAYS, History
from elfie.history.times import SECONDS_PER_DAY
from elfie.visitors.registry import Visitor
from elfie.visitors.storage import VisitorStorage
from elfie_app.window.list_model import ItemListModel
from elfie_app.window.session.gallery_controller import GalleryController
from elfie_app.window.session.notifications import Notifier
from elfie_app.window.session.preferences import Preferences
from elfie_app.window.session.workers import Job, Worker

REFRESH_MILLISECONDS = 1000
SAVE_MILLISECONDS = 3000


class VisitorsModel(ItemListModel[Visitor]):
    """A snapshot of the active gallery's `VisitorRegistry`: newest first, and ignored visitors last."""

    changed = pyqtSignal()
    remembering_changed = pyqtSignal(bool)

    def __init__(self, galleries: GalleryController, preferences: Preferences, notifier: Notifier) -> None:
        super().__init__()
        self.is_remembering = preferences.is_enabled("remember_visitors")
        self._galleries, self._preferences, self._notifier = galleries, preferences, notifier
        self._history = History(galleries.user_gallery_path)
        self._storage = VisitorStorage(self._history)
        self._worker = Worker("visitors", self._on_error)
        self._last_error = ""
        self._save_job = self._worker.submit(self._load_visitors, lambda _: self.refresh())
        self._timers = QTimer(self), QTimer(self)
        for timer, slot, interval in zip(
            self._timers, (self.refresh, self._save_if_idle), (REFRESH_MILLISECONDS, SAVE_MILLISECONDS), strict=True
        ):
            timer.timeout.connect(slot)
            timer.start(interval)
        galleries.switched.connect(self.refresh)

    def get_key(self, item: Visitor) -> int:
        return item.number

    def get_text(self, item: Visitor) -> str:
        return item.label

    def refresh(self) -> None:
        self._galleries.user_visitors.remove_expired(time.time() - FACE_RETENTION_DAYS * SECONDS_PER_DAY)
        visitors = sorted(self._galleries.visitors.get_visitors(), key=lambda item: (item.is_ignored, -item.number))
        if visitors != self.items:
            self.set_items(visitors)
            self.changed.emit()

    def add_visit(self, record: SightingRecord) -> None:
        self._galleries.visitors.add_visit(record)

    def set_ignored(self, number: int, is_ignored: bool) -> None:
        self._galleries.visitors.set_ignored(number, is_ignored)
        self.refresh()

    def remove_visitors(self, numbers: list[int]) -> list[Visitor]:
        """Erase visitors from memory and disk, and return their latest state."""
        removed = list(filter(None, map(self._galleries.visitors.remove_visitor, numbers)))
        self.refresh()
        self._save_visitors()
        if self.is_remembering:
            self._worker.submit(lambda _: vacuum_database(self._history.path), job=Job(is_cancellable=False))
        return removed

    def set_remembering(self, is_remembering: bool) -> None:
        """Start storing visitors, or erase the stored faces."""
        self.is_remembering = is_remembering
        self._preferences.set_enabled("remember_visitors", is_remembering)
        self.remembering_changed.emit(is_remembering)
        self._save_visitors()
        if not is_remembering:
            self._worker.submit(lambda _: self._storage.delete_faces(), job=Job(is_cancellable=False))
        self.changed.emit()

    def close(self) -> None:
        for timer in self._timers:
            timer.stop()
        self._save_visitors()
        self._worker.close()

    def _load_visitors(self, _: Job) -> None:
        if self.is_remembering:
            self._galleries.user_visitors.restore_visitors(self._storage.load_visitors())

    def _save_if_idle(self) -> None:
        if self._save_job.is_finished:
            self._save_visitors()

    def _save_visitors(self) -> None:
        if self.is_remembering:
            # The registry is read on the worker, where loading has finished.
            registry, job = self._galleries.user_visitors, Job(is_cancellable=False)
            self._save_job = self._worker.submit(
                lambda _: self._storage.save_visitors(registry.get_visitors()), job=job
            )

    def _on_error(self, message: str) -> None:
        if message != self._last_error:
            self._last_error = message
            self._notifier.show_warning(message)
