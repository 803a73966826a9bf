"""A located face, and the crop of it that a gallery stores."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from elfie.array_types import FloatArray, Image
from elfie.geometry import Box, compose_affine, get_affine_scale, transform_points


@dataclass(frozen=True, eq=False)
class Face:
    """The location and pose of a face in an image.

    `affine` (2×3) maps face coordinates to pixels. In face coordinates the origin lies between eyes and mouth,
    y points to the chin, and the distance from hairline to chin is 1. `landmarks` (5×2, pixels) are the eyes, the
    nose tip and the mouth corners, each pair from the image's left to its right. Positive `yaw` faces image left and
    positive `pitch` faces up, both in degrees.
    """

    affine: FloatArray
    landmarks: FloatArray
    yaw: float
    pitch: float
    confidence: float = 1.0

    @cached_property
    def size(self) -> float:
        """The height from hairline to chin, in pixels."""
        return get_affine_scale(self.affine)

    @cached_property
    def center(self) -> complex:
        """The origin of the face coordinates, as x + iy in pixels."""
        return complex(*self.affine[:, 2].tolist())

    @cached_property
    def box(self) -> Box:
        return get_bounding_box(self.affine, self.yaw)

    def translate(self, offset: FloatArray) -> Face:
        """Return this face moved by `offset` (2,) pixels."""
        affine = self.affine.copy()
        affine[:, 2] += offset
        return Face(affine, self.landmarks + offset, self.yaw, self.pitch, self.confidence)

    def apply_transform(self, transform: FloatArray) -> Face:
        """Return this face in an image that has been mapped through the 2×3 `transform`."""
        return replace(
            self, affine=compose_affine(transform, self.affine), landmarks=transform_points(transform, self.landmarks)
        )


@dataclass(frozen=True, eq=False)
class Portrait:
    """An upright, square color crop around one face: all that a gallery stores of a photo.

    `face` is in the crop's pixels. `original_size` is the face's height in the photo, which bounds its resolution.
    """

    image: Image
    face: Face
    original_size: float


def get_bounding_box(affine: FloatArray, yaw: float) -> Box:
    """Return the box around a face. With increasing `yaw` it shifts from the landmarks toward the visible cheek."""
    size = get_affine_scale(affine)
    (a, b, x), (c, d, y) = affine.tolist()
    shift = 0.2 * math.sin(math.radians(yaw))
    x, y, is_sideways = x + a * shift - 0.05 * b, y + c * shift - 0.05 * d, abs(c) > abs(a)
    width, height = (size, 0.78 * size) if is_sideways else (0.78 * size, size)
    return Box(x - width / 2, y - height / 2, width, height)
