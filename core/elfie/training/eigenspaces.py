"""Train the eigenspaces of [ZM]."""

from collections.abc import Sequence

import numpy as np
import scipy.linalg

from elfie.array_types import FloatArray, IntArray
from elfie.identity.local.areas import AREA_COUNT, DIMENSION_COUNT, AreaSpaces
from elfie.identity.local.weights import ViewSpaces

_YAWS = np.arange(0.0, 91, 15)
_VIEW_DIMENSION_COUNT = 10


def learn_area_spaces(areas: FloatArray, localization_errors: FloatArray, person_ids: IntArray) -> AreaSpaces:
    """Train one eigenspace per face area.

    `areas` is (n, 6, pixels) and `person_ids` is (n,). `localization_errors` (m, 6, pixels) holds the differences that
    simulated localization errors cause in the areas.
    """
    person_ids = np.unique(person_ids, return_inverse=True)[1]
    means, axes, variances = areas.mean(0), [], []
    for area_index in range(AREA_COUNT):
        centered = areas[:, area_index] - means[area_index]
        person_sums = np.zeros((person_ids.max() + 1, centered.shape[1]), np.float32)
        np.add.at(person_sums, person_ids, centered)
        person_means = np.divide(person_sums, np.bincount(person_ids)[:, None], dtype=np.float32)[person_ids]
        # Eq. 1 has only the first term, which retains no between-person variance.
        scatter = _compute_covariance(localization_errors[:, area_index]) + _compute_covariance(person_means)
        pca_basis = np.linalg.eigh(scatter)[1][:, -2 * DIMENSION_COUNT :]
        within_covariance = _compute_covariance((centered - person_means) @ pca_basis) + 1e-4 * np.eye(
            2 * DIMENSION_COUNT
        )
        eigenvalues, eigenvectors = scipy.linalg.eigh(_compute_covariance(centered @ pca_basis), within_covariance)
        axes.append(pca_basis @ eigenvectors[:, -DIMENSION_COUNT:])
        variances.append(eigenvalues[-DIMENSION_COUNT:].clip(1))
    return AreaSpaces(means, np.array(axes, np.float32), np.array(variances, np.float32))


def learn_view_spaces(crops: Sequence[FloatArray], yaws: FloatArray) -> ViewSpaces:
    """Train one eigenspace per yaw in `_YAWS` on the `crops` with the nearest `yaws` (degrees)."""
    rows = np.array([(crop if yaw >= 0 else crop[:, ::-1]).ravel() for crop, yaw in zip(crops, yaws, strict=True)])
    means, axes, variances = [], [], []
    for yaw in _YAWS:
        nearest_rows = rows[abs(abs(yaws) - yaw).argsort()[: max(len(rows) // 20, 4 * _VIEW_DIMENSION_COUNT)]]
        eigenvalues, eigenvectors = np.linalg.eigh(_compute_covariance(nearest_rows - nearest_rows.mean(0)))
        means.append(nearest_rows.mean(0))
        axes.append(eigenvectors[:, -_VIEW_DIMENSION_COUNT:])
        variances.append(eigenvalues[-_VIEW_DIMENSION_COUNT:])
    return ViewSpaces(_YAWS, *(np.array(array, np.float32) for array in (means, axes, variances)))


def _compute_covariance(centered: FloatArray) -> FloatArray:
    return centered.T @ centered / len(centered)
