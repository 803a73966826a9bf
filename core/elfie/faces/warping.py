"""Extract aligned crops from images, at a cost that does not depend on the image's size."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from elfie.array_types import FloatArray, Image, IntArray
from elfie.geometry import compose_affine, get_affine_scale, make_resize_transform


def invert_affine(transform: FloatArray) -> FloatArray:
    return np.asarray(cv2.invertAffineTransform(transform), float)


def convert_to_gray(image: Image) -> Image:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def warp_image(image: Image, to_image: FloatArray, width: int, height: int, *, max_sample_count: int = 2) -> Image:
    """Return the crop whose pixels `to_image` maps into `image`. Borders are replicated.

    When downscaling, up to `max_sample_count`² bilinear samples are averaged per pixel to reduce aliasing and noise.
    """
    sample_count = max(1, min(max_sample_count, int(get_affine_scale(to_image) / 1.5 + 0.8)))
    supersampled = cv2.warpAffine(
        image,
        compose_affine(to_image, make_resize_transform(1 / sample_count, 1 / sample_count))
        if sample_count > 1
        else to_image,
        (width * sample_count, height * sample_count),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return (
        supersampled if sample_count == 1 else cv2.resize(supersampled, (width, height), interpolation=cv2.INTER_AREA)
    )


def resize_image(image: Image, scale: float) -> tuple[Image, FloatArray]:
    """Return a copy of `image` resized by `scale`, and the transform from its pixels to the original's."""
    height, width = image.shape[:2]
    size = max(1, round(width * scale)), max(1, round(height * scale))
    if scale < 0.45:
        # 2×2 supersampling approximates area averaging at a fraction of its cost on a large image.
        image = cv2.resize(image, (2 * size[0], 2 * size[1]))
    return cv2.resize(image, size), make_resize_transform(width / size[0], height / size[1])


@dataclass(frozen=True)
class CropSpec:
    """A pixel grid over a face. Its height is `span` and its center is `y_offset` below the origin, in face heights."""

    width: int
    height: int
    span: float
    y_offset: float = 0.0

    @cached_property
    def to_face(self) -> FloatArray:
        pixel_size = self.span / self.height
        return np.array(
            [
                [pixel_size, 0, -pixel_size * (self.width - 1) / 2],
                [0, pixel_size, self.y_offset - pixel_size * (self.height - 1) / 2],
            ]
        )

    @property
    def mirror_order(self) -> IntArray:
        """The permutation that flips a flattened crop horizontally."""
        return np.arange(self.width * self.height).reshape(self.height, self.width)[:, ::-1].ravel()

    def extract_crop(self, image: Image, affine: FloatArray, *, max_sample_count: int = 2) -> Image:
        return warp_image(
            image, compose_affine(affine, self.to_face), self.width, self.height, max_sample_count=max_sample_count
        )


class FaceRegion:
    """A small upright copy of one face and its context, from which further crops are cheap."""

    CROP = CropSpec(128, 128, 1.8)
    MAX_SAMPLE_COUNT = 2

    def __init__(self, image: Image, affine: FloatArray) -> None:
        self.affine = affine
        self.to_image = compose_affine(affine, self.CROP.to_face)
        self.from_image = invert_affine(self.to_image)
        self.image = warp_image(
            image, self.to_image, self.CROP.width, self.CROP.height, max_sample_count=self.MAX_SAMPLE_COUNT
        )
        self.gray = convert_to_gray(self.image).astype(np.float32)

    @cached_property
    def contrast_normalized(self) -> FloatArray:
        """The grayscale copy with local mean and contrast normalized, in the range -1 to 1."""
        smoothed = cv2.GaussianBlur(self.gray, (3, 3), 0.7)
        detail = smoothed - cv2.blur(smoothed, (15, 15))
        magnitude = np.abs(detail)
        normalized: FloatArray = detail / (magnitude + cv2.blur(magnitude, (15, 15)) + 0.5)
        return normalized

    def extract_crop(self, crop_spec: CropSpec, affine: FloatArray) -> FloatArray:
        return crop_spec.extract_crop(self.gray, compose_affine(self.from_image, affine))

    def extract_normalized_crop(self, crop_spec: CropSpec, affine: FloatArray) -> FloatArray:
        return crop_spec.extract_crop(self.contrast_normalized, compose_affine(self.from_image, affine))


class InnerFaceRegion(FaceRegion):
    """The center of a `FaceRegion`, without supersampling, for a step of the particle filter."""

    CROP = CropSpec(80, 88, FaceRegion.CROP.span * 88 / FaceRegion.CROP.height)
    MAX_SAMPLE_COUNT = 1
