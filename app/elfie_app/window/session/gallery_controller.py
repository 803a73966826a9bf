"""The active gallery, and the background jobs that read and write it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PyQt6.QtCore import QObject, pyqtSignal

from elfie.filesystem import resolve_gallery_path
from elfie.gallery.gallery import Gallery
from elfie.visitors.registry import VisitorRegistry
from elfie_app.window.session.engine_manager import EngineManager
from elfie_app.window.session.notifications import Notifier
from elfie_app.window.session.people_model import PeopleModel
from elfie_app.window.session.workers import Job, Worker


class GalleryController(QObject):
    """`gallery` is the user's, except during the demo, when it is a temporary one."""

    switched = pyqtSignal()
    readiness_changed = pyqtSignal()

    def __init__(self, path: Path | None, engines: EngineManager, notifier: Notifier, *, is_demo: bool) -> None:
        """Open the gallery at `path`, or the demo's if `is_demo`. Raise ElfieError if it cannot be opened."""
        super().__init__()
        self.user_gallery_path = resolve_gallery_path(path)
        self.user_visitors, self._demo_visitors = VisitorRegistry(), VisitorRegistry()
        self._engines, self._notifier = engines, notifier
        self._user_gallery: Gallery | None = None
        self._demo_gallery: Gallery | None = None
        self._demo_directory: TemporaryDirectory[str] | None = None
        self._is_demo_enrolled = False
        self._engine_callbacks: list[Callable[[], object]] = []
        self.gallery = self._open_gallery(is_demo)
        self.people_model = PeopleModel(self.gallery, notifier.show_warning)
        self._worker = Worker("gallery", notifier.show_warning)
        self._batch_worker = Worker("batch", notifier.show_warning)
        engines.changed.connect(self._prepare_gallery)

    @property
    def is_demo(self) -> bool:
        return self.gallery is self._demo_gallery

    @property
    def visitors(self) -> VisitorRegistry:
        return self._demo_visitors if self.is_demo else self.user_visitors

    @property
    def is_ready(self) -> bool:
        """True if an engine is loaded and, in the demo, its identities are enrolled."""
        return self._engines.engine is not None and (self._is_demo_enrolled or not self.is_demo)

    def select_gallery(self, *, is_demo: bool) -> None:
        """Activate the demo's gallery or the user's. If it cannot be opened, raise ElfieError and change nothing."""
        gallery = self._open_gallery(is_demo)
        if gallery is not self.gallery:
            self.gallery = gallery
            self._engine_callbacks.clear()
            self.people_model.set_gallery(gallery)
            self._prepare_gallery()
            self.switched.emit()

    def submit_job[T](
        self,
        job: Job,
        task: Callable[[Gallery, Job], T],
        on_result: Callable[[T], object],
        on_error: Callable[[str], object] | None = None,
    ) -> None:
        """Run a short `task` on the active gallery in the background, then refresh `people_model`."""
        self._submit(self._worker, job, task, on_result, on_error)

    def submit_batch_job[T](
        self, job: Job, task: Callable[[Gallery, Job], T], on_result: Callable[[T], object]
    ) -> None:
        """Run a long `task` on a separate thread, so that the jobs of `submit_job` do not wait for it."""
        self._submit(self._batch_worker, job, task, on_result, None)

    def call_when_engine_loaded(self, callback: Callable[[], object]) -> None:
        """Call `callback` as soon as `gallery.engine` is set. Switching galleries discards it."""
        if self._engines.engine:
            callback()
        else:
            self._engine_callbacks.append(callback)

    def close(self) -> None:
        self.people_model.close()
        self._worker.close()
        self._batch_worker.close()

    def release_files(self) -> None:
        """Close the galleries and delete the demo's. Call it after the threads have stopped."""
        for gallery in filter(None, (self._user_gallery, self._demo_gallery)):
            gallery.close()
        if self._demo_directory:
            self._demo_directory.cleanup()

    def _submit[T](
        self,
        worker: Worker,
        job: Job,
        task: Callable[[Gallery, Job], T],
        on_result: Callable[[T], object],
        on_error: Callable[[str], object] | None,
    ) -> None:
        def refresh_and_deliver(result: T) -> None:
            self.people_model.refresh()
            on_result(result)

        worker.submit(partial(task, self.gallery), refresh_and_deliver, on_error, job)
        self._notifier.job_started.emit(job)

    def _open_gallery(self, is_demo: bool) -> Gallery:
        if not is_demo:
            self._user_gallery = self._user_gallery or Gallery(self.user_gallery_path)
            return self._user_gallery
        if self._demo_gallery is None:
            self._demo_directory = TemporaryDirectory(prefix="elfie-demo-", ignore_cleanup_errors=True)
            self._demo_gallery = Gallery(Path(self._demo_directory.name) / "demo.elfie")
        return self._demo_gallery

    def _prepare_gallery(self) -> None:
        if engine := self._engines.engine:
            self.gallery.engine = engine
            while self._engine_callbacks:
                self._engine_callbacks.pop(0)()
            if not self.is_ready:
                job = Job("Enrolling the demo's people", is_cancellable=False)
                self.submit_job(job, _enroll_demo_identities, self._on_demo_enrolled)
        self.readiness_changed.emit()

    def _on_demo_enrolled(self, _: None) -> None:
        self._is_demo_enrolled = True
        if self.is_demo:
            self.readiness_changed.emit()


def _enroll_demo_identities(gallery: Gallery, job: Job) -> None:
    from elfie.demo.source import enroll_demo_identities

    enroll_demo_identities(gallery, job.report_progress)
