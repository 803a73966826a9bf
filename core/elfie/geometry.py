"""Boxes, 2×3 affine transforms and vectors. Listing a gallery imports this module, so it must not import OpenCV."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from elfie.array_types import FloatArray


class Box(NamedTuple):
    """An axis-aligned rectangle, in pixels."""

    x: float
    y: float
    width: float
    height: float

    @property
    def center(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    def compute_intersection_over_min(self, other: Box) -> float:
        """Return the area of the intersection as a fraction of the smaller box's area."""
        width = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        height = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        if width <= 0 or height <= 0:
            return 0.0
        return width * height / min(self.width * self.height, other.width * other.height)


def make_translation(x: float, y: float) -> FloatArray:
    return np.array([[1.0, 0.0, x], [0.0, 1.0, y]])


def make_resize_transform(scale_x: float, scale_y: float) -> FloatArray:
    """Return the transform from the pixel centers of an image to those of a copy resized by these factors."""
    return np.array([[scale_x, 0.0, (scale_x - 1) / 2], [0.0, scale_y, (scale_y - 1) / 2]])


def make_similarity(factor: complex, origin: complex) -> FloatArray:
    """Return the transform z → `factor` · z + `origin`, with points written as complex numbers."""
    return np.array([[factor.real, -factor.imag, origin.real], [factor.imag, factor.real, origin.imag]])


def compose_affine(outer: FloatArray, inner: FloatArray) -> FloatArray:
    """Return the transform that applies `inner`, then `outer`."""
    # Python floats are faster than NumPy's calls at this size.
    (a, b, x), (c, d, y) = inner.tolist()
    return np.array([(u * a + v * c, u * b + v * d, u * x + v * y + w) for u, v, w in outer.tolist()])


def transform_points(transform: FloatArray, points: FloatArray) -> FloatArray:
    """Map `points` (n, 2) through `transform`."""
    return points @ transform[:, :2].T + transform[:, 2]


def get_affine_scale(affine: FloatArray) -> float:
    """Return the square root of the factor by which `affine` scales areas."""
    (a, b, _), (c, d, _) = affine.tolist()
    return float(abs(a * d - b * c) ** 0.5)


def get_affine_roll(affine: FloatArray) -> float:
    """Return the rotation of `affine`, in radians from -π to π."""
    return float(np.arctan2(affine[1, 0], affine[0, 0]))


def convert_to_complex(points: FloatArray) -> NDArray[np.complex128]:
    """Return `points` (..., 2) as x + iy, so that a rotation with scaling is one multiplication."""
    return np.ascontiguousarray(points, np.float64).view(np.complex128)[..., 0]


def l2_normalize(vectors: FloatArray) -> FloatArray:
    """Scale `vectors` to length 1 along the last axis. A zero vector stays zero."""
    lengths: FloatArray = np.sqrt((vectors * vectors).sum(-1, keepdims=True))
    return vectors / (lengths + 1e-9)
