"""The weights of each area of a frame against each photo, for expression ([ZM] §3) and for pose (§4)."""

from dataclasses import dataclass

import cv2
import numpy as np

from elfie.array_types import FloatArray
from elfie.faces.aligned_face import AlignedFace
from elfie.faces.warping import CropSpec
from elfie.identity.local.areas import FACE_CROP, split_areas
from elfie.lightfield.features import standardize_pixels

SMALL_CROP = CropSpec(FACE_CROP.width // 2, FACE_CROP.height // 2, FACE_CROP.span, FACE_CROP.y_offset)
"""The crop on which flow and pose are estimated."""
_NEAREST_VIEW_COUNT = 3  # d in the paper


def extract_small_crop(aligned_face: AlignedFace) -> FloatArray:
    return standardize_pixels(aligned_face.region.extract_crop(SMALL_CROP, aligned_face.face.affine))


def compute_flow_magnitudes(frame: FloatArray, photo: FloatArray) -> FloatArray:
    """Return ‖O‖ for each of the six areas, between the small crops `frame` and `photo`."""
    initial_flow = np.zeros((*frame.shape, 2), np.float32)
    flow = cv2.calcOpticalFlowFarneback(128 + 40 * frame, 128 + 40 * photo, initial_flow, 0.5, 0, 5, 2, 5, 1.1, 0)
    magnitudes: FloatArray = np.sqrt(split_areas(np.square(flow, dtype=np.float32).sum(2)).sum(1))
    return magnitudes


def compute_expression_weights(magnitudes: FloatArray) -> FloatArray:
    """Apply Eq. 5 and 6 to flow `magnitudes` (photos, 6). The weights have a mean of 1 over the photos."""
    similarities = magnitudes.max() - magnitudes + 1e-6
    weights: FloatArray = similarities / similarities.mean(0)
    return weights


def compute_pose_weights(yaw: float, photo_yaws: FloatArray) -> FloatArray:
    """Apply Eq. 9: 1 for equal yaws, decreasing to 0 at a difference of 90°."""
    differences: FloatArray = abs(yaw - photo_yaws).clip(max=90)
    return 1 - differences / 90


@dataclass(frozen=True, eq=False)
class ViewSpaces:
    """An eigenspace of small crops for each of the non-negative `yaws`; mirroring provides the others.

    `means` is (views, pixels), `axes` (views, pixels, dimensions) and `variances` (views, dimensions).
    """

    yaws: FloatArray
    means: FloatArray
    axes: FloatArray
    variances: FloatArray

    def estimate_yaw(self, crop: FloatArray) -> float:
        """Apply Eq. 8: average the nearest views' yaws, weighted by their distances in reverse order."""
        distances = np.concatenate([self._compute_distances(crop), self._compute_distances(crop[:, ::-1])[1:]])
        nearest = distances.argsort()[:_NEAREST_VIEW_COUNT]
        yaws = np.concatenate([self.yaws, -self.yaws[1:]])[nearest]
        return float(distances[nearest[::-1]] @ yaws / distances[nearest].sum())

    def _compute_distances(self, crop: FloatArray) -> FloatArray:
        """Return the distance to each eigenspace plus the Mahalanobis distance within it."""
        centered = crop.ravel() - self.means
        within = (centered[:, None] @ self.axes)[:, 0] ** 2
        outside = ((centered**2).sum(1) - within.sum(1)).clip(1e-9)
        distances: FloatArray = np.sqrt(outside) + np.sqrt((within / self.variances).sum(1))
        return distances
