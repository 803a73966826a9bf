"""A directory of frames, or one photo, as a seekable source."""

from collections.abc import Sequence
from pathlib import Path

from elfie.media.base import DEFAULT_FPS, Frame, FrameSource, SourceError
from elfie.media.photos import read_photo


class ImageSequence(FrameSource):
    """Image files read as consecutive frames. `read` may be called again after it fails on a damaged file."""

    live = False
    mirrored = False
    fps = DEFAULT_FPS

    def __init__(self, label: str, files: Sequence[Path]) -> None:
        if not files:
            raise SourceError(f"{label}: there are no pictures in this folder")
        self.label = label
        self.frame_count = len(files)
        self._files = files
        self._index = 0

    def read(self) -> Frame | None:
        index = self._index
        if index >= len(self._files):
            return None
        self._index += 1
        return Frame(read_photo(self._files[index]), index / self.fps, index)

    def seek(self, index: int) -> None:
        self._index = max(index, 0)

    def close(self) -> None:
        """Each file is closed as soon as it is read."""
