"""The six local areas, their eigenspaces, and the Gaussian mixtures that represent one photo ([ZM] §2)."""

import warnings
from dataclasses import dataclass

import numpy as np

from elfie.array_types import FloatArray
from elfie.faces.aligned_face import AlignedFace
from elfie.faces.warping import CropSpec
from elfie.geometry import compose_affine, make_similarity

FACE_CROP = CropSpec(44, 60, 0.84, y_offset=0.01)
ROW_COUNT, COLUMN_COUNT = 3, 2
AREA_COUNT = ROW_COUNT * COLUMN_COUNT
DIMENSION_COUNT = 48
COMPONENT_COUNT = 3
"""H in the paper."""
DIRECTION_COUNT = 3
"""The rank of each component's covariance beyond the noise; a localization error has few degrees of freedom."""
COMPONENT_LENGTH = 1 + DIMENSION_COUNT * (1 + DIRECTION_COUNT)

_LOCALIZATION_SIGMA = 0.018  # the detectors' localization error: in face heights, log scale and radians
_LOCALIZATION_ERRORS = [
    make_similarity(np.exp(complex(scale, roll)), complex(x, y))
    for scale, roll, x, y in np.random.default_rng(0).normal(0, _LOCALIZATION_SIGMA, (36, 4))
]

# A few iterations of EM suffice. `catch_warnings` is not thread-safe, and templates are built in several threads.
warnings.filterwarnings("ignore", "Best performing initialization did not converge", module=r"sklearn\.mixture")


def extract_face_crop(aligned_face: AlignedFace, error: FloatArray | None = None) -> FloatArray:
    affine = aligned_face.face.affine if error is None else compose_affine(aligned_face.face.affine, error)
    return aligned_face.region.extract_normalized_crop(FACE_CROP, affine)


def simulate_localization_errors(aligned_face: AlignedFace) -> FloatArray:
    """Return the areas (errors, 6, pixels) of the crop under each synthetic localization error."""
    return np.array([split_areas(extract_face_crop(aligned_face, error)) for error in _LOCALIZATION_ERRORS])


def split_areas(crop: FloatArray) -> FloatArray:
    """Return the areas (6, pixels) of `crop`, in row-major order."""
    height, width = crop.shape
    return (
        crop.reshape(ROW_COUNT, height // ROW_COUNT, COLUMN_COUNT, width // COLUMN_COUNT)
        .transpose(0, 2, 1, 3)
        .reshape(AREA_COUNT, -1)
    )


@dataclass(frozen=True, eq=False)
class AreaSpaces:
    """Eq. 1: `axes` (6, pixels, dimensions) spans each area's eigenspace about `means` (6, pixels).

    The axes are scaled to unit within-person variance. `variances` (6, dimensions) is the variance over all people,
    which models an impostor.
    """

    means: FloatArray
    axes: FloatArray
    variances: FloatArray

    def project_areas(self, areas: FloatArray) -> FloatArray:
        """Project `areas` (..., 6, pixels) to (..., 6, dimensions)."""
        projected: FloatArray = ((areas - self.means)[..., None, :] @ self.axes)[..., 0, :]
        return projected

    def compute_impostor_log_densities(self, projected: FloatArray) -> FloatArray:
        densities: FloatArray = -0.5 * (projected**2 / self.variances + np.log(self.variances)).sum(-1)
        return densities


def fit_mixture(points: FloatArray) -> FloatArray:
    """Fit a mixture to one area's `points` (errors, dimensions) by EM; return (COMPONENT_COUNT, COMPONENT_LENGTH).

    A component's covariance is the unit noise plus its leading directions of localization error.
    """
    # scikit-learn is slow to import, and only this engine's enrollment needs it.
    from sklearn.mixture import GaussianMixture

    center = points.mean(0)
    subspace = np.linalg.svd(points - center, full_matrices=False)[2][: 2 * DIRECTION_COUNT]
    mixture = GaussianMixture(COMPONENT_COUNT, reg_covar=1, max_iter=5, init_params="random_from_data", random_state=0)
    mixture.fit(((points - center) @ subspace.T).astype(float))
    variances, directions = (array[..., -DIRECTION_COUNT:] for array in np.linalg.eigh(mixture.covariances_))
    precision_factors = (directions * np.sqrt((1 - 1 / variances).clip(0))[:, None]).transpose(0, 2, 1) @ subspace
    log_scales = np.log(mixture.weights_) - 0.5 * np.log(variances).sum(1)
    return np.column_stack(
        [log_scales, center + mixture.means_ @ subspace, precision_factors.reshape(COMPONENT_COUNT, -1)]
    )


def make_point_mixture(point: FloatArray) -> FloatArray:
    """Return the packed mixture at `point` with no localization error."""
    component = np.concatenate([[-np.log(COMPONENT_COUNT)], point, np.zeros(DIMENSION_COUNT * DIRECTION_COUNT)])
    return np.tile(component, (COMPONENT_COUNT, 1))


def compute_log_densities(mixtures: FloatArray, projected: FloatArray) -> FloatArray:
    """Evaluate Eq. 2 as a density: `projected` (6, dimensions) under `mixtures` (..., 6, components, length)."""
    residuals = projected[:, None] - mixtures[..., 1 : 1 + DIMENSION_COUNT]
    precision_factors = mixtures[..., 1 + DIMENSION_COUNT :].reshape(
        *mixtures.shape[:-1], DIRECTION_COUNT, DIMENSION_COUNT
    )
    projections = np.einsum("...kd,...d->...k", precision_factors, residuals)
    distances = np.einsum("...d,...d->...", residuals, residuals) - (projections**2).sum(-1)
    densities: FloatArray = np.logaddexp.reduce(mixtures[..., 0] - 0.5 * distances, axis=-1)
    return densities
