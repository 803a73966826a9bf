"""Hiding faces in a video. Whatever may be a face is hidden, unless the recognizer names it."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from elfie.array_types import FloatArray, Image
from elfie.faces.detector import (
    MAX_PROPOSAL_COUNT,
    Detector,
    propose_at_scale,
    propose_rolled_faces,
)
from elfie.faces.face import get_bounding_box
from elfie.geometry import Box
from elfie.options import BlurMode
from elfie.pipeline.results import Result


@dataclass(frozen=True)
class BlurConfig:
    look_ahead_seconds: float = 0.5
    """A face is hidden from this long before its first detection."""
    max_look_ahead_frame_count: int = 30
    """Bounds the frames held in memory."""
    hold_seconds: float = 1.0
    """A face stays hidden for this long after its last detection."""
    growth_rate: float = 0.8
    """In face heights per second. The hidden area grows with the time since the face was detected."""
    name_confirmation_seconds: float = 0.2
    """A face is shown only if it keeps its name for this long, since a name may outlast a change of face."""
    min_match_overlap: float = 0.45
    """The intersection over union at which a box continues one in the adjacent frame."""
    max_duplicate_distance: float = 0.3
    """In face heights. A detection this near the center of a face is that face, at whatever size."""
    margins: tuple[float, float] = (1.45, 1.7)
    """The width and height of the hidden ellipse, in face heights."""
    pixel_count_range: tuple[int, int] = (640 * 480, 1920 * 1080)
    """A frame is resized into this range for detection, and is enlarged at most three times."""
    coarse_pixel_count: int = 256 * 192
    """A second pass at this size finds faces that are very large or rolled."""


def detect_face_boxes(detector: Detector, image: Image, config: BlurConfig) -> list[Box]:
    """Return a box for every face candidate in the whole of `image`. None is verified, since a miss is a leak."""
    pixel_count = image.shape[0] * image.shape[1]
    scale = min(math.sqrt(np.clip(pixel_count, *config.pixel_count_range) / pixel_count), 3.0)
    coarse_scale = min(math.sqrt(config.coarse_pixel_count / pixel_count), 1.0)
    affines: list[FloatArray] = []
    remainder = image
    while True:
        affines += (proposals := propose_at_scale(detector, remainder, scale))
        if len(proposals) < MAX_PROPOSAL_COUNT:
            break
        # The detector's limit was reached, so search again without the faces found so far.
        previous, remainder = remainder, remainder.copy()
        for affine in proposals:
            cv2.rectangle(remainder, [round(value) for value in get_bounding_box(affine, 0)], 0, cv2.FILLED)
        if np.array_equal(previous, remainder):
            break
    boxes = [get_bounding_box(affine, 0) for affine in affines + propose_at_scale(detector, image, coarse_scale)]
    # An upright face also responds in the other orientations, with a box of erratic size.
    rolled_boxes = [get_bounding_box(affine, 0) for affine in propose_rolled_faces(detector, image, coarse_scale)]
    return boxes + _exclude_duplicates(rolled_boxes, boxes, config)


def _exclude_duplicates(boxes: Sequence[Box], originals: Sequence[Box], config: BlurConfig) -> list[Box]:
    max_distance = config.max_duplicate_distance
    return [
        box
        for box in boxes
        if all(math.dist(box.center, original.center) > max_distance * original.height for original in originals)
    ]


@dataclass(eq=False)
class _Observation:
    """The faces in one frame. Those in `entering` and `leaving` are absent from the previous and the next frame."""

    result: Result
    boxes: list[Box]
    entering: list[Box]
    leaving: list[Box] = field(default_factory=list)


class FaceBlurrer:
    """Delays the frames by the look-ahead. Pass every frame to `add_frame`, and call `flush_frames` at the end."""

    def __init__(self, mode: BlurMode, config: BlurConfig) -> None:
        self._mode, self._config = mode, config
        self._past: deque[_Observation] = deque()
        self._pending: deque[tuple[Image, _Observation]] = deque()
        self._last: _Observation | None = None

    def add_frame(self, image: Image, result: Result, detected_boxes: Sequence[Box]) -> list[tuple[Image, Result]]:
        """Add a frame, with its boxes from `detect_face_boxes`. Return the frames that are now complete."""
        config, last = self._config, self._last
        named_boxes = [face.box for face in result.faces if face.name]
        boxes = [face.box for face in result.faces] + _exclude_duplicates(detected_boxes, named_boxes, config)
        self._last = _Observation(result, boxes, self._exclude_matches(boxes, last.boxes if last else []))
        if last:
            last.leaving = self._exclude_matches(last.boxes, boxes)
        self._pending.append((image, self._last))
        completed = []
        while len(self._pending) > 1 and (
            len(self._pending) > config.max_look_ahead_frame_count
            or result.time - self._pending[0][1].result.time > config.look_ahead_seconds
        ):
            completed.append(self._complete_frame())
        return completed

    def flush_frames(self) -> list[tuple[Image, Result]]:
        return [self._complete_frame() for _ in range(len(self._pending))]

    def _complete_frame(self) -> tuple[Image, Result]:
        config, (image, current) = self._config, self._pending.popleft()
        now, future = current.result.time, [observation for _, observation in self._pending]
        # The adjacent frame always counts, however low the frame rate is.
        while len(self._past) > 1 and now - self._past[0].result.time > config.hold_seconds:
            self._past.popleft()
        undetected = [(box, now - past.result.time) for past in self._past for box in past.leaving]
        undetected += [(box, later.result.time - now) for later in future for box in later.entering]
        self._past.append(current)

        shown_boxes = self._list_shown_boxes(current.result, future)
        mask = np.zeros(image.shape[:2], np.uint8)
        for box, elapsed_seconds in undetected:
            if _exclude_duplicates([box], shown_boxes, config):
                self._draw_ellipse(mask, box, config.growth_rate * min(elapsed_seconds, config.hold_seconds))
        for box in shown_boxes:
            cv2.ellipse(mask, (box.center, (box.width, box.height), 0), 0, cv2.FILLED)
        hidden_boxes = [box for box in current.boxes if box not in shown_boxes]
        for box in hidden_boxes:
            self._draw_ellipse(mask, box, 0)
        max_height = max((box.height for box in [*hidden_boxes, *(box for box, _ in undetected)]), default=0)
        return _fill_mask(image, mask, max_height), current.result

    def _list_shown_boxes(self, result: Result, future: Sequence[_Observation]) -> list[Box]:
        if self._mode is BlurMode.ALL:
            return []
        names = {(face.track, face.name) for face in result.faces if face.name}
        for later in future:
            if later is future[0] or later.result.time - result.time <= self._config.name_confirmation_seconds:
                names &= {(face.track, face.name) for face in later.result.faces}
        return [face.box for face in result.faces if (face.track, face.name) in names]

    def _exclude_matches(self, boxes: Sequence[Box], others: Sequence[Box]) -> list[Box]:
        min_overlap = self._config.min_match_overlap
        return [
            box for box in boxes if all(_compute_intersection_over_union(box, other) < min_overlap for other in others)
        ]

    def _draw_ellipse(self, mask: Image, box: Box, growth: float) -> None:
        axes = [(margin + growth) * box.height for margin in self._config.margins]
        cv2.ellipse(mask, (box.center, axes, 0), 255, cv2.FILLED)


def _compute_intersection_over_union(first: Box, second: Box) -> float:
    areas = first.width * first.height, second.width * second.height
    intersection = first.compute_intersection_over_min(second) * min(areas)
    return intersection / (sum(areas) - intersection)


def _fill_mask(image: Image, mask: Image, face_height: float) -> Image:
    """Return `image` with the pixels in `mask` interpolated from the means of cells at least `face_height` wide.

    A face then contributes about one color, which unlike a Gaussian blur cannot be deconvolved.
    """
    if not face_height:
        return image
    height, width = mask.shape
    grid_size = max(int(width / face_height), 1), max(int(height / face_height), 1)
    cells = cv2.resize(image, grid_size, interpolation=cv2.INTER_AREA)
    result = image.copy()
    cv2.copyTo(cv2.resize(cells, (width, height), interpolation=cv2.INTER_CUBIC), mask, result)
    return result
