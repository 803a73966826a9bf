import numpy as np
from scipy.ndimage import map_coordinates

from elfie.tracking import kernels, motion


def test_compute_affines_matches_numpy():
    rng = np.random.default_rng(0)
    states, outer = rng.normal(0, 0.5, (5, kernels.STATE_SIZE)), rng.normal(size=(2, 3))
    for (x, y, scale, roll, aspect, shear, *_), affine in zip(
        states, kernels.compute_affines(states, outer), strict=True
    ):
        rotation = np.array([[np.cos(roll), -np.sin(roll)], [np.sin(roll), np.cos(roll)]])
        linear = np.exp(scale) * rotation @ [[np.exp(aspect), shear], [shear, np.exp(-aspect)]]
        np.testing.assert_allclose(affine, outer @ np.vstack([np.column_stack([linear, (x, y)]), (0, 0, 1)]))


def test_warp_patches_matches_scipy_inside_and_outside_image():
    rng = np.random.default_rng(0)
    image, grid = rng.random((30, 40), np.float32), rng.uniform(-1, 1, (2, 200)).astype(np.float32)
    affines = rng.normal((0, 0, 18), 12, (9, 2, 3))
    for affine, patch in zip(affines, kernels.warp_patches(image, affines, grid), strict=True):
        x, y = affine[:, :2] @ grid + affine[:, 2:]
        expected = map_coordinates(image, [y, x], order=1, mode="nearest")
        np.testing.assert_allclose(patch, (expected - expected.mean()) / expected.std(), atol=0.02)


def test_robust_distances_match_numpy():
    rng = np.random.default_rng(0)
    patches, expected = (rng.standard_normal((rows, 50), np.float32) for rows in (7, 3))
    views, weights = rng.integers(3, size=7), rng.random(50, np.float32)
    reference = np.minimum((patches - expected[views]) ** 2, 2) @ weights
    np.testing.assert_allclose(
        kernels.compute_robust_distances(patches, expected, views, weights, 2), reference, rtol=1e-5
    )


def test_propagate_states_applies_velocity_and_decays_it():
    states = np.array([[10.0, 20, 4, 0.1, 0.2, -0.2, 30, -40, 5, 6]])
    motion.propagate_states(states, 0.1)
    distortion, velocity = np.exp(-0.1 / 2) * 0.2, np.exp(-0.1 / 0.5) * np.array([30, -40])
    np.testing.assert_allclose(states[0], [13, 16, 4, 0.1, distortion, -distortion, *velocity, 5, 6])


def test_process_noise_scales_with_face_size_and_square_root_of_time():
    states = np.zeros((3, kernels.STATE_SIZE))
    states[:, kernels.SCALE] = np.log([50, 50, 100])
    motion.add_process_noise(states, 0.25, np.ones_like(states))
    # The first of every four particles has the heavy tail.
    np.testing.assert_allclose(states[:, kernels.X], 0.09 * 0.5 * np.array([150, 50, 100]))
    np.testing.assert_allclose(states[:, kernels.VELOCITY_X], states[:, kernels.X] / 0.33)
    np.testing.assert_allclose(states[:, kernels.YAW], 10)


def test_process_noise_keeps_pose_within_its_range():
    states = np.zeros((2, kernels.STATE_SIZE))
    motion.add_process_noise(states, 0.25, np.outer([100, -100], np.ones(kernels.STATE_SIZE)))
    np.testing.assert_array_equal(states[:, kernels.YAW : kernels.PITCH + 1], [[90, 45], [-90, -45]])
