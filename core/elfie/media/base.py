"""The frame source interface and its exceptions."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, Self

from elfie.array_types import Image
from elfie.errors import ElfieError

DEFAULT_FPS = 30.0
"""The frame rate of a source that declares none, such as a directory of frames."""
TIME_TOLERANCE_SECONDS = 1e-4
"""A frame that precedes a requested time by less than this counts as being at that time."""


def validate_fps(fps: float) -> float:
    """Return `fps`, or `DEFAULT_FPS` if it is missing or is a clock rate, as in some streams."""
    return fps if 0 < fps < 1000 else DEFAULT_FPS


class SourceError(ElfieError):
    """A source cannot be opened, or has stopped delivering frames."""


class BlackFrames(SourceError):
    """A live source delivers only black frames. It remains open, and `read` may be called again."""


@dataclass(frozen=True, eq=False)
class Frame:
    """One decoded image. `time` is in seconds: media time for a file, `time.monotonic()` for a live source."""

    image: Image
    time: float
    index: int


class FrameSource(Protocol):
    """Frames from a file, a camera or a stream. Not thread-safe.

    `label` contains no credentials, so it may be displayed and logged. `mirrored` is true if the image should be
    flipped for display; the frames themselves never are. A subclass inherits iteration and the context manager.
    """

    label: str
    live: bool
    mirrored: bool
    fps: float
    frame_count: int | None

    def read(self) -> Frame | None:
        """Block until the next frame. Return None at the end of a file; raise `SourceError` if the source fails."""

    def seek(self, index: int) -> None:
        """Make frame `index` the next one that `read` returns. Live sources raise `SourceError`."""

    def find_frame_index(self, seconds: float) -> int:
        """Return the index of a recording's first frame at or after `seconds`."""
        return max(math.ceil((seconds - TIME_TOLERANCE_SECONDS) * self.fps), 0)

    def skip_to(self, seconds: float) -> None:
        """Skip the frames before the time `seconds`, which must be later than the last frame read."""
        self.seek(self.find_frame_index(seconds))

    def close(self) -> None: ...

    def __iter__(self) -> Iterator[Frame]:
        return iter(self.read, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
