"""The GUI thread's interface to the current source: its state, its latest frame and playback control."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from elfie.history.records import SightingRecord, SightingSource
from elfie.latest_value import LatestValue
from elfie_app.window.session.capture_thread import CapturedFrame, CaptureThread, SourcePhase, SourceState
from elfie_app.window.session.source_spec import ReopenableSpec, SourceKind
from elfie_app.window.session.workers import CoalescedSignal, MainThreadDispatcher

STALL_TIMEOUT_SECONDS = 2.0
_WATCHDOG_INTERVAL_MILLISECONDS = 500
_HIDDEN_INTERVAL_SECONDS = 0.15


class SourceController(QObject):
    """Keeps only the latest frame, so that a slow GUI thread skips frames instead of lagging.

    `consumer` is called with every frame on the capture thread, and must not block.
    """

    changed = pyqtSignal()
    frame_available = pyqtSignal()

    def __init__(self, consumer: Callable[[CapturedFrame], object]) -> None:
        super().__init__()
        self.state = SourceState(SourceKind.CAMERA, "Camera")
        self.spec: ReopenableSpec | None = None
        self.speed = 1.0
        self._consumer = consumer
        self._min_interval_seconds = 0.0
        self._capture_thread: CaptureThread | None = None
        self._frames = LatestValue[CapturedFrame]()
        self._dispatcher = MainThreadDispatcher()
        self._state_before_stall: SourceState | None = None
        self._watchdog = QTimer(self)
        self._watchdog.timeout.connect(self._detect_stall)

    @property
    def latest_frame(self) -> CapturedFrame | None:
        return self._frames.value

    @property
    def recording_path(self) -> Path | None:
        """The path of the open recording, if it can be read a second time, as a pipe cannot."""
        path = self.spec.path if self.spec and self.state.has_frames else None
        return path if path and (path.is_file() or path.is_dir()) else None

    def open(self, spec: ReopenableSpec) -> None:
        self.close()
        self.spec, self.speed = spec, 1.0
        # Each capture thread has its own buffer and dispatcher, so late callbacks from the previous one have no effect.
        frames = self._frames
        dispatcher = self._dispatcher = MainThreadDispatcher()
        frame_signal = CoalescedSignal(dispatcher, self._on_frame_available)

        def on_frame(captured_frame: CapturedFrame) -> None:
            if not dispatcher.is_closed:
                frames.put(captured_frame)
                frame_signal.emit()
                self._consumer(captured_frame)

        def on_state(state: SourceState) -> None:
            dispatcher.post(partial(self._set_state, state))

        self._set_state(SourceState(spec.kind, spec.label))
        self._capture_thread = CaptureThread(spec, on_frame, on_state, previous=self._capture_thread)
        self._capture_thread.set_min_interval(self._min_interval_seconds)
        if spec.is_live:
            self._watchdog.start(_WATCHDOG_INTERVAL_MILLISECONDS)

    def close(self) -> None:
        self._dispatcher.close()
        self._watchdog.stop()
        if self._capture_thread:
            self._capture_thread.stop()
        self._frames = LatestValue()

    def toggle_pause(self) -> None:
        if self._capture_thread and self.state.is_seekable:
            self._capture_thread.set_paused(self.state.phase is SourcePhase.PLAYING)

    def step_frames(self, frame_offset: int) -> None:
        if self._capture_thread and self.state.is_seekable:
            self._capture_thread.step_frames(frame_offset)

    def seek(self, frame_index: int, *, is_scrubbing: bool = False) -> None:
        if self._capture_thread and self.state.is_seekable:
            self._capture_thread.seek(frame_index, is_scrubbing=is_scrubbing)

    def seek_time(self, seconds: float) -> None:
        if self._capture_thread and self.state.is_seekable:
            self._capture_thread.seek_time(seconds)

    def seek_sighting(self, record: SightingRecord) -> None:
        """Seek to the start of `record`, if it is from the open recording."""
        if self.spec and self.state.is_seekable:
            path = self.spec.path
            source = SightingSource.from_path(path) if path else SightingSource.from_label(self.spec.label)
            if record.source.key == source.key:
                self.seek_time(record.start)

    def set_speed(self, speed: float) -> None:
        if self._capture_thread and self.state.is_seekable:
            self.speed = speed
            self._capture_thread.set_speed(speed)
            self.changed.emit()

    def set_displayed(self, is_displayed: bool) -> None:
        """While the video is not displayed, a live source is read at about 6 fps, which is enough for recognition."""
        self._min_interval_seconds = 0.0 if is_displayed else _HIDDEN_INTERVAL_SECONDS
        if self._capture_thread:
            self._capture_thread.set_min_interval(self._min_interval_seconds)

    def _on_frame_available(self) -> None:
        if self._state_before_stall:
            self._set_state(self._state_before_stall)
        self.frame_available.emit()

    def _set_state(self, state: SourceState) -> None:
        self._state_before_stall = None
        self.state = state
        self.changed.emit()

    def _detect_stall(self) -> None:
        """Report a source whose `read` blocks, so that names are not left on a stale frame until it fails."""
        state, frame = self.state, self.latest_frame
        if (
            state.phase is SourcePhase.PLAYING
            and frame
            and time.monotonic() - frame.capture_time > STALL_TIMEOUT_SECONDS
        ):
            message = f"{state.label} has stopped sending pictures."
            self._set_state(replace(state, phase=SourcePhase.RECONNECTING, error_message=message))
            self._state_before_stall = state
