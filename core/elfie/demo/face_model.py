"""A linear model of face color and shape, at display resolution."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from elfie.array_types import FloatArray
from elfie.demo.drawing import smoothstep
from elfie.faces.warping import CropSpec
from elfie.serialization import ArchiveSchema

MODEL_CROP = CropSpec(128, 160, 1.3, y_offset=-0.04)
CHANNEL_SCALES = np.array([160, 160, 160, 12, 12], np.float32)
"""Stored units per skin color in the three color channels, and per pixel in the two flow channels."""

MIRROR_SIGNS = np.array([1, 1, 1, -1, 1], np.float32)
"""The factor that a horizontal flip applies to each channel."""

# Weights of the last coefficient row's orthogonal component, and of each other row negated.
_ORTHOGONAL_WEIGHT, _REPULSION_WEIGHT = 0.86, 0.35


@dataclass(frozen=True, eq=False)
class FaceModel:
    """Texture and shape of the left half of a face, as (height, width / 2, 5) arrays over `MODEL_CROP`.

    Channels 0 to 2 are the shape-normalized color relative to the cheeks. Channels 3 and 4 are the flow from the mean
    shape. `trait_modes` (2, ...) is the change per standard deviation of skin lightness and of femininity. `modes`
    (n, ...) span the residual, scaled so that their coefficients are standard normal on the training set.
    """

    mean: FloatArray
    trait_modes: FloatArray
    modes: FloatArray

    def synthesize_face(self, traits: FloatArray, coefficients: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the texture, relative to the skin color, and the flow, in pixels, of a full face."""
        half_face = self.mean + np.tensordot(traits, self.trait_modes, 1) + np.tensordot(coefficients, self.modes, 1)
        full_face = (np.hstack([half_face, half_face[:, ::-1] * MIRROR_SIGNS]) / CHANNEL_SCALES).astype(np.float32)
        return full_face[..., :3], full_face[..., 3:]

    def sample_distinct_coefficients(self, seeds: Sequence[int]) -> FloatArray:
        """Return one row of coefficients per seed, each with a norm of about sqrt(len(`modes`)).

        Independent samples can be similar, so all rows but the last are orthogonal, and the last is negatively
        correlated with each of them. Each row is a noise image projected onto the modes, so the face is nearly
        invariant to the sign flips and rotations of the modes that retraining causes.
        """
        modes = self.modes.reshape(len(self.modes), -1)
        noise = np.array([np.random.default_rng(seed).standard_normal(modes.shape[1], np.float32) for seed in seeds])
        projections = noise @ _orthonormalize_rows(modes).T
        axes = _orthonormalize_rows(projections[:-1])
        orthogonal_component = projections[-1] - axes @ projections[-1] @ axes
        orthogonal_norm = np.linalg.norm(orthogonal_component)
        last_row = _ORTHOGONAL_WEIGHT * orthogonal_component / orthogonal_norm - _REPULSION_WEIGHT * axes.sum(0)
        return np.asarray(np.vstack([axes, last_row]) * np.sqrt(len(modes)))


def _orthonormalize_rows(rows: FloatArray) -> FloatArray:
    """Return the matrix with orthonormal rows that is nearest to `rows`."""
    eigenvalues, eigenvectors = np.linalg.eigh(rows @ rows.T)
    return np.asarray(eigenvectors / np.sqrt(eigenvalues) @ eigenvectors.T @ rows)


FACE_MODEL_SCHEMA: ArchiveSchema = {FaceModel: {"mean": "mean", "traits": "trait_modes", "modes": "modes"}}


def make_face_mask(x: FloatArray, y: FloatArray) -> FloatArray:
    """Return a mask that is 1 on the inner face and falls to 0 where a photo may show hair or background."""
    radius = (abs(x / 0.365) ** 2.3 + abs((y + 0.13) / np.where(y < -0.13, 0.36, 0.6)) ** 2.3) ** (1 / 2.3)
    return smoothstep(radius, 1.0, 0.8).astype(np.float32)
