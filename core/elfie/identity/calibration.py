"""Convert scores to likelihood ratios, with weights fitted on people who were not used to learn the matchers."""

from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from elfie.array_types import FloatArray

MAX_LOG_RATIO = 30.0
SPLINE_KNOTS = (0.15, 0.3)
"""The primary scores at which the log-ratio's curvature may change."""

_create_empty_array = partial(np.zeros, 0)


def apply_weights(terms: FloatArray, weights: FloatArray) -> FloatArray:
    """Return `terms` (..., n) · `weights`. A model from an earlier release has weights for the first terms only."""
    products: FloatArray = terms[..., : len(weights)] @ weights
    return products


def build_pixel_continuity_terms(similarity: float, degradations: FloatArray) -> FloatArray:
    return np.array([1.0, similarity, *degradations])


@dataclass(frozen=True, eq=False)
class Calibration:
    """The weights of log-likelihood ratios that are linear in their terms.

    They are fitted to whole tracks, not to frames: lighting, glasses and a chance resemblance persist throughout a
    track, so the score converges as probes accumulate, and so does the ratio.
    """

    score_weights: FloatArray
    quadratic_weight: float
    covariate_weights: FloatArray
    photo_count_weight: float
    degradation_weights: FloatArray
    """The fraction of a genuine score that is lost per unit of each degradation."""
    continuity_weights: FloatArray
    """For the ratio of the same face against another; see `ProbeAccumulator.build_continuity_terms`."""
    reliability_weights: FloatArray = field(default_factory=_create_empty_array)
    """Like `degradation_weights`, and also for the primary matcher's covariates."""
    interaction_weights: FloatArray = field(default_factory=_create_empty_array)
    """For the reliability, the covariates, their products with the primary score, and `SPLINE_KNOTS`."""
    relative_weights: FloatArray = field(default_factory=_create_empty_array)
    """Like `impostor_weights`, for the ratio of a person against a relative. Empty if none were seen in training."""
    failure_weights: FloatArray = field(default_factory=_create_empty_array)
    """The intercept and slope, in reliability, of the log-odds that a genuine score is like an impostor's."""
    pixel_continuity_weights: FloatArray = field(default_factory=_create_empty_array)
    """For the terms of `build_pixel_continuity_terms`."""

    @cached_property
    def impostor_weights(self) -> FloatArray:
        """The weights of `build_design_matrix`, for the ratio of a person against an unrelated impostor."""
        return np.hstack(
            [
                self.covariate_weights,
                self.score_weights,
                self.quadratic_weight,
                self.photo_count_weight,
                self.interaction_weights,
            ]
        )

    @property
    def has_relatives(self) -> bool:
        return len(self.relative_weights) > 0

    def build_design_matrix(
        self,
        scores: FloatArray,
        degradations: FloatArray,
        covariates: FloatArray,
        probe_count: float,
        photo_counts: FloatArray,
    ) -> FloatArray:
        """Return the terms (people, terms) for `scores` (matchers, people), of which the first is the primary one.

        If genuine scores are Gaussian about r and impostor scores about 0, the log-ratio has terms in r · score and r².
        So every term is scaled by the reliability r, and the log-ratio of an uninformative probe tends to 0.
        """
        primary = scores[0]
        track_terms = np.array([[1.0, 1 / max(probe_count, 1.0), *degradations]]).T.repeat(len(primary), 1)
        reliability = self.compute_reliability(np.vstack([track_terms[2:], covariates.T]).T)
        # Stacking one row per term copies contiguous memory, which matters in a large gallery.
        rows = [track_terms, scores, primary.clip(0) ** 2, 1 / photo_counts]
        interactions = [reliability, reliability * primary, covariates.T, covariates.T * primary]
        terms = np.vstack([*rows, *interactions, np.maximum(primary - np.array(SPLINE_KNOTS)[:, None], 0) ** 2])
        terms *= reliability
        return terms.T

    def compute_reliability(self, quality_losses: FloatArray) -> FloatArray:
        """Return the relative genuine score that is expected with `quality_losses`: degradations, then covariates."""
        return np.exp(-apply_weights(quality_losses, self.reliability_weights))

    def compute_failure_probability(self, reliability: FloatArray) -> FloatArray:
        """Return the probability that a track with this `reliability` has an uninformative score."""
        if not len(self.failure_weights):
            return np.zeros_like(reliability)
        intercept, slope = self.failure_weights
        return np.asarray(1 / (1 + np.exp(-intercept - slope * reliability)))

    def compute_quality_weight(self, degradations: FloatArray) -> float:
        """Return a probe's weight in a track's mean, which is 1 without degradations."""
        return float(np.exp(-2 * self.degradation_weights @ degradations))

    def compute_pixel_continuity(self, similarity: float, degradations: FloatArray) -> float:
        """Return the log-ratio that two patches, whose embeddings have this `similarity`, show the same face."""
        return float(
            apply_weights(build_pixel_continuity_terms(similarity, degradations), self.pixel_continuity_weights)
        )
