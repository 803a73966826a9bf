"""Reopening a live source whenever it fails."""

import time
from collections.abc import Callable
from dataclasses import replace

from elfie.media.base import BlackFrames, Frame, FrameSource, SourceError

RETRY_SECONDS = 1.0


class ReconnectingSource(FrameSource):
    """A live source that never ends. The constructor and `read` block until `open_source` succeeds.

    `on_status` is called with the message of each new error, and with "" when frames arrive again. Frame indices
    continue across reconnections.
    """

    def __init__(self, open_source: Callable[[], FrameSource], on_status: Callable[[str], object]) -> None:
        self._open_source, self._on_status = open_source, on_status
        self._error_message = ""
        self._index_offset = self._next_index = 0
        source = self._source = self._wait_until_open()
        self.label, self.fps, self.frame_count = source.label, source.fps, None
        self.live, self.mirrored = True, source.mirrored

    def read(self) -> Frame:
        while True:
            try:
                if frame := self._source.read():
                    self._report_status("")
                    self._next_index = self._index_offset + frame.index + 1
                    return replace(frame, index=self._next_index - 1)
                self._report_status(f"{self.label}: the stream has ended")
            except BlackFrames:
                raise
            except SourceError as error:
                self._report_status(str(error))
            self._source.close()
            time.sleep(RETRY_SECONDS)
            self._source, self._index_offset = self._wait_until_open(), self._next_index

    def seek(self, index: int) -> None:
        self._source.seek(index)

    def close(self) -> None:
        self._source.close()

    def _wait_until_open(self) -> FrameSource:
        while True:
            try:
                return self._open_source()
            except SourceError as error:
                self._report_status(str(error))
            time.sleep(RETRY_SECONDS)

    def _report_status(self, error_message: str) -> None:
        if error_message != self._error_message:
            self._error_message = error_message
            self._on_status(error_message)
