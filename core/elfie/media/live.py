"""The base class of cameras and streams, which detects black and frozen video."""

import math
import time
import zlib
from abc import abstractmethod

from elfie.array_types import Image
from elfie.media.base import BlackFrames, Frame, FrameSource, SourceError

READ_TIMEOUT_SECONDS = 5.0
BLACK_TIMEOUT_SECONDS = 2.0

_MAX_BLACK_LEVEL = 20


class LiveSource(FrameSource):
    """`read` raises `SourceError` once the image has been identical for `freeze_timeout_seconds`."""

    live = True
    frame_count = None

    def __init__(self, label: str, fps: float, freeze_timeout_seconds: float) -> None:
        self.label = label
        self.fps = fps
        self._freeze_timeout_seconds = freeze_timeout_seconds
        self._index = 0
        self._checksum = 0
        self._min_time = -math.inf
        self._last_change_time = self._last_nonblack_time = 0.0

    @abstractmethod
    def _read_image(self) -> Image:
        """Block until the next BGR image. Raise `SourceError` on disconnection or timeout."""

    def _discard_image(self) -> None:
        """Drop the next image, at the least cost."""
        self._read_image()

    def skip_to(self, seconds: float) -> None:
        self._min_time = seconds

    def read(self) -> Frame:
        # The image that follows the last discarded one arrives a frame interval later.
        while time.monotonic() + 1 / self.fps < self._min_time:
            self._discard_image()
        image = self._read_image()
        now = time.monotonic()
        if self._index == 0:
            self._last_change_time = self._last_nonblack_time = now
        self._index += 1
        self._check_image(image, now)
        return Frame(image, now, self._index - 1)

    def _check_image(self, image: Image, now: float) -> None:
        rows = image[::16].copy()
        if rows.max() <= _MAX_BLACK_LEVEL:
            self._last_change_time = now
            if now - self._last_nonblack_time > BLACK_TIMEOUT_SECONDS:
                raise BlackFrames(f"{self.label}: the picture is all black; is the lens covered?")
            return
        self._last_nonblack_time = now
        # Sensor noise never repeats, so an equal checksum means a duplicated frame.
        checksum = zlib.crc32(rows.data)
        if checksum != self._checksum:
            self._checksum, self._last_change_time = checksum, now
        elif now - self._last_change_time > self._freeze_timeout_seconds:
            raise SourceError(f"{self.label}: the picture has frozen")

    def seek(self, index: int) -> None:
        raise SourceError(f"{self.label}: a live source cannot seek")
