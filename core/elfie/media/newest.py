"""Reading a live source on a background thread, so that a slow consumer skips frames and never lags."""

import threading

from elfie.latest_value import LatestValue
from elfie.media.base import BlackFrames, Frame, FrameSource

_CLOSE_TIMEOUT_SECONDS = 0.5


class NewestFrame(FrameSource):
    """Takes ownership of a live source. `read` returns its newest frame, once, or raises what the source raised."""

    def __init__(self, source: FrameSource) -> None:
        self.label, self.fps, self.frame_count = source.label, source.fps, source.frame_count
        self.live, self.mirrored = source.live, source.mirrored
        self._source = source
        self._latest: LatestValue[Frame | BlackFrames] = LatestValue()
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._run_capture_loop, name="elfie-capture", daemon=True)
        self._thread.start()

    def _run_capture_loop(self) -> None:
        try:
            # Closed on this thread, since a capture must not be released during a read.
            with self._source:
                while not self._latest.is_closed and (item := self._read_source()):
                    self._latest.put(item)
        except Exception as error:
            self._error = error
        self._latest.close()

    def _read_source(self) -> Frame | BlackFrames | None:
        try:
            return self._source.read()
        except BlackFrames as error:
            return error

    def read(self) -> Frame | None:
        item = self._latest.take()
        if isinstance(item, BlackFrames):
            raise item
        if item is None and self._error:
            raise self._error
        return item

    def seek(self, index: int) -> None:
        self._source.seek(index)

    def close(self) -> None:
        """Stop reading, without waiting for a stalled source: the thread closes it when its read times out."""
        self._latest.close()
        self._thread.join(_CLOSE_TIMEOUT_SECONDS)
