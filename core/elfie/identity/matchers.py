"""Matchers: each builds a template from a person's photos, and scores a track against templates."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from elfie.array_types import FloatArray
from elfie.faces.aligned_face import AlignedFace
from elfie.geometry import l2_normalize
from elfie.lightfield.basis import LightFieldBasis, Observation

_LOW_RESOLUTION_WEIGHT = 0.7


class Matcher[Features](ABC):
    template_length: int

    @abstractmethod
    def extract_features(self, aligned_face: AlignedFace) -> Features:
        """Return the features of `aligned_face`, which do not depend on the gallery."""

    @abstractmethod
    def build_template(self, photos: Sequence[Features], low_resolution_photos: Iterable[Features]) -> FloatArray:
        """Return a vector of `template_length` for one person. `low_resolution_photos` is evaluated lazily."""

    @abstractmethod
    def compute_statistic(self, features: Features, templates: FloatArray) -> FloatArray:
        """Return the vector whose mean over a track's probes `compute_scores` takes."""

    @abstractmethod
    def compute_scores(self, statistic: FloatArray, templates: FloatArray) -> FloatArray:
        """Return the similarity to each of `templates` (people, length): about 0 for an impostor, at most 1."""

    def compute_covariates(self, statistic: FloatArray, templates: FloatArray) -> FloatArray:
        """Return (people, n) measures of how unreliable each score is, if the matcher has any."""
        return np.empty((len(templates), 0))


class LightFieldMatcher(Matcher[Observation]):
    """[ELF], on the feature that `observe` extracts. Its statistic has the layout of a template.

    With `should_normalize_mean`, a track's mean embedding is rescaled to unit length, so that averaging out noise
    raises the score. Otherwise the score is the mean over frames, as in the particle filter.
    """

    def __init__(
        self, basis: LightFieldBasis, observe: Callable[[AlignedFace], Observation], *, should_normalize_mean: bool
    ) -> None:
        self.basis, self._observe, self._should_normalize_mean = basis, observe, should_normalize_mean
        self.template_length = basis.coefficient_count

    def extract_features(self, aligned_face: AlignedFace) -> Observation:
        return self._observe(aligned_face)

    def build_template(self, photos: Sequence[Observation], low_resolution_photos: Iterable[Observation]) -> FloatArray:
        """Blend in the template of the low-resolution copies, which small faces match better."""
        coefficients = map(self.basis.estimate_coefficients, (photos, low_resolution_photos))
        full, low_resolution = map(self.basis.build_template, coefficients)
        return l2_normalize(full + _LOW_RESOLUTION_WEIGHT * low_resolution)

    def compute_embedding(self, features: Observation) -> FloatArray:
        return self.basis.compute_probe_embedding(features)

    def compute_statistic(self, features: Observation, templates: FloatArray) -> FloatArray:
        return self.compute_embedding(features)

    def compute_scores(self, statistic: FloatArray, templates: FloatArray) -> FloatArray:
        return templates @ (l2_normalize(statistic) if self._should_normalize_mean else statistic)
