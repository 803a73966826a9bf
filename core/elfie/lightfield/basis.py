"""The eigen light-field basis, and the estimation of a person's coefficients in it ([ELF] §3)."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from elfie.array_types import FloatArray
from elfie.geometry import l2_normalize
from elfie.lightfield.views import ViewGrid


class Observation(NamedTuple):
    """One image's feature (length,), and its pose in degrees."""

    feature: FloatArray
    yaw: float
    pitch: float


@dataclass(frozen=True, eq=False)
class LightFieldBasis:
    """Eq. 3 as a probability model, for any per-view feature x:

        x = means[v] + axes @ (fields[v] @ λ + ε),    λ ~ N(0, I),    ε ~ N(0, Σ[v])

    λ is the identity and ε is the within-person variation in view v. `axes` (length, rank) is an orthonormal basis that
    keeps the model small, `fields` (views, rank, coefficients) are the eigen light-fields, and `filters` is
    Σ⁻¹ @ fields. `variances` (views, length) is the variance of each element of x.
    """

    views: ViewGrid
    means: FloatArray
    variances: FloatArray
    axes: FloatArray
    fields: FloatArray
    filters: FloatArray

    @property
    def coefficient_count(self) -> int:
        """The length of λ."""
        return int(self.fields.shape[2])

    def estimate_coefficients(self, observations: Iterable[Observation]) -> FloatArray:
        """Return the λ that best explains `observations`, in any number and any poses (Algorithm 1).

        This solves the normal equations of Eq. 5. Weighting by Σ⁻¹ discounts lighting and expression, and the prior
        keeps the equations well posed for any number of views.
        """
        precision, information_vector = (
            np.zeros((self.coefficient_count, self.coefficient_count), np.float32),
            np.zeros(self.coefficient_count, np.float32),
        )
        for observation in observations:
            information_vector += self.compute_information_vector(observation)
            precision += self.compute_precision(observation.yaw, observation.pitch)
        return self.solve_coefficients(precision, information_vector)

    def solve_coefficients(self, precision: FloatArray, information_vector: FloatArray) -> FloatArray:
        """Return the posterior mean of λ, given the sums of `precision` and `information_vector` over some images."""
        matrix = precision + np.eye(self.coefficient_count, dtype=np.float32)
        # NumPy's solver takes four times as long at this size.
        column = information_vector.astype(matrix.dtype)[:, None]
        return np.asarray(cv2.solve(matrix, column, flags=cv2.DECOMP_CHOLESKY)[1].ravel(), matrix.dtype)

    def render_feature(self, coefficients: FloatArray, yaw: float, pitch: float) -> FloatArray:
        """Return the feature of the person with `coefficients` at `yaw` and `pitch` degrees (Eq. 3)."""
        feature = np.zeros(len(self.axes), np.float32)
        for view, weight, side in self.views.get_interpolation_weights(yaw, pitch):
            stored = self.means[view] + self.axes @ (self.fields[view] @ coefficients)
            feature += weight * self.views.mirror_feature(stored, side)
        return feature

    def compute_information_vector(self, observation: Observation) -> FloatArray:
        """Return one image's term of the right-hand side of the normal equations."""
        information_vector = np.zeros(self.coefficient_count, np.float32)
        for view, weight, side in self.views.get_interpolation_weights(observation.yaw, observation.pitch):
            centered = self.views.mirror_feature(observation.feature, side) - self.means[view]
            information_vector += weight * (centered @ self.axes @ self.filters[view])
        return information_vector

    def compute_precision(self, yaw: float, pitch: float) -> FloatArray:
        """Return one image's term of the left-hand side of the normal equations."""
        terms = [
            weight * self._precisions[view] for view, weight, _ in self.views.get_interpolation_weights(yaw, pitch)
        ]
        return np.asarray(sum(terms))

    def build_template(self, coefficients: FloatArray) -> FloatArray:
        """Return the unit vector that represents a person in matching; see `compute_probe_embedding`."""
        return l2_normalize(coefficients * self._template_scales)

    def convert_template_to_coefficients(self, template: FloatArray) -> FloatArray:
        """Return the λ of typical norm that has this `template`."""
        typical_norm = np.sqrt((self._frontal_information / (1 + self._frontal_information)).sum())
        coefficients: FloatArray = typical_norm * l2_normalize(template / self._template_scales)
        return coefficients

    def compute_probe_embedding(self, observation: Observation) -> FloatArray:
        """Return the unit vector that represents an image in matching.

        In the log-ratio of an image's likelihood under a person to that under the prior, the only term that depends
        on both is λ · information vector. Embedding · template is that term with both norms removed, so that it does
        not shrink with contrast, and with the leading coefficients attenuated, because illumination also changes those.
        """
        return l2_normalize(self.compute_information_vector(observation) * self.embedding_scales)

    @cached_property
    def embedding_scales(self) -> FloatArray:
        return (1 + self._frontal_information) ** -0.5 * self._frontal_information**-0.25

    @cached_property
    def _template_scales(self) -> FloatArray:
        return (1 + self._frontal_information) ** 0.5 * self._frontal_information**-0.25

    @cached_property
    def _frontal_information(self) -> FloatArray:
        """The precision of each coefficient given one frontal image, relative to the prior."""
        return np.maximum(np.diag(self.compute_precision(0, 0)), 1e-3)

    @cached_property
    def _precisions(self) -> FloatArray:
        products = self.fields.transpose(0, 2, 1) @ self.filters
        return (products + products.transpose(0, 2, 1)) / 2
