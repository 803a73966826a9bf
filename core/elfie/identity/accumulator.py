"""The evidence of several probes of one face."""

from typing import NamedTuple

import numpy as np

from elfie.array_types import FloatArray
from elfie.geometry import l2_normalize
from elfie.identity.calibration import MAX_LOG_RATIO, apply_weights
from elfie.identity.fusion import ScoreFusion
from elfie.identity.probe import Probe
from elfie.identity.templates import TemplateSet

_INDEPENDENCE_SECONDS = 0.2  # the spacing of the calibration's probes; closer ones share their weight
_MAX_TOTAL_WEIGHT = 12.0  # in undegraded probes, so that the mean follows slow changes


class LogRatios(NamedTuple):
    """Each person's log-likelihood ratios. With `failure_probability`, they are uninformative."""

    against_impostor: FloatArray
    against_relative: FloatArray | None
    failure_probability: FloatArray | float = 0.0


class ProbeAccumulator:
    """The quality-weighted mean of a track's probes."""

    def __init__(self, fusion: ScoreFusion, templates: TemplateSet, probe: Probe) -> None:
        self._fusion, self._templates, self._calibration = fusion, templates, fusion.calibration
        self.mean = probe
        self.total_weight = self._calibration.compute_quality_weight(probe.degradations)
        self._probe_count = 1.0

    def add_probe(self, probe: Probe, elapsed_seconds: float = np.inf) -> None:
        """Add `probe`, which was taken `elapsed_seconds` after the previous one."""
        independence = min(1.0, elapsed_seconds / _INDEPENDENCE_SECONDS)
        weight = independence * self._calibration.compute_quality_weight(probe.degradations)
        self.total_weight = min(self.total_weight, _MAX_TOTAL_WEIGHT) + weight
        self._probe_count += independence
        fraction, mean = weight / (self.total_weight + 1e-9), self.mean

        def interpolate(old: FloatArray, new: FloatArray) -> FloatArray:
            return old + fraction * (new - old)

        self.mean = Probe(
            interpolate(mean.embedding, probe.embedding),
            interpolate(mean.patch_embedding, probe.patch_embedding),
            interpolate(mean.area_embeddings, probe.area_embeddings),
            {name: interpolate(old, probe.statistics[name]) for name, old in mean.statistics.items()},
            interpolate(mean.degradations, probe.degradations),
        )

    def compute_scores(self) -> FloatArray:
        """Return the scores (matchers, people) of the mean."""
        statistics, vectors = self.mean.statistics, self._templates.vectors
        matchers = self._fusion.matchers.items()
        return np.array([matcher.compute_scores(statistics[name], vectors[name]) for name, matcher in matchers])

    def compute_covariates(self) -> FloatArray:
        name, primary_matcher = next(iter(self._fusion.matchers.items()))
        return primary_matcher.compute_covariates(self.mean.statistics[name], self._templates.vectors[name])

    def build_design_matrix(self, scores: FloatArray, min_photo_count: int = 1) -> FloatArray:
        photo_counts = np.maximum(self._templates.photo_counts, min_photo_count)
        return self._calibration.build_design_matrix(
            scores, self.mean.degradations, self.compute_covariates(), self._probe_count, photo_counts
        )

    def compute_log_ratios(self, scores: FloatArray, min_photo_count: int = 1) -> LogRatios:
        """Return the ratios for `scores`. A template of fewer than `min_photo_count` photos counts as that many."""
        terms, calibration = self.build_design_matrix(scores, min_photo_count), self._calibration
        impostor, relative = (
            apply_weights(terms, weights).clip(-MAX_LOG_RATIO, MAX_LOG_RATIO)
            for weights in (calibration.impostor_weights, calibration.relative_weights)
        )
        failure_probability = calibration.compute_failure_probability(terms[:, 0])
        return LogRatios(impostor, relative if calibration.has_relatives else None, failure_probability)

    def compute_view_change(self, probe: Probe) -> float:
        """Return how much the degradations of `probe` and of the mean differ, as a fraction of a genuine score."""
        return float(self._calibration.degradation_weights @ abs(probe.degradations - self.mean.degradations))

    def build_continuity_terms(self, probe: Probe) -> FloatArray:
        """Return the terms of `compute_continuity`. A new occlusion changes the embedding, but not every area."""
        mean, matcher = self.mean, self._fusion.continuity_matcher
        similarity = matcher.compute_scores(mean.embedding, probe.embedding[None])[0]
        area_similarity = np.sort((l2_normalize(mean.area_embeddings) * probe.area_embeddings).sum(1))[-2:].mean()
        degradations = np.maximum(mean.degradations, probe.degradations)
        covariates = matcher.compute_covariates(probe.embedding, mean.embedding[None])[0]
        reliability = self._calibration.compute_reliability(np.concatenate([degradations, covariates]))
        patch_similarity = l2_normalize(mean.patch_embedding) @ probe.patch_embedding
        interactions = (reliability * similarity, reliability**2, 1 / self._probe_count)
        return np.array([1.0, similarity, area_similarity, *degradations, patch_similarity, *interactions, *covariates])

    def compute_continuity(self, probe: Probe) -> float:
        """Return the log-likelihood ratio that `probe` shows this face and not another."""
        log_ratio = apply_weights(self.build_continuity_terms(probe), self._calibration.continuity_weights)
        return float(log_ratio.clip(-MAX_LOG_RATIO, MAX_LOG_RATIO))
