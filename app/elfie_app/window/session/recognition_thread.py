"""The thread that owns the recognizer. It processes the latest frame and skips older ones."""

import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, pyqtSignal

from elfie.errors import Cancelled
from elfie.faces.face import Portrait
from elfie.faces.thumbnail import encode_thumbnail
from elfie.latest_value import LatestValue
from elfie.options import Strictness
from elfie.pipeline.results import FilterDiagnostics, Result
from elfie_app.window.session.capture_thread import CapturedFrame
from elfie_app.window.session.notifications import log_and_format_error
from elfie_app.window.session.workers import CoalescedSignal, Job, MainThreadDispatcher, start_thread

if TYPE_CHECKING:
    from elfie.engines.engine import Engine
    from elfie.gallery.gallery import Gallery
    from elfie.pipeline.recognizer import Recognizer
    from elfie.visitors.matcher import VisitorMatcher
    from elfie.visitors.registry import VisitorRegistry

RETRY_SECONDS = 1.0
_MAX_QUEUED_UPDATE_COUNT = 64

type _Configuration = tuple[Gallery, Engine, VisitorRegistry]


@dataclass(frozen=True, eq=False)
class RecognitionUpdate:
    """One frame's result and metadata, without its pixels. `elapsed_seconds` is the recognition time.

    `visitors` has the number of each unknown face that is a visitor, and `crops` a JPEG of each named one, by track.
    """

    result: Result
    segment_id: int
    frame_index: int
    capture_time: float
    elapsed_seconds: float
    diagnostics: FilterDiagnostics | None
    visitors: Mapping[int, int] = field(default_factory=dict)
    crops: Mapping[int, bytes] = field(default_factory=dict)
    preroll_results: tuple[Result, ...] = ()


