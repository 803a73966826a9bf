"""The thread that reads one source. It reconnects a live source and paces a recording."""

import itertools
import math
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from elfie.media.base import TIME_TOLERANCE_SECONDS, Frame, FrameSource
from elfie.media.sources import BlackFrames
from elfie_app.window.session.notifications import log_and_format_error
from elfie_app.window.session.source_spec import NoCameraError, ReopenableSpec, SourceKind
from elfie_app.window.session.workers import start_thread

RETRY_SECONDS = 1.0
_DEVICE_RELEASE_TIMEOUT_SECONDS = 2.0
_MAX_LAG_SECONDS = 0.25
_MAX_FAST_PLAYBACK_FPS = 30.0
_PREROLL_SECONDS, _PREROLL_INTERVAL_SECONDS = 1.6, 0.2
_segment_ids = itertools.count()


class SourcePhase(Enum):
    OPENING = auto()
    PLAYING = auto()
    PAUSED = auto()
    ENDED = auto()
    NO_CAMERA = auto()  # no camera is connected
    BLACK_FRAMES = auto()
    RECONNECTING = auto()  # a live source failed and is being reopened
    FAILED = auto()  # a recording failed and is not reopened


@dataclass(frozen=True)
class SourceState:
    kind: SourceKind
    label: str
    phase: SourcePhase = SourcePhase.OPENING
    error_message: str = ""
    fps: float = 0.0
    frame_count: int | None = None

    @property
    def has_frames(self) -> bool:
        return self.phase in (SourcePhase.PLAYING, SourcePhase.PAUSED, SourcePhase.ENDED)

    @property
    def is_seekable(self) -> bool:
        return self.has_frames and self.kind in (SourceKind.FILE, SourceKind.DEMO)


@dataclass(frozen=True, eq=False)
class CapturedFrame:
    """A frame and its monotonic `capture_time`. A seek or a reconnection starts a new `segment_id`.

    After a seek while paused, `preroll` has some of the preceding frames, so that recognition has evidence.
    """

    frame: Frame
    capture_time: float
    segment_id: int
    label: str
    is_live: bool
    is_mirrored: bool
    preroll: tuple[Frame, ...] = ()


