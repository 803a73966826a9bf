"""Starts and suspends recognition as the gallery and the engine change."""

from PyQt6.QtCore import QObject, pyqtSignal

from elfie.options import Strictness
from elfie_app.window.qt_utils import assert_not_none
from elfie_app.window.session.engine_manager import EngineManager
from elfie_app.window.session.gallery_controller import GalleryController
from elfie_app.window.session.notifications import Notification, NotificationAction, Notifier
from elfie_app.window.session.preferences import Preferences
from elfie_app.window.session.recognition_thread import RecognitionThread


class RecognitionController(QObject):
    """Emits `invalidated` when the faces of earlier updates no longer apply."""

    invalidated = pyqtSignal()

    def __init__(
        self, galleries: GalleryController, engines: EngineManager, preferences: Preferences, notifier: Notifier
    ) -> None:
        super().__init__()
        self.strictness = preferences.get_option(
            "strictness", Strictness, Strictness.BALANCED, fallback=Strictness.STRICT
        )
        self.recognition_thread = thread = RecognitionThread(self.strictness)
        self._galleries, self._engines, self._preferences, self._notifier = galleries, engines, preferences, notifier
        self._is_cancelled = False
        galleries.readiness_changed.connect(self._restart_recognition)
        galleries.people_model.changed.connect(thread.reprocess_frame)
        thread.job_started.connect(notifier.job_started)
        thread.failed.connect(notifier.show_warning)
        thread.failed.connect(self.invalidated)
        thread.cancelled.connect(self._on_cancelled)

    @property
    def disabled_reason(self) -> str:
        """Why recognition is off, or "" if it is running or starting."""
        if self._is_cancelled:
            return "Recognition is off until the people are prepared for this engine."
        return self._engines.error_message

    def set_strictness(self, strictness: Strictness) -> None:
        self.strictness = strictness
        self._preferences.set_value("strictness", strictness)
        self.recognition_thread.set_strictness(strictness)

    def close(self) -> None:
        self.recognition_thread.close()

    def _restart_recognition(self) -> None:
        self._is_cancelled = False
        self.recognition_thread.suspend_recognition()
        self.invalidated.emit()
        if self._galleries.is_ready:
            self.recognition_thread.start_recognition(
                self._galleries.gallery, assert_not_none(self._engines.engine), self._galleries.visitors
            )

    def _on_cancelled(self) -> None:
        self._is_cancelled = True
        self.invalidated.emit()
        action = NotificationAction("Resume", self._restart_recognition)
        self._notifier.notified.emit(Notification(self.disabled_reason, action=action))
