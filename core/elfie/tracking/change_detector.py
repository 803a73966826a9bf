"""A cheap test of whether a face's pixels have changed, other than by its predicted motion."""

import cv2

from elfie.array_types import Image
from elfie.faces.face import Face

_THUMBNAIL_SIDE = 16
_SPAN = 0.8  # face heights


class FrameChangeDetector:
    """Compares later frames with a square around `face` in `frame`, so that the filter can skip unchanged frames."""

    def __init__(self, frame: Image, face: Face) -> None:
        self._side = max(min(round(_SPAN * face.size), *frame.shape[:2]), 1)
        self._thumbnail = self._extract_thumbnail(frame, face.center)
        self._centered_norm = _THUMBNAIL_SIDE * cv2.norm(cv2.meanStdDev(self._thumbnail)[1])

    def is_unchanged(self, frame: Image, center: complex, max_change: float) -> bool:
        """Return whether the RMS difference around `center` is below `max_change` standard deviations."""
        return cv2.norm(self._extract_thumbnail(frame, center), self._thumbnail) < max_change * self._centered_norm

    def _extract_thumbnail(self, frame: Image, center: complex) -> Image:
        side, (height, width) = self._side, frame.shape[:2]
        left = min(max(round(center.real - side / 2), 0), width - side)
        top = min(max(round(center.imag - side / 2), 0), height - side)
        samples = cv2.resize(frame[top : top + side, left : left + side], (2 * _THUMBNAIL_SIDE, 2 * _THUMBNAIL_SIDE))
        return cv2.resize(samples, (_THUMBNAIL_SIDE, _THUMBNAIL_SIDE))
