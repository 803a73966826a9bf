"""Keep a track's best frames, for enrollment and for rescoring."""

import numpy as np

from elfie.faces.aligned_face import AlignedFace
from elfie.faces.eyes import measure_eye_contrast
from elfie.faces.face import Portrait
from elfie.faces.portrait import extract_portrait

_MAX_FRONTAL_YAW_DEGREES = 18
_MIN_QUALITY_RATIO = 1.15  # to replace a portrait, which costs a crop


class BestPortraitBuffer:
    """The highest-quality portrait from the front and from each side. Closed eyes and blur lower the quality."""

    def __init__(self) -> None:
        self._by_side: dict[int, tuple[float, Portrait]] = {}

    @property
    def portraits(self) -> list[Portrait]:
        """In descending order of quality."""
        return [portrait for _, portrait in sorted(self._by_side.values(), key=lambda entry: -entry[0])]

    def add_detection(self, detection: AlignedFace, quality_weight: float) -> None:
        yaw = detection.face.yaw
        side = int(np.sign(yaw)) if abs(yaw) > _MAX_FRONTAL_YAW_DEGREES else 0
        score = quality_weight * measure_eye_contrast(detection.image, detection.face)
        if score > _MIN_QUALITY_RATIO * self._by_side.get(side, (0.0,))[0]:
            self._by_side[side] = score, extract_portrait(detection.image, detection.face)
