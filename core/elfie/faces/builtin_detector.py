"""The detector that needs no download: a sliding window over HOG cells, verified by the aligner.

OpenCV's Haar cascades need three passes to cover all yaws, and they miss underexposed and rolled faces.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from elfie.array_types import FloatArray, Image
from elfie.faces.aligner import Aligner
from elfie.faces.cell_map import compute_cell_map
from elfie.faces.detector import MAX_PROPOSAL_COUNT, is_same_region, suppress_non_maxima
from elfie.faces.face import Face
from elfie.faces.mlp import MLP
from elfie.faces.warping import FaceRegion, convert_to_gray, resize_image
from elfie.geometry import compose_affine, make_translation

CELL_SIZE = 5
WINDOW_CELL_COUNT = 6
FACE_HEIGHT = 28.0
"""The height in pixels of a face that fits a window of WINDOW_CELL_COUNT × WINDOW_CELL_COUNT cells."""
_MAX_PEAK_COUNT = 600
_PYRAMID_SCALE = 0.78
_PADDING = 6  # pixels, so that a window fits a face at the image's edge


def build_pyramid(image: Image) -> Iterator[tuple[FloatArray, FloatArray]]:
    """Yield the cell map of each pyramid level, with the transform from its pixels to those of `image`."""
    gray, to_image = convert_to_gray(image), make_translation(0, 0)
    while min(gray.shape) + 2 * _PADDING >= CELL_SIZE * WINDOW_CELL_COUNT + 2:
        padded = cv2.copyMakeBorder(gray, _PADDING, _PADDING, _PADDING, _PADDING, cv2.BORDER_REPLICATE)
        yield compute_cell_map(padded, CELL_SIZE), compose_affine(to_image, make_translation(-_PADDING, -_PADDING))
        gray, to_previous = resize_image(gray, _PYRAMID_SCALE)
        to_image = compose_affine(to_image, to_previous)


def get_window_affine(to_image: FloatArray, row: int, column: int) -> FloatArray:
    """Return the face affine of the window whose first cell is (`row`, `column`)."""
    x, y = (CELL_SIZE * (index + WINDOW_CELL_COUNT / 2) + 0.5 for index in (column, row))
    return compose_affine(to_image, np.array([[FACE_HEIGHT, 0, x], [0, FACE_HEIGHT, y]]))


def score_windows(window_classifier: MLP, cells: FloatArray) -> FloatArray:
    """Return the log-odds (rows, columns) of every window, with one matrix product per row of the window."""
    row_count, column_count = cells.shape[0] - WINDOW_CELL_COUNT + 1, cells.shape[1] - WINDOW_CELL_COUNT + 1
    depth = cells.shape[2]
    strips = sliding_window_view(cells.reshape(len(cells), -1), WINDOW_CELL_COUNT * depth, axis=1)[:, ::depth]
    strips = strips.reshape(-1, WINDOW_CELL_COUNT * depth)
    weights = window_classifier.weights[0].reshape(WINDOW_CELL_COUNT, WINDOW_CELL_COUNT * depth, -1)
    products = strips[: row_count * column_count] @ weights[0]
    for row in range(1, WINDOW_CELL_COUNT):
        products += strips[row * column_count : (row + row_count) * column_count] @ weights[row]
    return window_classifier.apply_after_first_product(products).reshape(row_count, column_count)


def propose_windows(window_classifier: MLP, image: Image, max_count: int, min_score: float = 0.0) -> list[FloatArray]:
    """Return the affines of up to `max_count` distinct local maxima above `min_score`, in descending order."""
    peaks = []
    for cells, to_image in build_pyramid(image):
        scores = score_windows(window_classifier, cells)
        is_peak = (scores > min_score) & (scores >= cv2.dilate(scores, np.ones((3, 3), np.uint8)))
        peaks += [(scores[row, column], to_image, row, column) for row, column in np.argwhere(is_peak).tolist()]
    peaks.sort(key=lambda peak: -peak[0])
    affines = (get_window_affine(*peak[1:]) for peak in peaks[:_MAX_PEAK_COUNT])
    return suppress_non_maxima(affines, is_same_region, max_count)


@dataclass(frozen=True, eq=False)
class BuiltinDetector:
    window_classifier: MLP
    aligner: Aligner

    activation_threshold = 0.9
    upright_threshold = 0.99
    tracking_threshold = 0.42

    def propose_regions(self, image: Image) -> list[FloatArray]:
        return propose_windows(self.window_classifier, image, MAX_PROPOSAL_COUNT)

    def detect_in_region(self, region: FaceRegion) -> Face | None:
        face = self.aligner.align_face(region)
        return face if face.confidence >= self.tracking_threshold else None
