"""Schedule the search for new faces: only in changed regions, and within a pixel budget."""

import math
from collections.abc import Sequence

from elfie.array_types import FloatArray, Image
from elfie.faces.detector import Detector, propose_at_scale, propose_rolled_faces
from elfie.geometry import Box, compose_affine, make_translation
from elfie.tracking.change_map import ChangeMap, Region

_LOW_PIXEL_BUDGET = 320 * 240
_ROLLED_PIXEL_BUDGET = 192 * 160  # for each of three orientations
_HIGH_PIXEL_BUDGET = 640 * 480
_DOWNSCALED_FRAME_PIXELS = 1.6 * _HIGH_PIXEL_BUDGET
_IDLE_INTERVAL_SECONDS = 0.09  # while no face is tracked
_TRACKING_INTERVAL_SECONDS = 0.23
_ALL_CHANGES_INTERVAL_SECONDS = 1.5  # while a face is tracked; in between, only novel changes are searched
_IDLE_SWEEP_INTERVAL_SECONDS = 1.0
_TRACKING_SWEEP_INTERVAL_SECONDS = 4.0
_QUIET_SWEEP_FACTOR = 3  # of those intervals, unless the changes since the last sweep could be a face
_MIN_FACE_CELL_COUNT = 16


class DetectionScheduler:
    """Besides the changed regions, a periodic sweep searches the whole frame in all four orientations."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._change_map: ChangeMap | None = None
        self._search_time = self._all_changes_time = self._sweep_time = -math.inf
        self._is_requested = self._has_novel_change = False

    def request_search(self, *, is_full_frame: bool) -> None:
        """Make the next call of `propose_regions` search all changes, whatever the interval."""
        self._search_time, self._is_requested = -math.inf, True
        if is_full_frame:
            self._sweep_time = -math.inf

    def report_new_face(self) -> None:
        """Reset the activity map, so that recurring changes are searched while new faces arrive."""
        if self._change_map:
            self._change_map.forget_activity()

    def propose_regions(self, frame: Image, time: float, tracked_boxes: Sequence[Box]) -> list[FloatArray]:
        """Return approximate affines of face candidates. Changes inside `tracked_boxes` are ignored."""
        if time - self._search_time < (_TRACKING_INTERVAL_SECONDS if tracked_boxes else _IDLE_INTERVAL_SECONDS):
            return []
        self._change_map = self._change_map or ChangeMap(frame)
        is_changed, is_novel = self._change_map.find_changes(frame, time, tracked_boxes)
        has_large_change = int((is_novel if tracked_boxes else is_changed).sum()) >= _MIN_FACE_CELL_COUNT
        self._has_novel_change |= has_large_change
        sweep_interval = _TRACKING_SWEEP_INTERVAL_SECONDS if tracked_boxes else _IDLE_SWEEP_INTERVAL_SECONDS
        sweep_interval *= 1 if self._has_novel_change else _QUIET_SWEEP_FACTOR
        should_sweep = time - self._sweep_time >= sweep_interval
        is_due = should_sweep or not tracked_boxes or time - self._all_changes_time >= _ALL_CHANGES_INTERVAL_SECONDS
        mask = is_changed if is_due or self._is_requested else is_novel & has_large_change
        region = self._change_map.mark_searched(mask, time)
        self._search_time, self._is_requested = time, False
        self._all_changes_time = time if is_due else self._all_changes_time
        if should_sweep:
            self._sweep_time, self._has_novel_change = time, False
            return self._sweep_frame(frame, region)
        has_high_budget = is_due and (self._has_novel_change or not tracked_boxes)
        pixel_budget = _HIGH_PIXEL_BUDGET if has_high_budget else _LOW_PIXEL_BUDGET
        return self._search_region(frame, region, pixel_budget) if region else []

    def _sweep_frame(self, frame: Image, changed_region: Region | None) -> list[FloatArray]:
        (height, width), proposals = frame.shape[:2], []
        # A large frame is downscaled for the sweep, which would miss a small face that has just entered.
        if changed_region and height * width > _DOWNSCALED_FRAME_PIXELS:
            proposals += self._search_region(frame, changed_region, _HIGH_PIXEL_BUDGET)
        proposals += self._search_region(frame, (0, 0, width, height), _HIGH_PIXEL_BUDGET)
        rolled_scale = min(1, (_ROLLED_PIXEL_BUDGET / (height * width)) ** 0.5)
        return proposals + propose_rolled_faces(self._detector, frame, rolled_scale)

    def _search_region(self, frame: Image, region: Region, pixel_budget: int) -> list[FloatArray]:
        left, top, right, bottom = region
        max_scale = min(max((_LOW_PIXEL_BUDGET / (frame.shape[0] * frame.shape[1])) ** 0.5, 1), 2)
        scale = min(max_scale, (pixel_budget / ((right - left) * (bottom - top))) ** 0.5)
        proposals = propose_at_scale(self._detector, frame[top:bottom, left:right], scale)
        return [compose_affine(make_translation(left, top), affine) for affine in proposals]
