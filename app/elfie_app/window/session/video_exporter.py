"""Exports an annotated copy of the open recording in the background."""

from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal

from elfie.options import BlurMode
from elfie_app.window.qt_utils import assert_not_none
from elfie_app.window.session.engine_manager import EngineManager
from elfie_app.window.session.gallery_controller import GalleryController
from elfie_app.window.session.notifications import Notifier
from elfie_app.window.session.recognition_controller import RecognitionController
from elfie_app.window.session.source_controller import SourceController
from elfie_app.window.session.workers import Job, Worker


class VideoExporter(QObject):
    """An export continues when another source is opened. Cancelling it leaves no file."""

    changed = pyqtSignal()

    def __init__(
        self,
        source: SourceController,
        galleries: GalleryController,
        engines: EngineManager,
        recognition: RecognitionController,
        notifier: Notifier,
    ) -> None:
        super().__init__()
        self._source, self._galleries, self._engines = source, galleries, engines
        self._recognition, self._notifier = recognition, notifier
        self._worker = Worker("video-export", notifier.show_warning)
        source.changed.connect(self.changed)
        galleries.readiness_changed.connect(self.changed)

    @property
    def source_path(self) -> Path | None:
        return self._source.recording_path

    @property
    def can_export(self) -> bool:
        return self.source_path is not None and self._galleries.is_ready

    def export_video(self, source_path: Path, path: Path, blur: BlurMode | None, has_labels: bool) -> None:
        gallery, engine = self._galleries.gallery, assert_not_none(self._engines.engine)
        strictness, models = self._recognition.strictness, self._engines.models_directory

        def write_video(job: Job) -> str | None:
            from elfie.media.sources import open_source
            from elfie.pipeline.recognizer import Recognizer
            from elfie.pipeline.video_export import ExportOptions, export_video

            options = ExportOptions.from_engine(engine, models, blur, has_labels)
            recognizer = Recognizer(gallery, engine, strictness=strictness)
            with open_source(source_path) as source:
                export_video(source, recognizer, path, options, job.report_progress)
            return options.notice

        def report_result(notice: str | None) -> None:
            self._notifier.confirmed.emit(f"Saved {path}")
            if notice:
                self._notifier.show_warning(notice)

        job = Job("Exporting the video")
        self._worker.submit(write_video, report_result, job=job)
        self._notifier.job_started.emit(job)

    def close(self) -> None:
        self._worker.close()