class RecognitionThread(QObject):
    """Its methods are non-blocking, and its signals are emitted on the GUI thread."""

    updated = pyqtSignal(RecognitionUpdate)
    job_started = pyqtSignal(object)
    cancelled = pyqtSignal()
    failed = pyqtSignal(str)

    def __init__(self, strictness: Strictness) -> None:
        super().__init__()
        self._dispatcher = MainThreadDispatcher()
        self._condition = threading.Condition()
        self._frames = LatestValue[CapturedFrame](self._condition)
        self._command_queue: deque[Callable[[Recognizer], object]] = deque()
        self._configuration: _Configuration | None = None
        self._strictness = strictness
        self._diagnostics_track: int | None = None
        self._updates: deque[RecognitionUpdate] = deque(maxlen=_MAX_QUEUED_UPDATE_COUNT)
        self._update_signal = CoalescedSignal(self._dispatcher, self._emit_updates)
        self._template_job: Job | None = None
        self._crops: dict[int, bytes] = {}
        start_thread("recognition", self._run)

    def start_recognition(self, gallery: Gallery, engine: Engine, visitors: VisitorRegistry) -> None:
        """Replace the recognizer with one for `gallery` and `engine`."""
        self._set_configuration((gallery, engine, visitors))
        self.reprocess_frame()

    def suspend_recognition(self) -> None:
        self._set_configuration(None)

    def submit_frame(self, captured_frame: CapturedFrame) -> None:
        """Replace the pending frame. Any thread may call this."""
        self._frames.put(captured_frame)

    def reprocess_frame(self) -> None:
        """Process the latest frame again, so that a change takes effect while playback is paused."""
        self._frames.requeue()

    def set_strictness(self, strictness: Strictness) -> None:
        self._strictness = strictness
        self.reprocess_frame()

    def set_diagnostics_track(self, track: int | None) -> None:
        """Include the diagnostics of `track` in each update, or none if it is None."""
        if track != self._diagnostics_track:
            self._diagnostics_track = track
            self.reprocess_frame()

    def reject_name(self, track: int, name: str) -> None:
        self._enqueue_command(lambda recognizer: recognizer.reject(track, name))

    def request_best_portraits(self, track: int, on_result: Callable[[list[Portrait]], object]) -> None:
        self._enqueue_command(
            lambda recognizer: self._dispatcher.post(partial(on_result, recognizer.best_portraits(track)))
        )

    def close(self) -> None:
        self._dispatcher.close()
        self._frames.close()

    def _set_configuration(self, configuration: _Configuration | None) -> None:
        with self._condition:
            self._configuration = configuration
            self._condition.notify_all()

    def _enqueue_command(self, command: Callable[[Recognizer], object]) -> None:
        self._command_queue.append(command)
        self.reprocess_frame()

    def _is_outdated(self, configuration: _Configuration) -> bool:
        return self._frames.is_closed or self._configuration is not configuration

    def _run(self) -> None:
        last_error = ""
        while True:
            with self._condition:
                self._condition.wait_for(lambda: self._frames.is_closed or self._configuration is not None)
                configuration = self._configuration
                if self._frames.is_closed or configuration is None:
                    return
            try:
                self._run_recognizer(configuration)
            except Cancelled:
                with self._condition:
                    if not self._is_outdated(configuration):
                        self.suspend_recognition()
                        self._dispatcher.post(self.cancelled.emit)
            except Exception as error:
                if not self._is_outdated(configuration) and repr(error) != last_error:
                    last_error = repr(error)
                    self._dispatcher.post(partial(self.failed.emit, log_and_format_error(error)))
                with self._condition:
                    self._condition.wait_for(lambda: self._frames.is_closed, RETRY_SECONDS)
            finally:
                self._finish_template_job()

    def _run_recognizer(self, configuration: _Configuration) -> None:
        """Process frames with one recognizer until `configuration` is replaced or the thread is closed."""
        from elfie.pipeline.recognizer import Recognizer
        from elfie.visitors.matcher import VisitorMatcher

        gallery, engine, visitors = configuration
        self._command_queue.clear()  # they refer to the previous recognizer's tracks
        progress = partial(self._report_template_progress, configuration)
        recognizer = Recognizer(gallery, engine, strictness=self._strictness, progress=progress)
        segment_id = None
        while captured_frame := self._wait_for_frame(configuration):
            while self._command_queue:
                self._command_queue.popleft()(recognizer)
            preroll_results: tuple[Result, ...] = ()
            if captured_frame.segment_id != segment_id:
                recognizer.reset()
                preroll_results = tuple(
                    replace(recognizer.update(frame.image, frame.time), frame=frame.index)
                    for frame in captured_frame.preroll
                )
                segment_id, self._crops = captured_frame.segment_id, {}
                matcher = VisitorMatcher(recognizer, visitors, requires_motion=captured_frame.is_live)
            update = self._process_frame(recognizer, matcher, captured_frame)
            if not self._is_outdated(configuration):
                self._updates.append(replace(update, preroll_results=preroll_results))
                self._update_signal.emit()

    def _wait_for_frame(self, configuration: _Configuration) -> CapturedFrame | None:
        self._finish_template_job()
        with self._condition:
            self._condition.wait_for(lambda: self._is_outdated(configuration) or self._frames.is_pending)
            return None if self._is_outdated(configuration) else self._frames.take()

    def _process_frame(
        self, recognizer: Recognizer, matcher: VisitorMatcher, captured_frame: CapturedFrame
    ) -> RecognitionUpdate:
        recognizer.strictness = self._strictness
        frame, start_time = captured_frame.frame, time.perf_counter()
        result = recognizer.update(frame.image, frame.time)
        visitors = matcher.update(result).numbers
        self._update_crops(recognizer, result)
        elapsed_seconds = time.perf_counter() - start_time
        track = self._diagnostics_track
        diagnostics = None if track is None else recognizer.get_diagnostics(track)
        return RecognitionUpdate(
            result,
            captured_frame.segment_id,
            frame.index,
            captured_frame.capture_time,
            elapsed_seconds,
            diagnostics,
            visitors,
            self._crops,
        )

    def _update_crops(self, recognizer: Recognizer, result: Result) -> None:
        """Keep one crop per named track. The dictionary is replaced, since earlier updates refer to it."""
        crops = {}
        for track in (face.track for face in result.faces if face.name):
            if track in self._crops:
                crops[track] = self._crops[track]
            elif portraits := recognizer.best_portraits(track):
                crops[track] = encode_thumbnail(portraits[0])
        self._crops = crops

    def _emit_updates(self) -> None:
        while self._updates:
            self.updated.emit(self._updates.popleft())

    def _report_template_progress(self, configuration: _Configuration, completed_count: int, total_count: int) -> None:
        if self._is_outdated(configuration):
            raise Cancelled
        if self._template_job is None:
            self._template_job = Job("Preparing the people for this engine")
            self._dispatcher.post(partial(self.job_started.emit, self._template_job))
        self._template_job.report_progress(completed_count, total_count)

    def _finish_template_job(self) -> None:
        if self._template_job:
            self._template_job.is_finished = True
            self._template_job = None
