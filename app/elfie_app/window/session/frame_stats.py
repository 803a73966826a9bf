"""Frame rate, latency and recognition time over the most recent frames."""

import time
from collections import deque
from statistics import fmean

from elfie_app.window.session.capture_thread import CapturedFrame

_WINDOW_FRAME_COUNT = 45
_FPS_WINDOW_SECONDS = 1.5


class FrameStats:
    def __init__(self) -> None:
        self._paint_times: deque[float] = deque(maxlen=_WINDOW_FRAME_COUNT)
        self._latencies: deque[float] = deque(maxlen=_WINDOW_FRAME_COUNT)
        self._recognition_times: deque[float] = deque(maxlen=_WINDOW_FRAME_COUNT)

    def record_paint(self, captured_frame: CapturedFrame) -> None:
        now = time.monotonic()
        self._paint_times.append(now)
        self._latencies.append(now - captured_frame.capture_time)

    def record_recognition(self, elapsed_seconds: float) -> None:
        self._recognition_times.append(elapsed_seconds)

    @property
    def fps(self) -> float:
        start_time = time.monotonic() - _FPS_WINDOW_SECONDS
        recent = [paint_time for paint_time in self._paint_times if paint_time > start_time]
        return (len(recent) - 1) / max(recent[-1] - recent[0], 1e-3) if recent else 0.0

    @property
    def latency_seconds(self) -> float:
        """The mean time from capture to paint."""
        return fmean(self._latencies or [0.0])

    @property
    def recognition_seconds(self) -> float:
        """The mean recognition time per frame."""
        return fmean(self._recognition_times or [0.0])
