"""Color-based tracking of a head whose face has turned away."""

import numpy as np

from elfie.array_types import FloatArray, Image, IntArray
from elfie.faces.face import Face
from elfie.faces.pose import fit_face_to_landmarks, get_mean_landmarks
from elfie.faces.warping import CropSpec
from elfie.geometry import transform_points

_CROP = CropSpec(32, 32, 2.6)
_X, _Y = transform_points(_CROP.to_face, np.mgrid[:32, :32][::-1].reshape(2, -1).T).T
_HEAD_MASK = np.hypot(_X / 0.5, _Y / 0.6) < 1
_BACKGROUND_MASK = np.hypot(_X / 0.9, _Y / 1.0) > 1
_LEVEL_COUNT = 8  # per channel
_HISTOGRAM_DECAY_SECONDS = 0.5  # the colors change from skin to hair as the head turns
_MIN_FOREGROUND_PROBABILITY = 0.55  # mean over the head's pixels


class MeanShiftTracker:
    """Mean shift toward the colors that distinguish the head from its background.

    The background alone has no such colors, so the target is lost as soon as the head leaves.
    """

    def __init__(self, frame: Image, face: Face, size: float) -> None:
        center = face.affine[:, 2] + size * np.array([0.4 * np.sin(np.radians(face.yaw)), -0.15])
        self._affine = np.column_stack([size * np.eye(2), center])
        self._histograms = _compute_histograms(self._quantize_colors(frame))

    def locate_head(self, frame: Image, elapsed_seconds: float) -> Face | None:
        """Return a nominal face at the center of the head, or None if the head is not found in `frame`."""
        foreground, background = self._histograms
        probabilities = foreground / (foreground + background + 2e-3)
        for _ in range(3):
            bins = self._quantize_colors(frame)
            weights = probabilities[bins][_HEAD_MASK]
            total_weight = weights.sum() + 1e-9
            self._affine[:, 2] = transform_points(
                self._affine, np.array([weights @ _X[_HEAD_MASK], weights @ _Y[_HEAD_MASK]]) / total_weight
            )
        self._histograms += (1 - np.exp(-elapsed_seconds / _HISTOGRAM_DECAY_SECONDS)) * (
            _compute_histograms(bins) - self._histograms
        )
        return (
            fit_face_to_landmarks(transform_points(self._affine, get_mean_landmarks(0)))
            if weights.mean() >= _MIN_FOREGROUND_PROBABILITY
            else None
        )

    def _quantize_colors(self, frame: Image) -> IntArray:
        blue, green, red = (
            (_CROP.extract_crop(frame, self._affine).reshape(-1, 3) // (256 // _LEVEL_COUNT)).astype(int).T
        )
        bins: IntArray = (blue * _LEVEL_COUNT + green) * _LEVEL_COUNT + red
        return bins


def _compute_histograms(bins: IntArray) -> FloatArray:
    """Return the normalized histograms (2, bins) of the head and of the background."""
    return np.array(
        [np.bincount(bins[mask], minlength=_LEVEL_COUNT**3) / mask.sum() for mask in (_HEAD_MASK, _BACKGROUND_MASK)]
    )
