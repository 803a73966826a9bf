"""The particle filter's inner loops. Each is tested against a NumPy implementation."""

import numpy as np
from numpy.typing import NDArray

from elfie.array_types import FloatArray, IntArray
from elfie.jit import jit_compile

# The columns of a particle's state. Lengths are in pixels, SCALE and ASPECT are logarithms, ROLL is in radians.
X, Y, SCALE, ROLL, ASPECT, SHEAR, VELOCITY_X, VELOCITY_Y, YAW, PITCH = range(10)
STATE_SIZE = 10


def compute_affines(states: FloatArray, outer: FloatArray) -> FloatArray:
    """Return `outer` · α (n, 2, 3): α is translation · scale · rotation · [[aspect, shear], [shear, 1 / aspect]]."""
    affines = np.empty((len(states), 2, 3))
    _fill_affines(states, outer, affines)
    return affines


@jit_compile("void(f8[:, ::1], f8[:, ::1], f8[:, :, ::1])")
def _fill_affines(states: FloatArray, outer: FloatArray, affines: FloatArray) -> None:
    for n in range(len(states)):
        scale, aspect, shear = np.exp(states[n, SCALE]), np.exp(states[n, ASPECT]), states[n, SHEAR]
        cos, sin = scale * np.cos(states[n, ROLL]), scale * np.sin(states[n, ROLL])
        for row in range(2):
            u, v = outer[row, 0] * cos + outer[row, 1] * sin, outer[row, 1] * cos - outer[row, 0] * sin
            affines[n, row, 0], affines[n, row, 1] = u * aspect + v * shear, u * shear + v / aspect
            affines[n, row, 2] = outer[row, 0] * states[n, X] + outer[row, 1] * states[n, Y] + outer[row, 2]


def warp_patches(image: FloatArray, affines: FloatArray, grid: FloatArray) -> FloatArray:
    """Sample `image` bilinearly at `grid` (2, pixels) under each of `affines`, and standardize each patch (Eq. 1).

    `image` must be at least 2×2. Coordinates that are out of bounds or NaN are clamped to its edge.
    """
    patches, corners = np.empty((len(affines), grid.shape[1]), np.float32), np.empty(grid.shape[1], np.uint32)
    _fill_patches(image.ravel(), image.shape[1], affines, grid, patches, corners, np.empty_like(grid))
    return patches


@jit_compile("void(f4[::1], i8, f8[:, :, ::1], f4[:, ::1], f4[:, ::1], u4[::1], f4[:, ::1])")
def _fill_patches(
    flat: FloatArray,
    width: int,
    affines: FloatArray,
    grid: FloatArray,
    patches: FloatArray,
    corners: NDArray[np.uint32],
    fractions: FloatArray,
) -> None:
    """`corners` (pixels,) and `fractions` (2, pixels) are scratch arrays."""
    height, pixel_count = len(flat) // width, len(corners)
    zero, right, bottom = np.float32(0), np.float32(width - 1.001), np.float32(height - 1.001)
    for n in range(len(affines)):
        a, b, c = np.float32(affines[n, 0, 0]), np.float32(affines[n, 0, 1]), np.float32(affines[n, 0, 2])
        d, e, f = np.float32(affines[n, 1, 0]), np.float32(affines[n, 1, 1]), np.float32(affines[n, 1, 2])
        # Indices are computed in a separate loop from the lookups, so that the arithmetic is vectorized.
        for k in range(pixel_count):
            x, y = a * grid[0, k] + b * grid[1, k] + c, d * grid[0, k] + e * grid[1, k] + f
            x, y = x if x > zero else zero, y if y > zero else zero
            x, y = x if x < right else right, y if y < bottom else bottom
            column, row = np.floor(x), np.floor(y)
            fractions[0, k], fractions[1, k] = x - column, y - row
            corners[k] = np.int32(row * np.float32(width) + column)
        one, stride = np.uint32(1), np.uint32(width)
        for k in range(pixel_count):
            corner = corners[k]
            upper = flat[corner] + fractions[0, k] * (flat[corner + one] - flat[corner])
            lower = flat[corner + stride] + fractions[0, k] * (flat[corner + stride + one] - flat[corner + stride])
            patches[n, k] = upper + fractions[1, k] * (lower - upper)
        total, sum_of_squares = zero, zero
        for k in range(pixel_count):
            total += patches[n, k]
            sum_of_squares += patches[n, k] * patches[n, k]
        mean = np.float32(total / pixel_count)
        gain = np.float32(1 / np.sqrt(abs(sum_of_squares / pixel_count - mean * mean) + 1e-6))
        for k in range(pixel_count):
            patches[n, k] = (patches[n, k] - mean) * gain


def compute_robust_distances(
    patches: FloatArray, expected: FloatArray, views: IntArray, weights: FloatArray, max_cost: float
) -> FloatArray:
    """Return d of Eq. 2: the weighted sum of squared errors against each particle's view, each at most `max_cost`."""
    distances = np.empty(len(patches))
    _fill_distances(patches, expected, views, weights, np.float32(max_cost), distances)
    return distances


@jit_compile("void(f4[:, ::1], f4[:, ::1], i8[::1], f4[::1], f4, f8[::1])")
def _fill_distances(
    patches: FloatArray,
    expected: FloatArray,
    views: IntArray,
    weights: FloatArray,
    max_cost: np.float32,
    distances: FloatArray,
) -> None:
    for n in range(len(patches)):
        view, total = np.uint64(views[n]), np.float32(0)
        for k in range(len(weights)):
            error = patches[n, k] - expected[view, k]
            squared_error = error * error
            total += weights[k] * (squared_error if squared_error < max_cost else max_cost)
        distances[n] = total
