"""Who appears when in a recording, visitors included."""

import time
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from elfie.engines.engine import Engine
from elfie.faces.face import Portrait
from elfie.gallery.gallery import Gallery
from elfie.history.records import SightingRecord, SightingSource, merge_records
from elfie.identity.config import ReplacementConfig
from elfie.identity.features import FaceFeatures
from elfie.media.sources import open_source
from elfie.options import Strictness
from elfie.pipeline.config import RecognizerConfig
from elfie.pipeline.recognizer import Recognizer
from elfie.pipeline.results import Result
from elfie.progress import ProgressCallback
from elfie.scan.chunks import TrackViews
from elfie.scan.config import ScanConfig
from elfie.scan.parallel import ParallelSampler
from elfie.visitors.matcher import VisitorAssignment, VisitorMatcher
from elfie.visitors.registry import VisitorRegistry

_UPDATE_INTERVAL_SECONDS = 0.25
_MIN_UNDECIDED_SECONDS = 1.0


@dataclass(frozen=True)
class ScanReport:
    """The sightings in the first `scanned_seconds` of a recording, in order of start.

    `visitor_thumbnails` holds a JPEG for each visitor's number. `error_messages` describe what could not be read.
    `undecided_face_count` counts the tracks of a second or more that became neither a person nor a visitor.
    """

    sightings: tuple[SightingRecord, ...] = ()
    visitor_thumbnails: Mapping[int, bytes] = field(default_factory=dict)
    scanned_seconds: float = 0.0
    undecided_face_count: int = 0
    is_track_limit_reached: bool = False
    error_messages: tuple[str, ...] = ()


@dataclass
class _RecordedViews:
    """Substitutes for the workers' recognizers, so that one matcher gets the tracks of all chunks in order."""

    engine: Engine
    strictness: Strictness
    views: Mapping[int, TrackViews] = field(default_factory=dict)

    def get_probe_features(self, track: int) -> list[FaceFeatures]:
        return self.views[track].features

    def best_portraits(self, track: int) -> list[Portrait]:
        return self.views[track].portraits


class _SightingCollector:
    """Merges results into sightings. A subject is a name, or a visitor's number in the registry."""

    def __init__(self, source: SightingSource) -> None:
        self.records: dict[str | int, list[SightingRecord]] = {}
        self._source, self._scan_time = source, time.time()
        self.undecided_tracks: set[int] = set()
        self._unassigned_since: dict[int, float] = {}
        self._assigned_tracks: set[int] = set()

    def add_result(self, result: Result, visitors: VisitorAssignment) -> None:
        for number, earlier_number in visitors.corrections.items():
            for record in self.records.pop(number, []):
                if earlier_number is not None:
                    merge_records(self.records.setdefault(earlier_number, []), record)
        previous_starts, self._unassigned_since = self._unassigned_since, {}
        for face in result.faces:
            start = previous_starts.get(face.track, result.time)
            if face.name or face.track in visitors.numbers:
                self._assigned_tracks.add(face.track)
                self.undecided_tracks.discard(face.track)
            elif result.time - start >= _MIN_UNDECIDED_SECONDS and face.track not in self._assigned_tracks:
                self.undecided_tracks.add(face.track)
            if face.name:
                self._add_record(face.name, result.time, result.time, face.posterior.get(face.name, 0.0))
            elif visitor := visitors.numbers.get(face.track):
                # A face gets its number only after it has been Unknown for a while.
                self._add_record(visitor, start, result.time, face.unknown)
            else:
                self._unassigned_since[face.track] = start

    def _add_record(self, subject: str | int, start: float, end: float, probability: float) -> None:
        name = subject if isinstance(subject, str) else None
        record = SightingRecord(name, self._source, start, end, probability, self._scan_time)
        merge_records(self.records.setdefault(subject, []), record)


class Scanner:
    """Scans recordings one after another. A visitor has the same number in all of them, and nothing is stored."""

    def __init__(
        self,
        gallery: Gallery,
        engine: Engine,
        *,
        strictness: Strictness = Strictness.BALANCED,
        seed: int = 0,
        config: ScanConfig | None = None,
    ) -> None:
        self.report = ScanReport()
        """The report of the latest scan, which is partial if that was interrupted."""
        self._views, self._config = _RecordedViews(engine, strictness), config or ScanConfig()
        replacement = ReplacementConfig(verification_probability=self._config.verification_probability)
        self._create_recognizer = partial(
            Recognizer,
            gallery,
            engine,
            strictness=strictness,
            seed=seed,
            config=RecognizerConfig(replacement=replacement),
        )
        self._registry = VisitorRegistry()
        self._reported_numbers: dict[int, int] = {}
        self._thumbnails: dict[int, bytes] = {}

    def scan_recording(
        self,
        path: Path,
        progress: ProgressCallback | None = None,
        on_update: Callable[[ScanReport], object] | None = None,
    ) -> ScanReport:
        """Scan the video or directory of frames at `path`. Raise `ElfieError` if it cannot be opened.

        `progress` counts frames. `on_update` receives partial reports, whose visitor numbers may still change.
        """
        self.report = ScanReport()
        collector = _SightingCollector(SightingSource.from_path(path))
        matcher = VisitorMatcher(self._views, self._registry)
        sampler = ParallelSampler(partial(open_source, path), self._create_recognizer, self._config)
        state, update_time = ScanReport(), time.monotonic()
        try:
            with closing(sampler.iterate_samples(progress or (lambda *_: None))) as samples:
                for sample in samples:
                    result, self._views.views = sample.result, sample.views
                    visitors = matcher.update(result)
                    collector.add_result(result, visitors)
                    self._update_thumbnails(visitors)
                    is_limited = state.is_track_limit_reached or result.is_track_limit_reached
                    state = ScanReport(scanned_seconds=result.time, is_track_limit_reached=is_limited)
                    if on_update and time.monotonic() - update_time >= _UPDATE_INTERVAL_SECONDS:
                        on_update(self._build_report(state, collector, dict(self._reported_numbers)))
                        update_time = time.monotonic()
        finally:
            state = replace(state, error_messages=tuple(sampler.error_messages))
            self.report = self._build_report(state, collector, self._reported_numbers)
        return self.report

    def _update_thumbnails(self, visitors: VisitorAssignment) -> None:
        # Copied, since the registry evicts visitors.
        for number in visitors.numbers.values():
            if visitor := self._registry.get_visitor(number):
                self._thumbnails[number] = visitor.face.thumbnail_jpeg

    def _build_report(self, state: ScanReport, collector: _SightingCollector, numbers: dict[int, int]) -> ScanReport:
        """Add the sightings to `state`. Extend `numbers`, which renumbers the visitors by first appearance."""
        items = [(subject, record) for subject, records in collector.records.items() for record in records]
        sightings, thumbnails = [], {}
        for subject, record in sorted(items, key=lambda item: item[1].start):
            if isinstance(subject, int):
                number = numbers.setdefault(subject, len(numbers) + 1)
                record, thumbnails[number] = replace(record, visitor=number), self._thumbnails.get(subject, b"")
            sightings.append(record)
        return replace(
            state,
            sightings=tuple(sightings),
            visitor_thumbnails=thumbnails,
            undecided_face_count=len(collector.undecided_tracks),
        )
