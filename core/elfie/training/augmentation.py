"""Augment photos to simulate webcam frames: background, illumination, resolution, noise and occlusion."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from elfie.array_types import FloatArray, Image
from elfie.faces.face import Face
from elfie.faces.pose import MIRRORED_LANDMARK_ORDER, fit_face_to_landmarks
from elfie.faces.warping import convert_to_gray, invert_affine, warp_image
from elfie.geometry import compose_affine, make_similarity
from elfie.training.dataset import Sample

_BACKGROUND_SIZE = 320
_IMAGE_SPAN = 2.1  # side length of an augmented image, in face heights


class Occluder(NamedTuple):
    """A half-plane that starts `distance` face heights from the face center, in `direction` (radians)."""

    direction: float
    distance: float

    @property
    def occlusion_fraction(self) -> float:
        """Approximate fraction of the face that is occluded."""
        return max(0.0, 0.5 - 1.3 * self.distance)


@dataclass(frozen=True)
class AugmentationParameters:
    """Imaging parameters, constant within one simulated track.

    `face_size` and `blur_sigmas` (x, y) are in pixels and `noise_sigma` is in gray levels. `distortion` is
    stretch + skew·j. `illumination_gradient` (x, y) is the log gain from the image center to its edge.
    """

    face_size: float = 100.0
    blur_sigmas: tuple[float, float] = (0.0, 0.0)
    noise_sigma: float = 0.0
    gain: float = 1.0
    gamma: float = 1.0
    illumination_gradient: tuple[float, float] = (0.0, 0.0)
    distortion: complex = 0j
    occluder: Occluder | None = None
    is_mirrored: bool = False


class Augmenter:
    """Generates augmented images. All random values come from `rng`."""

    def __init__(self, samples: Sequence[Sample], rng: np.random.Generator) -> None:
        self.rng = rng
        textures = [sample.image for sample in samples if sample.has_single_face]
        self._backgrounds_by_ndim = {3: [self._render_background(textures) for _ in range(200)]}
        self._backgrounds_by_ndim[2] = [convert_to_gray(background) for background in self._backgrounds_by_ndim[3]]
        self._noise = rng.standard_normal((2 * _BACKGROUND_SIZE, 2 * _BACKGROUND_SIZE), np.float32)

    def sample_parameters(self, severity: float) -> AugmentationParameters:
        """Sample parameters. The probability of each degradation is proportional to `severity`, in [0, 1]."""
        rng = self.rng

        def should_apply(probability: float) -> bool:
            return bool(rng.random() < probability * severity)

        face_size = rng.uniform(24, 50) if should_apply(0.4) else rng.uniform(50, 100)
        is_low_light = should_apply(0.25)
        return AugmentationParameters(
            face_size=face_size,
            blur_sigmas=tuple(rng.uniform(0.3, 0.5 + face_size / 70, 2)) if should_apply(0.6) else (0.0, 0.0),
            noise_sigma=rng.uniform(0.5, 3.5 if is_low_light else 6) if should_apply(0.8) else 0.0,
            gain=rng.uniform(0.12, 0.5) if is_low_light else rng.uniform(0.7, 1.15),
            gamma=float(np.exp(rng.normal(0, 0.25 * severity))),
            illumination_gradient=tuple(rng.normal(0, (0.6, 0.3))) if should_apply(0.5) else (0.0, 0.0),
            distortion=complex(*rng.normal(0, 0.03 * severity, 2)),
            occluder=self.sample_occluder(0.2 * severity),
            is_mirrored=bool(rng.random() < 0.5),
        )

    def sample_occluder(self, probability: float) -> Occluder | None:
        """Return an occluder below or beside the face with `probability`, otherwise None."""
        rng = self.rng
        return Occluder(rng.uniform(-0.2, np.pi + 0.2), rng.uniform(0, 0.35)) if rng.random() < probability else None

    def augment_sample(self, sample: Sample, parameters: AugmentationParameters) -> tuple[Image, Face]:
        """Return an augmented image of `sample` and its ground-truth face."""
        rng, face_size = self.rng, parameters.face_size
        image_size = round(_IMAGE_SPAN * face_size)
        center = image_size / 2 + image_size / 2 * 1j + complex(*rng.uniform(-2.5, 2.5, 2))
        stretch, skew = parameters.distortion.real, parameters.distortion.imag
        distortion = np.array([[1 + stretch, skew, 0], [skew, 1 - stretch, 0]])
        placement = compose_affine(make_similarity(face_size * np.exp(1j * rng.normal(0, 0.17)), center), distortion)
        if parameters.is_mirrored:
            placement = placement * (-1, 1, 1)
        to_photo = compose_affine(sample.face.affine, invert_affine(placement))
        image = warp_image(sample.image, to_photo, image_size, image_size, max_sample_count=3)
        foreground_mask = cv2.warpAffine(
            np.ones(sample.image.shape[:2], np.uint8), invert_affine(to_photo), (image_size, image_size)
        )
        coordinates = (np.arange(image_size, dtype=np.float32) - image_size / 2) / face_size
        if parameters.occluder:
            direction, distance = parameters.occluder
            foreground_mask[coordinates * np.cos(direction) + coordinates[:, None] * np.sin(direction) > distance] = 0
        image = cv2.copyTo(image, foreground_mask, self.sample_background(image_size, image.ndim).copy())
        landmarks = sample.face.apply_transform(invert_affine(to_photo)).landmarks
        return self.apply_camera_model(image, parameters), fit_face_to_landmarks(
            landmarks[MIRRORED_LANDMARK_ORDER] if parameters.is_mirrored else landmarks
        )

    def apply_camera_model(self, image: Image, parameters: AugmentationParameters) -> Image:
        """Apply gain, gamma, illumination gradient, blur and sensor noise to the square `image`."""
        image_size = len(image)
        coordinates = np.linspace(-1, 1, image_size, dtype=np.float32)
        tone_curve = (255 * parameters.gain * np.linspace(0, 1, 256) ** parameters.gamma).astype(np.float32)
        illumination = np.outer(
            *(np.exp(float(slope) * coordinates) for slope in parameters.illumination_gradient[::-1])
        )
        irradiance = cv2.LUT(image, tone_curve).reshape(image_size, image_size, -1) * illumination[..., None]
        if parameters.blur_sigmas[0]:
            irradiance = cv2.GaussianBlur(
                irradiance, (0, 0), parameters.blur_sigmas[0], sigmaY=parameters.blur_sigmas[1]
            )
        noise = np.float32(parameters.noise_sigma) * self._sample_crop(self._noise, image_size)
        noisy_image = irradiance.reshape(image_size, image_size, -1) + noise[..., None]
        return np.asarray(noisy_image.clip(0, 255), np.uint8).reshape(image.shape)

    def sample_background(self, image_size: int, ndim: int = 2) -> Image:
        """Return a random square background that contains no upright face. `ndim` is 2 for gray, 3 for BGR."""
        backgrounds = self._backgrounds_by_ndim[ndim]
        return self._sample_crop(backgrounds[self.rng.integers(len(backgrounds))], image_size)

    def sample_texture(self, image_size: int) -> Image:
        """Return a gray, fabric-like noise texture of random scale, blended with a random background."""
        rng = self.rng
        fine_noise, coarse_noise = (
            cv2.GaussianBlur(self._sample_crop(self._noise, image_size), (0, 0), sigma * rng.uniform(0.5, 2.0))
            for sigma in (2, 8)
        )
        texture = (
            np.sin(rng.uniform(0.5, 2.5) * fine_noise / fine_noise.std() + rng.uniform(0, 6))
            + 0.5 * coarse_noise / coarse_noise.std()
        )
        texture_weight = rng.uniform(0.2, 0.9)
        blended = texture_weight * (128 + 60 * texture) + (1 - texture_weight) * self.sample_background(image_size)
        return np.asarray(blended.clip(0, 255), np.uint8)

    def jitter_affine(self, affine: FloatArray, sigma: float) -> FloatArray:
        """Perturb `affine` with standard deviation `sigma` in position (face heights) and log scale, 1.5× in roll."""
        scale, roll, x, y = self.rng.normal(0, sigma, 4)
        return compose_affine(affine, make_similarity(np.exp(scale + 1.5j * roll), complex(x, y)))

    def _sample_crop(self, image: Image, crop_size: int) -> Image:
        top, left = self.rng.integers(0, len(image) - crop_size + 1, 2)
        return image[top : top + crop_size, left : left + crop_size]

    def _render_background(self, textures: Sequence[Image]) -> Image:
        """Render a dead-leaves image: overlapping shapes, filled with a color or a photo rotated by 100° to 260°."""
        rng = self.rng
        canvas: Image = np.full((_BACKGROUND_SIZE, _BACKGROUND_SIZE, 3), rng.integers(256), np.uint8)
        for radius in np.sort(5 / rng.uniform(0.02, 0.6, rng.integers(10, 120)))[::-1]:
            mask = np.zeros(canvas.shape[:2], np.uint8)
            center = rng.uniform(0, _BACKGROUND_SIZE, 2)
            rotated_rect = (
                center.tolist(),
                (2 * radius * rng.uniform(0.1, 1.5, 2)).tolist(),
                rng.choice((0.0, rng.uniform(0, 180))),
            )
            if rng.random() < 0.4:
                cv2.ellipse(mask, rotated_rect, (1,), -1)
            else:
                cv2.fillConvexPoly(mask, cv2.boxPoints(rotated_rect).astype(np.int32), (1,))
            if rng.random() < 0.4:
                texture = textures[int(rng.integers(len(textures)))]
                rotation = cv2.getRotationMatrix2D(center.tolist(), rng.uniform(100, 260), rng.uniform(0.5, 3))
                fill = cv2.warpAffine(texture, rotation, mask.shape, borderMode=cv2.BORDER_WRAP)
            else:
                fill = np.full_like(
                    canvas, np.clip(rng.uniform(20, 235) + rng.normal(0, 20, 3), 0, 255).astype(np.uint8)
                )
            canvas = cv2.copyTo(fill, mask, canvas)
        return cv2.GaussianBlur(canvas, (0, 0), rng.uniform(0.4, 1.5))
