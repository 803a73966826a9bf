"""Imaging faults of real cameras that calibration must cover, beyond the `Augmenter`'s camera model."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from elfie.array_types import Image

type CameraFault = Callable[[Image], Image]


def sample_camera_faults(rng: np.random.Generator, severity: float) -> list[CameraFault]:
    """Sample the faults of one track, in the order of the imaging chain. Each is likelier at a higher `severity`."""
    candidates: list[tuple[float, CameraFault]] = [
        (0.02, partial(cv2.rotate, rotateCode=cv2.ROTATE_180)),
        (0.12, partial(_apply_barrel_distortion, strength=rng.uniform(0.1, 0.9), center_y=rng.uniform(-0.3, 0.6))),
        (0.12, partial(_apply_motion_blur, length_fraction=rng.uniform(0.03, 0.13))),
        (0.25, partial(_convert_to_monochrome, red_weight=rng.uniform(0.3, 1))),
        (0.08, partial(_scale_levels, gain=rng.uniform(1.4, 2.4), offset=0)),
        (0.12, partial(_scale_levels, gain=rng.uniform(0.08, 0.4), offset=rng.uniform(10, 40))),
        (0.15, partial(_add_noise, sigma=rng.uniform(2, 7), rng=rng)),
        (0.15, partial(_compress_image, quality=int(rng.integers(6, 30)))),
    ]
    return [fault for probability, fault in candidates if rng.random() < probability * severity]


def _apply_barrel_distortion(image: Image, strength: float, center_y: float) -> Image:
    radius = len(image) / 2
    y, x = np.mgrid[: len(image), : len(image)].astype(np.float32) / radius - 1
    factor = 1 + strength * (x**2 + (y - center_y) ** 2 - 0.3)
    map_x, map_y = radius * (1 + x * factor), radius * (1 + center_y + (y - center_y) * factor)
    return cv2.remap(image, map_x, map_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _apply_motion_blur(image: Image, length_fraction: float) -> Image:
    return cv2.blur(image, (1 + round(length_fraction * len(image)), 1))


def _convert_to_monochrome(image: Image, red_weight: float) -> Image:
    """Mix the red and green channels. An infrared camera resembles a `red_weight` near 1."""
    return cv2.transform(image, np.tile([0, 1 - red_weight, red_weight], (3, 1)))


def _scale_levels(image: Image, gain: float, offset: float) -> Image:
    return cv2.convertScaleAbs(image, alpha=gain, beta=offset)


def _add_noise(image: Image, sigma: float, rng: np.random.Generator) -> Image:
    return np.asarray((image + rng.normal(0, sigma, (*image.shape[:2], 1))).clip(0, 255), np.uint8)


def _compress_image(image: Image, quality: int) -> Image:
    encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
