"""Background loading of the selected engine, and the download of its model files."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, pyqtSignal

from elfie.networks import model_files
from elfie_app.window.session.engine_preload import preload_engine
from elfie_app.window.session.notifications import Notification, NotificationAction, Notifier
from elfie_app.window.session.workers import Job, Worker

if TYPE_CHECKING:
    from elfie.engines.engine import Engine


class EngineManager(QObject):
    """Loads from local files first and downloads afterwards, so that recognition never waits for the network.

    `engine` is None until one has loaded. If loading failed, `error_message` has the reason.
    """

    changed = pyqtSignal()

    def __init__(self, selected_name: str, models_directory: Path | None, notifier: Notifier) -> None:
        super().__init__()
        self.selected_name = selected_name
        self.engine: Engine | None = None
        self.error_message = ""
        self.models_directory, self._notifier = models_directory, notifier
        self._load_worker = Worker("engine", self._on_load_failed)
        self._download_worker = Worker("download", self._on_download_failed)
        self._load_job = Job()
        self._has_attempted_download = False
        self._is_download_allowed = False

    def load_engine(self) -> None:
        self._load_job.cancel()
        name = self.selected_name
        self._load_job = job = Job("Starting recognition", is_cancellable=False)

        def report_compilation(completed_count: int, total_count: int) -> None:
            job.title = "Tuning recognition for this computer (first start only)"
            job.report_progress(completed_count, total_count)

        self._load_worker.submit(
            lambda _: preload_engine(name, self.models_directory, report_compilation), self._on_loaded, job=job
        )
        self._notifier.job_started.emit(job)

    def select_engine(self, name: str) -> None:
        if name != self.selected_name:
            self.selected_name = name
            self._has_attempted_download = False
            self.load_engine()

    def set_download_allowed(self, is_allowed: bool) -> None:
        self._is_download_allowed = is_allowed
        self._download_if_fallback()

    def close(self) -> None:
        self._load_job.cancel()
        self._load_worker.close()
        self._download_worker.close()

    @property
    def _should_attempt_download(self) -> bool:
        return self._is_download_allowed and not self._has_attempted_download

    def _on_loaded(self, engine: Engine) -> None:
        self.engine, self.error_message = engine, ""
        self.changed.emit()
        self._download_if_fallback()

    def _download_if_fallback(self) -> None:
        is_fallback = self.selected_name == "auto" and self.engine is not None and self.engine.notice is not None
        if is_fallback and self._should_attempt_download:
            self._start_download()

    def _start_download(self) -> None:
        self._has_attempted_download = True
        job = self._download_worker.submit(
            lambda job: model_files.fetch_model_files(self.models_directory, job.report_progress),
            lambda _: self.load_engine(),
            job=Job("Downloading the neural engine"),
        )
        self._notifier.job_started.emit(job)

    def _on_download_failed(self, message: str) -> None:
        if self.selected_name == "auto":
            text = "The neural engine could not be downloaded, so the less accurate built-in one is in use."
            action = NotificationAction("Try Again", self._start_download)
            self._notifier.notified.emit(Notification(text, action=action, details=message))
        elif self.selected_name == "neural":
            self._report_failure(message)

    def _on_load_failed(self, message: str) -> None:
        self.engine, self.error_message = None, message
        self.changed.emit()
        if self.selected_name == "neural" and self._should_attempt_download:
            self._start_download()
        else:
            self._report_failure(message)

    def _report_failure(self, message: str) -> None:
        use_builtin = NotificationAction("Use Built-in", partial(self.select_engine, "builtin"))
        action = None if self.selected_name == "builtin" else use_builtin
        self._notifier.notified.emit(Notification(message, is_warning=True, action=action))
