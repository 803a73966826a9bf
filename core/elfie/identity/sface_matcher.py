"""[ELF] on a network's embedding, against a population."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from elfie.array_types import FloatArray
from elfie.faces.aligned_face import AlignedFace
from elfie.geometry import l2_normalize
from elfie.identity.embedding_quality import NetworkFeatures, QualityModel
from elfie.identity.matchers import LightFieldMatcher
from elfie.identity.population import PopulationModel
from elfie.lightfield.basis import LightFieldBasis, Observation

_COVARIATE_COUNT = 2
_TYPICAL_LOG_DENSITY = -0.45  # the 90th percentile of the population


@dataclass(frozen=True, eq=False)
class EmbeddingModel:
    """The views of `basis` are yaw by image quality."""

    basis: LightFieldBasis
    population: PopulationModel
    quality: QualityModel


class SFaceMatcher(LightFieldMatcher):
    """A template or statistic is the population-centered embedding, then the loss of quality and the excess density."""

    def __init__(self, model: EmbeddingModel, run_network: Callable[[AlignedFace], NetworkFeatures]) -> None:
        super().__init__(
            model.basis, lambda face: model.quality.build_observation(run_network(face)), should_normalize_mean=True
        )
        self.run_network = run_network
        self._population = model.population
        self.template_length += _COVARIATE_COUNT

    def build_template(self, photos: Sequence[Observation], low_resolution_photos: Iterable[Observation]) -> FloatArray:
        template = self.basis.build_template(self.basis.estimate_coefficients(photos))
        return self._append_covariates(template, float(np.mean([photo.pitch for photo in photos])))

    def compute_embedding(self, features: Observation) -> FloatArray:
        return self._append_covariates(super().compute_embedding(features), features.pitch)

    def compute_scores(self, statistic: FloatArray, templates: FloatArray) -> FloatArray:
        return templates[:, :-_COVARIATE_COUNT] @ l2_normalize(statistic[:-_COVARIATE_COUNT])

    def compute_covariates(self, statistic: FloatArray, templates: FloatArray) -> FloatArray:
        return np.hstack(np.broadcast_arrays(statistic[-_COVARIATE_COUNT:], templates[:, -_COVARIATE_COUNT:]))

    def _append_covariates(self, embedding: FloatArray, quality_loss: float) -> FloatArray:
        centered, log_density = self._population.center_embedding(embedding)
        return np.concatenate(
            [centered, [max(quality_loss, 0), max(log_density - _TYPICAL_LOG_DENSITY, 0)]], dtype=np.float32
        )
