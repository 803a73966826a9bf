"""The map of gradient histograms that the built-in detector's sliding window reads."""

import numpy as np

from elfie.array_types import FloatArray, Image
from elfie.jit import jit_compile


def compute_cell_map(gray: Image, cell_size: int) -> FloatArray:
    """Return the contrast-normalized 8-bin histograms (rows, columns, 8) of `gray`, in cells of `cell_size` pixels.

    This coarser form of `elfie.faces.hog.HogDescriptor` is the input of the sliding window.
    """
    row_count, column_count = (gray.shape[0] - 2) // cell_size, (gray.shape[1] - 2) // cell_size
    cells = np.empty((row_count, column_count, 8), np.float32)
    energy = np.zeros((row_count + 2, column_count + 2), np.float32)
    _fill_cell_map(gray, cell_size, cells, energy, np.zeros((8, column_count * cell_size), np.float32))
    return cells


@jit_compile("void(u1[:, ::1], i8, f4[:, :, ::1], f4[:, ::1], f4[:, ::1])")
def _fill_cell_map(gray: Image, cell_size: int, cells: FloatArray, energy: FloatArray, sums: FloatArray) -> None:
    """`energy` (rows + 2, columns + 2) and `sums` (8, columns · `cell_size`) are scratch arrays of zeros."""
    row_count, column_count, width = cells.shape[0], cells.shape[1], sums.shape[1]
    zero, half = np.float32(0), np.float32(0.5**0.5)
    for row in range(row_count):
        for y in range(row * cell_size, (row + 1) * cell_size):
            for x in range(width):
                gradient_x = np.float32(gray[y + 1, x + 2]) - np.float32(gray[y + 1, x])
                gradient_y = np.float32(gray[y + 2, x + 1]) - np.float32(gray[y, x + 1])
                diagonal, antidiagonal = half * (gradient_x + gradient_y), half * (gradient_y - gradient_x)
                baseline = half * np.sqrt(gradient_x * gradient_x + gradient_y * gradient_y)
                sums[0, x] += max(gradient_x - baseline, zero)
                sums[1, x] += max(diagonal - baseline, zero)
                sums[2, x] += max(gradient_y - baseline, zero)
                sums[3, x] += max(antidiagonal - baseline, zero)
                sums[4, x] += max(-gradient_x - baseline, zero)
                sums[5, x] += max(-diagonal - baseline, zero)
                sums[6, x] += max(-gradient_y - baseline, zero)
                sums[7, x] += max(-antidiagonal - baseline, zero)
        for column in range(column_count):
            for direction in range(8):
                total = zero
                for x in range(column * cell_size, (column + 1) * cell_size):
                    total += sums[direction, x]
                    sums[direction, x] = zero
                cells[row, column, direction] = total
                energy[row + 1, column + 1] += total
    for row in range(row_count):
        for column in range(column_count):
            local_energy = zero
            for y in range(row, row + 3):
                local_energy += energy[y, column] + energy[y, column + 1] + energy[y, column + 2]
            gain = np.float32(1 / (local_energy / 9 + 0.25 * cell_size * cell_size))
            for direction in range(8):
                cells[row, column, direction] = np.sqrt(cells[row, column, direction] * gain)
