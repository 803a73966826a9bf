import numpy as np
import pytest
from scipy.ndimage import uniform_filter

from elfie.faces.builtin_detector import WINDOW_CELL_COUNT, score_windows
from elfie.faces.cell_map import compute_cell_map
from elfie.faces.hog import HogDescriptor, _bin_orientations, _normalize_cells
from elfie.faces.mlp import MLP
from elfie.faces.warping import CropSpec

DESCRIPTOR = HogDescriptor(CropSpec(26, 26, 1.0), cell_count=6, orientation_count=12)


@pytest.fixture
def crop():
    return np.random.default_rng(0).uniform(0, 255, (26, 26)).astype(np.float32)


def bin_orientations_with_numpy(crop, orientation_count, bin_width):
    gradient = (crop[1:-1, 2:] - crop[1:-1, :-2]) + 1j * (crop[2:, 1:-1] - crop[:-2, 1:-1])
    directions = 2 * np.pi * np.arange(orientation_count)[:, None, None] / orientation_count
    return abs(gradient) * np.maximum(np.cos(np.angle(gradient) - directions) - np.cos(bin_width), 0)


def test_bin_orientations_matches_numpy(crop):
    _bin_orientations(crop, channels := np.empty((12, 24, 24), np.float32))
    np.testing.assert_allclose(channels, bin_orientations_with_numpy(crop, 12, 2.4 * np.pi / 12), atol=1e-3)


def test_normalize_cells_matches_numpy():
    pooled = np.random.default_rng(0).random((8, 6, 6), np.float32)
    energy = pooled.sum(0)
    local_energy = uniform_filter(energy, 3, mode="constant") / uniform_filter(np.ones_like(energy), 3, mode="constant")
    expected = np.sqrt(pooled / ((local_energy + energy) / 2 + 0.2 * energy.mean()))
    np.testing.assert_allclose(_normalize_cells(pooled), expected, rtol=1e-4)


def test_cell_map_matches_numpy():
    gray = np.random.default_rng(0).integers(0, 256, (24, 33), np.uint8)
    cells = (
        bin_orientations_with_numpy(gray.astype(float), 8, np.pi / 4)[:, :20, :30].reshape(8, 4, 5, 6, 5).sum((2, 4))
    )
    expected = np.sqrt(cells / (uniform_filter(cells.sum(0), 3, mode="constant") + 0.25 * 25))
    np.testing.assert_allclose(compute_cell_map(gray, 5), expected.transpose(1, 2, 0), atol=1e-3)


def test_descriptor_is_invariant_to_brightness_and_contrast(crop):
    np.testing.assert_allclose(DESCRIPTOR(crop / 8 + 20), DESCRIPTOR(crop), atol=2e-3)


def test_mirror_order_matches_flipped_crop(crop):
    np.testing.assert_allclose(DESCRIPTOR(crop)[DESCRIPTOR.mirror_order], DESCRIPTOR(crop[:, ::-1]), atol=2e-3)


def test_score_windows_matches_per_window_classification():
    rng = np.random.default_rng(0)
    classifier = MLP(
        (rng.normal(size=(WINDOW_CELL_COUNT**2 * 8, 5)), rng.normal(size=(5, 1))), (np.ones(5), np.zeros(1))
    )
    cells = rng.random((WINDOW_CELL_COUNT + 2, WINDOW_CELL_COUNT + 3, 8))
    expected = [
        [classifier(cells[y : y + WINDOW_CELL_COUNT, x : x + WINDOW_CELL_COUNT].ravel())[0] for x in range(4)]
        for y in range(3)
    ]
    np.testing.assert_allclose(score_windows(classifier, cells), expected)
