"""The background scan of the open recording, and its results by person."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, pyqtSignal

from elfie.formatting import TRACK_LIMIT_MESSAGE
from elfie.history.records import SightingRecord
from elfie_app.window.qt_utils import assert_not_none
from elfie_app.window.session.engine_manager import EngineManager
from elfie_app.window.session.gallery_controller import GalleryController
from elfie_app.window.session.notifications import Notifier
from elfie_app.window.session.recognition_controller import RecognitionController
from elfie_app.window.session.source_controller import SourceController
from elfie_app.window.session.source_spec import ReopenableSpec
from elfie_app.window.session.workers import Job, MainThreadDispatcher, Worker

if TYPE_CHECKING:
    from elfie.scan.scanner import ScanReport

_MIN_ESTIMATE_SECONDS = 2.0


class ScanPhase(Enum):
    UNAVAILABLE = auto()  # the source is not a recording
    OFFERED = auto()
    RUNNING = auto()
    STOPPED = auto()  # cancelled or failed, with partial results
    FINISHED = auto()


@dataclass(frozen=True)
class Lane:
    """The sightings of the person `name`, or else of the scan's visitor `visitor`."""

    name: str | None
    visitor: int | None
    sightings: list[SightingRecord]
    thumbnail_jpeg: bytes = b""


class ScanModel(QObject):
    """`lanes` are in order of first appearance, enrolled people first. Another source discards them."""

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
        self.phase = ScanPhase.UNAVAILABLE
        self.lanes: list[Lane] = []
        self.is_outdated = False
        """True if the people have changed since the scan started."""
        self._source, self._galleries, self._engines = source, galleries, engines
        self._recognition, self._notifier = recognition, notifier
        self._report: ScanReport | None = None
        self._renames: dict[str, str] = {}
        self._spec: ReopenableSpec | None = None
        self._job, self._start_time, self._revision = Job(), 0.0, 0
        self._worker, self._dispatcher = Worker("scan", notifier.show_warning), MainThreadDispatcher()
        source.changed.connect(self._on_source_changed)
        galleries.readiness_changed.connect(self.changed)
        galleries.people_model.renamed.connect(self._on_renamed)
        galleries.people_model.changed.connect(self._update_lanes)

    @property
    def can_start(self) -> bool:
        return self.phase not in (ScanPhase.UNAVAILABLE, ScanPhase.RUNNING) and self._galleries.is_ready

    @property
    def scanned_seconds(self) -> float:
        return self._report.scanned_seconds if self._report else 0.0

    @property
    def undecided_face_count(self) -> int:
        return self._report.undecided_face_count if self._report else 0

    @property
    def completed_fraction(self) -> float:
        completed_count, total_count = self._job.progress
        return completed_count / total_count if total_count else 0.0

    def estimate_remaining_seconds(self) -> float | None:
        elapsed_seconds, fraction = time.monotonic() - self._start_time, self.completed_fraction
        return elapsed_seconds * (1 / fraction - 1) if fraction and elapsed_seconds > _MIN_ESTIMATE_SECONDS else None

    def start_scan(self) -> None:
        if not self.can_start or (path := self._source.recording_path) is None:
            return
        gallery, engine = self._galleries.gallery, assert_not_none(self._engines.engine)
        strictness = self._recognition.strictness

        def scan_recording(job: Job) -> ScanReport:
            from elfie.scan.scanner import Scanner

            def on_update(report: ScanReport) -> None:
                self._dispatcher.post(partial(self._on_update, job, report))

            return Scanner(gallery, engine, strictness=strictness).scan_recording(path, job.report_progress, on_update)

        self._start_time, self._revision = time.monotonic(), gallery.revision
        self._reset_results(ScanPhase.RUNNING)
        self._job = self._worker.submit(scan_recording, self._on_finished, self._on_failed)

    def cancel_scan(self) -> None:
        """Stop the scan, and keep the lanes found so far."""
        if self.phase is ScanPhase.RUNNING:
            self._job.cancel()
            self.phase = ScanPhase.STOPPED
            self.changed.emit()

    def close(self) -> None:
        self._dispatcher.close()
        self._worker.close()

    def _reset_results(self, phase: ScanPhase) -> None:
        self._job.cancel()
        self.phase, self._report, self._renames, self._job = phase, None, {}, Job()
        self._update_lanes()

    def _on_source_changed(self) -> None:
        spec = self._source.spec if self._source.state.has_frames else None
        if spec is not self._spec:
            self._spec = spec
            self._reset_results(ScanPhase.OFFERED if self._source.recording_path else ScanPhase.UNAVAILABLE)

    def _on_renamed(self, renames: Mapping[str, str]) -> None:
        self._renames = {**renames, **{old: renames.get(new, new) for old, new in self._renames.items()}}
        self._update_lanes()

    def _on_update(self, job: Job, report: ScanReport) -> None:
        if not job.is_cancelled:
            self._report = report
            self._update_lanes()

    def _on_finished(self, report: ScanReport) -> None:
        self.phase, self._report = ScanPhase.FINISHED, report
        self._update_lanes()
        if report.is_track_limit_reached:
            self._notifier.show_warning(TRACK_LIMIT_MESSAGE)
        if report.error_messages:
            self._notifier.show_warning(f"The scan may be incomplete. {report.error_messages[0]}")

    def _on_failed(self, message: str) -> None:
        self.cancel_scan()
        self._notifier.show_warning(message)

    def _update_lanes(self) -> None:
        report, people_model = self._report, self._galleries.people_model
        lanes: dict[str | int | None, Lane] = {}
        for record in report.sightings if report else ():
            name = record.name and self._renames.get(record.name, record.name)
            if report and (name is None or people_model.get_person(name)):
                lane = Lane(name, record.visitor, [], report.visitor_thumbnails.get(record.visitor or 0, b""))
                lanes.setdefault(name or record.visitor, lane).sightings.append(record)
        self.lanes = sorted(lanes.values(), key=lambda lane: lane.name is None)
        self.is_outdated = report is not None and self._galleries.gallery.revision != self._revision
        self.changed.emit()
