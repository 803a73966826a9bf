"""Estimate yaw and an affine transform from five landmarks, by matching the mean landmarks of each view."""

from functools import lru_cache

import numpy as np

from elfie.array_types import FloatArray
from elfie.faces.face import Face
from elfie.geometry import convert_to_complex, make_similarity

MIRRORED_LANDMARK_ORDER = [1, 0, 2, 4, 3]
"""The permutation of the landmarks when an image is flipped horizontally."""

# Median positions of YuNet's landmarks on the QMUL sweeps, in face coordinates. A rigid 3-D model fits them less
# well, because an occluded eye is reported beside the visible one.
_YAWS = (0, 30, 60, 90)
_X = (
    (-0.179, -0.162, -0.108, -0.068),
    (0.179, 0.155, 0.100, 0.055),
    (0.0, -0.066, -0.106, -0.122),
    (-0.151, -0.126, -0.079, -0.041),
    (0.151, 0.137, 0.088, 0.054),
)
_HALF_HEIGHT = (0.19, 0.187, 0.183, 0.176)
_NOSE_Y = (0.022, 0.015, 0.002, -0.005)
_LANDMARK_SIGMA = 0.012  # of one person's landmarks about the median, in face heights


@lru_cache(maxsize=256)
def get_mean_landmarks(yaw: float) -> FloatArray:
    """Return the typical landmarks (5×2) at `yaw` degrees, in face coordinates. The array must not be modified."""
    half_height, nose_y = (np.interp(abs(yaw), _YAWS, row) for row in (_HALF_HEIGHT, _NOSE_Y))
    x = [np.interp(abs(yaw), _YAWS, row) for row in _X]
    points = np.array([x, [-half_height, -half_height, nose_y, half_height, half_height]]).T
    return points if yaw >= 0 else points[MIRRORED_LANDMARK_ORDER] * (-1, 1)


_YAW_GRID = np.arange(-90.0, 91, 5)
_MEAN_LANDMARKS = convert_to_complex(np.array([get_mean_landmarks(yaw) for yaw in _YAW_GRID]))
_CENTERS = _MEAN_LANDMARKS.mean(1)
_NORMS = np.linalg.norm(_MEAN_LANDMARKS - _CENTERS[:, None], axis=1)
_SHAPES = ((_MEAN_LANDMARKS - _CENTERS[:, None]) / _NORMS[:, None]).conj()


def fit_face_to_landmarks(landmarks: FloatArray, confidence: float = 1.0) -> Face:
    """Return the face with `landmarks` (5×2): the mean over all yaws, weighted by the likelihood of each fit.

    Five points hardly constrain pitch, so it is 0 until `Aligner.estimate_attributes` estimates it from the image.
    """
    points = convert_to_complex(landmarks)
    center = points.sum() / 5
    points = points - center
    projections = _SHAPES @ points
    residuals = (1 - abs(projections) ** 2 / (np.vdot(points, points).real + 1e-9)) * _NORMS**2
    weights = np.exp((residuals.min() - residuals) / (2 * _LANDMARK_SIGMA**2))
    weights /= weights.sum()
    factor = weights @ (projections / _NORMS) + 1e-6
    affine = make_similarity(factor, center - factor * (weights @ _CENTERS))
    return Face(affine, landmarks, float(weights @ _YAW_GRID), 0.0, confidence)
