"""Histograms of oriented gradients (HOG), the descriptor for alignment and for identity."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from elfie.array_types import FloatArray, IntArray
from elfie.faces.warping import CropSpec
from elfie.jit import jit_compile


@dataclass(frozen=True)
class HogDescriptor:
    """A crop's gradients in `orientation_count` directions over 360°, pooled in `cell_count`² cells."""

    crop_spec: CropSpec
    cell_count: int
    orientation_count: int

    @property
    def length(self) -> int:
        return self.orientation_count * self.cell_count**2

    @property
    def mirror_order(self) -> IntArray:
        """The permutation that gives the descriptor of the horizontally flipped crop."""
        order = np.arange(self.length).reshape(self.orientation_count, self.cell_count, self.cell_count)
        return order[self.orientation_count // 2 - np.arange(self.orientation_count), :, ::-1].ravel()

    @cached_property
    def _pooling_weights(self) -> FloatArray:
        """The (pixels, cells) weights along one side of the crop."""
        side = self.crop_spec.height - 2
        step = side / self.cell_count
        distances = (np.arange(side)[:, None] + 0.5) / step - (np.arange(self.cell_count) + 0.5)
        weights = np.exp(-0.5 * (distances / 0.5) ** 2) * (abs(distances) < 1.5)
        return np.asarray(weights / weights.sum(0), np.float32)

    def __call__(self, crop: FloatArray) -> FloatArray:
        """Return the descriptor (length,) of a square float32 `crop`. It is invariant to brightness and contrast."""
        channels = np.empty((self.orientation_count, len(crop) - 2, len(crop) - 2), np.float32)
        _bin_orientations(np.ascontiguousarray(crop), channels)
        pooled_rows = channels.reshape(-1, len(self._pooling_weights)) @ self._pooling_weights
        return _normalize_cells(
            self._pooling_weights.T @ pooled_rows.reshape(self.orientation_count, -1, self.cell_count)
        ).ravel()


@jit_compile("void(f4[:, ::1], f4[:, :, ::1])")
def _bin_orientations(crop: FloatArray, channels: FloatArray) -> None:
    """Distribute each inner pixel's gradient magnitude over the nearest of `channels` (orientations, rows, columns)."""
    orientation_count, zero = len(channels), np.float32(0)
    cutoff = np.float32(np.cos(2.4 * np.pi / orientation_count))
    for direction in range(orientation_count):
        angle = 2 * np.pi * direction / orientation_count
        cos, sin = np.float32(np.cos(angle)), np.float32(np.sin(angle))
        for y in range(channels.shape[1]):
            for x in range(channels.shape[2]):
                gradient_x, gradient_y = crop[y + 1, x + 2] - crop[y + 1, x], crop[y + 2, x + 1] - crop[y, x + 1]
                magnitude = np.sqrt(gradient_x * gradient_x + gradient_y * gradient_y)
                response = cos * gradient_x + sin * gradient_y - cutoff * magnitude
                channels[direction, y, x] = response if response > zero else zero


def _normalize_cells(pooled: FloatArray) -> FloatArray:
    """Divide each cell by the local gradient energy, which compensates for shadows, and take square roots."""
    energy = pooled.sum(0)
    normalizers = (_build_normalizer_matrix(len(energy)) @ energy.ravel()).reshape(energy.shape)
    return np.sqrt(pooled / (normalizers + np.float32(1e-6)))


@cache
def _build_normalizer_matrix(cell_count: int) -> FloatArray:
    """Return the weights (cells², cells²) of each cell's own energy, its 3×3 neighborhood's and the whole crop's."""
    is_adjacent = abs(np.arange(cell_count) - np.arange(cell_count)[:, None]) <= 1
    mean = is_adjacent / is_adjacent.sum(1, keepdims=True)
    return np.asarray((np.eye(cell_count**2) + np.kron(mean, mean)) / 2 + 0.2 / cell_count**2, np.float32)
