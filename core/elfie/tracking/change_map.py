"""Record which parts of the frame have changed since they were last searched for faces."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from elfie.array_types import FloatArray, Image
from elfie.faces.warping import convert_to_gray
from elfie.geometry import Box

_GRID_SIDE = 80
_MIN_CHANGE = 4.0  # gray levels
_MARGIN = 24  # pixels around a change, because only part of a face may have moved
_ACTIVITY_MEMORY_SECONDS = 4.0
_ACTIVITY_NEIGHBORHOOD = np.ones((5, 5), np.uint8)  # cells

type Region = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""


class Changes(NamedTuple):
    """Masks over the grid. A change is novel unless its neighborhood has changed recently, as shoulders or trees do."""

    is_changed: NDArray[np.bool]
    is_novel: NDArray[np.bool]


class ChangeMap:
    """A coarse grid over frames of the shape of `frame`."""

    def __init__(self, frame: Image) -> None:
        self._height, self._width = frame.shape[:2]
        self._cell_size = max(self._height, self._width) / _GRID_SIDE
        self._size = max(1, round(self._width / self._cell_size)), max(1, round(self._height / self._cell_size))
        self._cells = self._extract_cells(frame)
        self._reference_cells = self._cells.copy()
        self._activity_times = np.full(self._cells.shape, -np.inf)

    def find_changes(self, frame: Image, time: float, tracked_boxes: Sequence[Box]) -> Changes:
        """Compare `frame` with the cells as they were last searched. Changes inside `tracked_boxes` are ignored."""
        self._cells = self._extract_cells(frame)
        change = cv2.blur(cv2.absdiff(self._cells, self._reference_cells), (2, 2))
        samples = np.sort(change[::3, ::3], None)
        is_changed = change > _MIN_CHANGE + 2 * min(float(samples[len(samples) // 2]), _MIN_CHANGE)
        for box in tracked_boxes:
            # The hair and the neck move with the face.
            x, y = box.center
            left, top, right, bottom = (
                max(0, round(edge / self._cell_size))
                for edge in (x - 0.7 * box.height, y - 0.8 * box.height, x + 0.7 * box.height, y + 0.8 * box.height)
            )
            is_changed[top:bottom, left:right] = False
            # Background that the head uncovers later must not count as a novel change.
            self._activity_times[top:bottom, left:right] = time
        is_novel = is_changed & (self._activity_times < time - _ACTIVITY_MEMORY_SECONDS)
        return Changes(is_changed, is_novel)

    def mark_searched(self, mask: NDArray[np.bool], time: float) -> Region | None:
        """Make the last frame the reference within `mask`, and return the region to search, if `mask` is not empty."""
        column, row, column_count, row_count = cv2.boundingRect(mask.view(np.uint8))
        if not column_count:
            return None
        self._reference_cells[mask] = self._cells[mask]
        self._activity_times[cv2.dilate(mask.view(np.uint8), _ACTIVITY_NEIGHBORHOOD).view(bool)] = time
        cell_size = self._cell_size
        margin = _MARGIN + 0.15 * cell_size * max(column_count, row_count)
        return (
            max(0, round(column * cell_size - margin)),
            max(0, round(row * cell_size - margin)),
            min(self._width, round((column + column_count) * cell_size + margin)),
            min(self._height, round((row + row_count) * cell_size + margin)),
        )

    def forget_activity(self) -> None:
        """Make every further change novel."""
        self._activity_times[:] = -np.inf

    def _extract_cells(self, frame: Image) -> FloatArray:
        samples = cv2.resize(frame, (2 * self._size[0], 2 * self._size[1]))
        return cv2.resize(convert_to_gray(samples), self._size).astype(np.float32)
