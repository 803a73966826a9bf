"""Learn a light-field basis by expectation-maximization (EM), with most views of each person missing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.linalg

from elfie.array_types import FloatArray, IntArray
from elfie.lightfield.basis import LightFieldBasis, Observation
from elfie.lightfield.views import ViewGrid


@dataclass(frozen=True)
class EMConfig:
    """Hyperparameters of `learn_basis`.

    `rank` is the PCA dimension of the features and `coefficient_count` the number of eigen light-fields. Each view's
    fields and noise covariance are shrunk toward those of nearby views, with the weight of `field_prior_count` and
    `noise_prior_count` images. `noise_floor` is added to the diagonal of the noise covariance, as a fraction of its
    mean variance.
    """

    rank: int
    coefficient_count: int
    field_prior_count: float = 1000.0
    noise_prior_count: float = 2000.0
    noise_floor: float = 0.02
    iteration_count: int = 6


def learn_basis(
    observations: Sequence[Observation], person_ids: IntArray, weights: FloatArray, views: ViewGrid, config: EMConfig
) -> LightFieldBasis:
    """Learn a basis. `person_ids` and `weights` (effective image counts) have one element per observation."""
    person_ids = np.unique(person_ids, return_inverse=True)[1]
    entries_by_view: list[list[tuple[int, float, float]]] = [[] for _ in range(len(views))]
    for index, (_, yaw, pitch) in enumerate(observations):
        for view_index, weight, side in views.get_interpolation_weights(yaw, pitch):
            entries_by_view[view_index].append((index, weight * weights[index], side))

    def stack_view_features(view_index: int) -> tuple[FloatArray, FloatArray, IntArray]:
        rows = [
            views.mirror_feature(observations[index].feature, side) for index, _, side in entries_by_view[view_index]
        ]
        row_weights = np.array([weight for _, weight, _ in entries_by_view[view_index]], np.float32)
        row_person_ids = person_ids[[index for index, _, _ in entries_by_view[view_index]]]
        return np.array(rows, np.float32).reshape(-1, len(views.mirror_order)), row_weights, row_person_ids

    global_mean = np.mean([observation.feature for observation in observations[::7]], axis=0)
    means, variances, scatter = [], [], np.zeros((len(global_mean), len(global_mean)))
    for view_index in range(len(views)):
        rows, row_weights, _ = stack_view_features(view_index)
        # A pseudo-count of 0.1 at the global mean keeps the mean of a view without observations defined.
        means.append((row_weights @ rows + 0.1 * global_mean) / (row_weights.sum() + 0.1))
        rows = (rows - means[-1]) * np.sqrt(row_weights)[:, None]
        variances.append(((rows**2).sum(0) + 0.1 * global_mean.var()) / (row_weights.sum() + 0.1))
        scatter += rows.T @ rows
    axes = scipy.linalg.eigh(scatter, subset_by_index=(len(scatter) - config.rank, len(scatter) - 1))[1]
    axes = axes[:, ::-1].astype(np.float32)

    counts = np.zeros((len(views), person_ids.max() + 1))
    sums = np.zeros((*counts.shape, config.rank))
    scatter_matrices = np.zeros((len(views), config.rank, config.rank))
    for view_index in range(len(views)):
        rows, row_weights, row_person_ids = stack_view_features(view_index)
        rows = (rows - means[view_index]) @ axes
        np.add.at(counts[view_index], row_person_ids, row_weights)
        np.add.at(sums[view_index], row_person_ids, rows * row_weights[:, None])
        scatter_matrices[view_index] = rows.T @ (rows * row_weights[:, None])
    fields, filters = _run_expectation_maximization(counts, sums, scatter_matrices, _compute_view_kernel(views), config)
    arrays = (np.array(array, np.float32, order="C") for array in (means, variances, axes, fields, filters))
    return LightFieldBasis(views, *arrays)


def _compute_view_kernel(views: ViewGrid) -> FloatArray:
    """Return the (views, views) similarity kernel, which decays exponentially with the angle between two views."""
    poses = np.array([(yaw, pitch) for yaw in views.yaws for pitch in views.pitches])
    angular_distances: FloatArray = np.linalg.norm(poses[:, None] - poses, axis=2)
    return np.exp(-angular_distances / 20)


def _run_expectation_maximization(
    counts: FloatArray, sums: FloatArray, scatter_matrices: FloatArray, view_kernel: FloatArray, config: EMConfig
) -> tuple[FloatArray, FloatArray]:
    """Return the fields and the filters.

    `counts` is (views, people), `sums` is (views, people, rank) and `scatter_matrices` is (views, rank, rank).
    """
    view_count, _, rank = sums.shape
    view_totals = counts.sum(1)

    def shrink_statistic(statistic: FloatArray, prior_count: float) -> FloatArray:
        """Add to each view's `statistic` the kernel-weighted mean per image, multiplied by `prior_count`."""
        return statistic + np.tensordot(prior_count * view_kernel / (view_kernel @ view_totals)[:, None], statistic, 1)

    def add_noise_floor(noise: FloatArray) -> FloatArray:
        mean_variance: FloatArray = np.trace(noise, axis1=-2, axis2=-1)[..., None, None] / rank
        return noise + config.noise_floor * mean_variance * np.eye(rank)

    # Initialize with the linear discriminants of all views pooled.
    between_covariance = (sums.sum(0) / counts.sum(0)[:, None]).T @ sums.sum(0) / view_totals.sum()
    within_covariance = add_noise_floor(scatter_matrices.sum(0) / view_totals.sum() - between_covariance)
    eigenvalues, eigenvectors = scipy.linalg.eigh(
        between_covariance, within_covariance, subset_by_index=(rank - config.coefficient_count, rank - 1)
    )
    fields = np.tile(within_covariance @ eigenvectors * np.sqrt(np.maximum(eigenvalues, 1e-3)), (view_count, 1, 1))
    filters = np.linalg.solve(within_covariance, fields)
    for _ in range(config.iteration_count):
        precisions = np.tensordot(counts.T, fields.transpose(0, 2, 1) @ filters, 1) + np.eye(config.coefficient_count)
        covariances = np.linalg.inv(precisions)
        coefficients = (covariances @ (sums @ filters).sum(0)[..., None])[..., 0]
        second_moments = np.tensordot(counts, covariances + coefficients[:, :, None] * coefficients[:, None], 1)
        cross_moments = sums.transpose(0, 2, 1) @ coefficients
        fields = shrink_statistic(cross_moments, config.field_prior_count) @ np.linalg.inv(
            shrink_statistic(second_moments, config.field_prior_count)
        )
        explained_scatter = fields @ cross_moments.transpose(0, 2, 1)
        residual_scatter = (
            scatter_matrices
            - explained_scatter
            - explained_scatter.transpose(0, 2, 1)
            + fields @ second_moments @ fields.transpose(0, 2, 1)
        )
        noise = (
            shrink_statistic(residual_scatter, config.noise_prior_count)
            / (view_totals + config.noise_prior_count)[:, None, None]
        )
        filters = np.linalg.solve(add_noise_floor(noise), fields)
    # The prior on λ is isotropic, so any rotation is equivalent: sort the fields by frontal-view precision.
    frontal_index = view_totals.argmax()
    rotation = np.linalg.eigh(fields[frontal_index].T @ filters[frontal_index])[1][:, ::-1]
    return fields @ rotation, filters @ rotation