class CaptureThread:
    """Starts on construction. `on_frame` and `on_state` run on the capture thread; the methods are thread-safe."""

    def __init__(
        self,
        spec: ReopenableSpec,
        on_frame: Callable[[CapturedFrame], object],
        on_state: Callable[[SourceState], object],
        previous: CaptureThread | None = None,
    ) -> None:
        self._spec, self._on_frame, self._on_state = spec, on_frame, on_state
        self._state = SourceState(spec.kind, spec.label)
        self._segment_id = next(_segment_ids)
        self._last_error = ""
        self._condition = threading.Condition()
        self._is_stopped = False
        self._is_paused = False
        self._requested_index: int | None = None
        self._requested_seconds: float | None = None
        self._is_scrubbing = False
        self._speed = 1.0
        self._min_interval_seconds = 0.0
        self._next_index = 0
        self._previous_thread = previous._thread if previous else None
        self._thread: threading.Thread = start_thread("capture", self._run)

    def stop(self) -> None:
        with self._condition:
            self._is_stopped = True
            self._condition.notify()

    def set_paused(self, is_paused: bool) -> None:
        with self._condition:
            if not is_paused and self._state.phase is SourcePhase.ENDED:
                self.seek(0)
            self._is_paused = is_paused
            self._condition.notify()

    def set_speed(self, speed: float) -> None:
        """Play a recording at `speed` times real time."""
        self._speed = speed

    def set_min_interval(self, seconds: float) -> None:
        """Skip a live source's frames within `seconds` of the last one."""
        self._min_interval_seconds = seconds

    def seek_time(self, seconds: float) -> None:
        with self._condition:
            self.seek(round(seconds * self._state.fps))
            self._requested_seconds = seconds  # the source knows the exact index

    def seek(self, index: int, *, is_scrubbing: bool = False) -> None:
        """With `is_scrubbing`, more requests are about to follow, so no preroll is read."""
        with self._condition:
            self._requested_seconds, self._is_scrubbing = None, is_scrubbing
            last_index = (self._state.frame_count or index + 1) - 1
            self._requested_index = max(0, min(index, last_index))
            self._condition.notify()

    def step_frames(self, frame_offset: int) -> None:
        """Pause and move by `frame_offset` frames from the last requested frame."""
        with self._condition:
            self._is_paused = True
            self.seek((self._next_index - 1 if self._requested_index is None else self._requested_index) + frame_offset)

    def _run(self) -> None:
        if self._previous_thread and self._spec.kind is SourceKind.CAMERA:
            self._previous_thread.join(_DEVICE_RELEASE_TIMEOUT_SECONDS)  # it may hold the same device
        while not self._is_stopped:
            try:
                with self._spec.open() as source:
                    label = source.label if self._spec.kind is SourceKind.CAMERA else self._spec.label
                    self._state = replace(self._state, label=label, fps=source.fps, frame_count=source.frame_count)
                    if source.live:
                        self._read_live_source(source)
                    else:
                        self._play_recording(source)
            except Exception as error:
                self._handle_error(error)
                if not self._spec.is_live:
                    return
            with self._condition:
                self._condition.wait_for(lambda: self._is_stopped, RETRY_SECONDS)

    def _read_live_source(self, source: FrameSource) -> None:
        """Read continuously, so that the driver's queue does not fill with stale frames."""
        while not self._is_stopped:
            try:
                frame = source.read()
            except BlackFrames as error:
                self._handle_error(error)
                continue
            if frame is None:
                self._set_phase(SourcePhase.RECONNECTING, "The stream has ended.")
                return
            self._deliver_frame(frame, source, SourcePhase.PLAYING)
            if self._min_interval_seconds:
                source.skip_to(frame.time + self._min_interval_seconds)

    def _play_recording(self, source: FrameSource) -> None:
        start_time: float | None = None  # the monotonic time of media time 0
        speed, frame = self._speed, None
        while True:
            with self._condition:
                if self._is_idle():
                    start_time = None
                    if self._state.phase is SourcePhase.PLAYING:
                        self._set_phase(SourcePhase.PAUSED)
                    self._condition.wait_for(lambda: not self._is_idle())
                if self._is_stopped:
                    return
                index, seconds = self._requested_index, self._requested_seconds
                self._requested_index = self._requested_seconds = None
                has_preroll = self._is_paused and not self._is_scrubbing
                source_index = self._next_index
                self._next_index = (source_index if index is None else index) + 1
            if seconds is not None:
                index = min(source.find_frame_index(seconds), (source.frame_count or sys.maxsize) - 1)
            if speed != self._speed:
                speed, start_time = self._speed, None
            preroll: list[Frame] = []
            if index is not None and index != source_index:
                frame, preroll = self._seek_source(source, index, has_preroll)
                self._segment_id, start_time = next(_segment_ids), None
            else:
                if frame and index is None and speed > 1:
                    _skip_frames(source, frame, speed)
                frame = source.read()
            if frame is None:
                self._handle_end_of_file()
                continue
            self._next_index = frame.index + 1
            start_time = self._wait_until_due(frame.time / speed, start_time)
            self._deliver_frame(frame, source, SourcePhase.PAUSED if self._is_paused else SourcePhase.PLAYING, preroll)

    def _seek_source(self, source: FrameSource, index: int, has_preroll: bool) -> tuple[Frame | None, list[Frame]]:
        """Return frame `index` and its preroll."""
        source.seek(max(index - round(_PREROLL_SECONDS * source.fps), 0) if has_preroll else index)
        if source.frame_count != self._state.frame_count:  # the first seek replaces an estimate
            self._state = replace(self._state, frame_count=source.frame_count)
            self._on_state(self._state)
        preroll: list[Frame] = []
        next_seconds = -math.inf
        while (frame := source.read()) and frame.index < index:
            if frame.time >= next_seconds - TIME_TOLERANCE_SECONDS:
                preroll.append(frame)
                next_seconds = frame.time + _PREROLL_INTERVAL_SECONDS
                if source.find_frame_index(next_seconds) <= index:
                    source.skip_to(next_seconds)
        return frame, preroll

    def _is_idle(self) -> bool:
        return self._is_paused and self._requested_index is None and not self._is_stopped

    def _handle_end_of_file(self) -> None:
        with self._condition:
            self._next_index -= 1
            if self._spec.kind is SourceKind.DEMO:
                self._requested_index = 0
            else:
                self._is_paused = True
                self._set_phase(SourcePhase.ENDED)

    def _wait_until_due(self, offset_seconds: float, start_time: float | None) -> float:
        """Wait until `offset_seconds` after `start_time`, and return that. It is reset if playback lags too far."""
        now = time.monotonic()
        if start_time is None or start_time + offset_seconds < now - _MAX_LAG_SECONDS:
            return now - offset_seconds
        with self._condition:
            self._condition.wait_for(
                lambda: self._is_stopped or self._requested_index is not None, start_time + offset_seconds - now
            )
        return start_time

    def _deliver_frame(
        self, frame: Frame, source: FrameSource, phase: SourcePhase, preroll: Sequence[Frame] = ()
    ) -> None:
        capture_time = frame.time if source.live else time.monotonic()
        self._last_error = ""
        self._set_phase(phase)
        if not self._is_stopped:
            properties = self._state.label, source.live, source.mirrored
            self._on_frame(CapturedFrame(frame, capture_time, self._segment_id, *properties, tuple(preroll)))

    def _handle_error(self, error: Exception) -> None:
        if str(error) == self._last_error:
            return  # log a persistent error only once
        self._last_error = str(error)
        self._segment_id = next(_segment_ids)
        if isinstance(error, NoCameraError):
            self._set_phase(SourcePhase.NO_CAMERA, str(error))
        elif isinstance(error, BlackFrames):
            self._set_phase(SourcePhase.BLACK_FRAMES, log_and_format_error(error))
        else:
            self._set_phase(
                SourcePhase.RECONNECTING if self._spec.is_live else SourcePhase.FAILED, log_and_format_error(error)
            )

    def _set_phase(self, phase: SourcePhase, error_message: str = "") -> None:
        if (phase, error_message) != (self._state.phase, self._state.error_message):
            self._state = replace(self._state, phase=phase, error_message=error_message)
            self._on_state(self._state)


def _skip_frames(source: FrameSource, last_frame: Frame, speed: float) -> None:
    """Skip the frames that would exceed `_MAX_FAST_PLAYBACK_FPS`, but not the recording's last."""
    stride = round(speed * source.fps / _MAX_FAST_PLAYBACK_FPS)
    if stride > 1 and last_frame.index + stride < (source.frame_count or math.inf):
        source.skip_to(last_frame.time + (stride - 0.5) / source.fps)
