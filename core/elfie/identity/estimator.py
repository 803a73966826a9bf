"""A Bayes filter over {people, Unknown} × {the probe at which the face was last replaced}."""

from collections.abc import Collection
from copy import copy
from dataclasses import dataclass

import numpy as np

from elfie.array_types import FloatArray, IntArray
from elfie.identity.accumulator import LogRatios, ProbeAccumulator
from elfie.identity.change_point import ChangePoint, Predecessor
from elfie.identity.config import IdentityConfig
from elfie.identity.fusion import PATCHES, ScoreFusion
from elfie.identity.posterior import Posterior, summarize_probabilities
from elfie.identity.probe import Probe
from elfie.identity.templates import TemplateSet

# The calibration accepts a lower score from fewer photos, which would name more strangers.
_MIN_PHOTO_COUNT = 3


@dataclass(eq=False)
class _Hypothesis:
    """The face has been the same since the probe numbered `start_index`."""

    start_index: int
    change_point: ChangePoint | None
    """None for the track's first probe."""
    accumulator: ProbeAccumulator
    scores: FloatArray
    log_ratios: LogRatios
    probability: float = 1.0

    def set_scores(self, scores: FloatArray) -> None:
        self.scores, self.log_ratios = scores, self.accumulator.compute_log_ratios(scores, _MIN_PHOTO_COUNT)


class IdentityEstimator:
    """Online change-point detection: each probe continues every hypothesis, and starts one in which the face is new.

    The posterior is the mixture over the hypotheses. Every probe revises the probability of each earlier change point.
    """

    def __init__(self, fusion: ScoreFusion, templates: TemplateSet, probe: Probe, config: IdentityConfig) -> None:
        self._fusion, self._templates, self._config = fusion, templates, config
        self._prior_odds = 1 / max(len(templates) + config.unknown_prior_count, config.min_unknown_prior_odds)
        self._relative_odds = np.interp(len(templates), config.household_size_range, config.relative_prior_odds)
        self._hypotheses = [self._start_hypothesis(0, None, probe)]
        self._update_shortlist()

    @property
    def start_index(self) -> int:
        """The number of the first probe of the current face, under the most probable hypothesis."""
        return self._hypotheses[0].start_index

    @property
    def replacement_probability(self) -> float:
        """The probability that the face was replaced after the probe numbered `start_index`."""
        return sum(item.probability for item in self._hypotheses if item.start_index > self.start_index)

    @property
    def total_weight(self) -> float:
        return self._hypotheses[0].accumulator.total_weight

    @property
    def prior(self) -> FloatArray:
        """The probabilities of the people and Unknown without evidence."""
        log_ratios = np.zeros(len(self._templates))
        has_relatives = self._fusion.calibration.has_relatives
        return self._compute_probabilities(LogRatios(log_ratios, log_ratios if has_relatives else None))

    def add_probe(self, probe: Probe, elapsed_seconds: float, replacement_log_odds: float) -> float:
        """Add `probe`, given the prior `replacement_log_odds`. Return the posterior probability of a replacement."""
        predecessors = [
            Predecessor(item.probability, copy(item.accumulator), self._compute_probabilities(item.log_ratios))
            for item in self._hypotheses
        ]
        change_point = ChangePoint(replacement_log_odds, predecessors, self._last_probe.accumulator)
        for hypothesis in self._hypotheses:
            hypothesis.accumulator.add_probe(probe, elapsed_seconds)
            hypothesis.set_scores(hypothesis.accumulator.compute_scores())
        newest = self._start_hypothesis(self._last_probe.start_index + 1, change_point, probe)

        # A hypothesis holds if the face was replaced at its change point and at no later one.
        *later, earliest = hypotheses = sorted([newest, *self._hypotheses], key=lambda item: -item.start_index)
        earliest.probability = 1.0
        for hypothesis in later:
            hypothesis.probability = earliest.probability * self._compute_change_probability(hypothesis)
            earliest.probability -= hypothesis.probability
        ranking = sorted(hypotheses, key=lambda item: -item.probability)[: self._config.max_hypothesis_count]
        self._hypotheses = [item for item in ranking if item.probability >= self._config.min_hypothesis_probability]
        self._update_shortlist()
        return newest.probability

    def set_filter_scores(self, filter_scores: FloatArray) -> None:
        """Replace the probes' patch scores by `filter_scores`, which is Eq. 8 for `shortlist_templates`."""
        scores = self._hypotheses[0].scores.copy()
        scores[list(self._fusion.matchers).index(PATCHES), self._shortlist] = filter_scores
        self._hypotheses[0].set_scores(scores)

    def compute_posterior(self, replacement_probability: float = 0.0, rejected_ids: Collection[int] = ()) -> Posterior:
        """Return the posterior. With `replacement_probability` the face is new, and nothing is known about it."""
        is_allowed = (
            np.append(np.isin(self._templates.person_ids, list(rejected_ids), invert=True), True)
            if rejected_ids
            else True
        )
        probabilities = np.zeros(len(self._templates) + 1)
        for hypothesis in self._hypotheses:
            odds = self._compute_probabilities(hypothesis.log_ratios) * is_allowed
            probabilities += hypothesis.probability * odds / odds.sum()
        if replacement_probability:
            probabilities += replacement_probability * (self.prior * is_allowed - probabilities)
        return summarize_probabilities(probabilities / probabilities.sum(), self._templates.names)

    def compute_probe_posterior(self) -> Posterior:
        """Return the posterior given only the last probe."""
        return summarize_probabilities(self._compute_probabilities(self._last_probe.log_ratios), self._templates.names)

    def _start_hypothesis(self, start_index: int, change_point: ChangePoint | None, probe: Probe) -> _Hypothesis:
        accumulator = ProbeAccumulator(self._fusion, self._templates, probe)
        scores = accumulator.compute_scores()
        log_ratios = accumulator.compute_log_ratios(scores, _MIN_PHOTO_COUNT)
        self._last_probe = _Hypothesis(start_index, None, copy(accumulator), scores, log_ratios)
        return _Hypothesis(start_index, change_point, accumulator, scores, log_ratios)

    def _compute_change_probability(self, hypothesis: _Hypothesis) -> float:
        assert hypothesis.change_point, "only the earliest hypothesis can start at the track's first probe"
        ratios = np.exp(hypothesis.log_ratios.against_impostor)
        new_face_likelihood = (1 + self._prior_odds * ratios.sum()) / (1 + self._prior_odds * len(ratios))
        likelihoods = np.append(ratios, 1) / new_face_likelihood
        return hypothesis.change_point.compute_probability(hypothesis.accumulator.mean, likelihoods, self._config)

    def _compute_probabilities(self, log_ratios: LogRatios) -> FloatArray:
        """Return those of the people, and then of Unknown: an unrelated impostor, or a relative of any person."""
        ratios, unknown_odds = np.exp(log_ratios.against_impostor), 1.0
        if log_ratios.against_relative is not None:
            unknown_odds += (
                self._prior_odds * self._relative_odds * float(ratios @ np.exp(-log_ratios.against_relative))
            )
        odds = self._prior_odds * (ratios + log_ratios.failure_probability * (1 - ratios))
        probabilities: FloatArray = np.append(odds, unknown_odds) / (odds.sum() + unknown_odds)
        return probabilities

    def _update_shortlist(self) -> None:
        log_ratios, size = self._hypotheses[0].log_ratios.against_impostor, self._config.shortlist_size
        self._shortlist: IntArray = np.argpartition(-log_ratios, min(size, len(log_ratios)) - 1)[:size]
        self.shortlist_templates = self._templates.vectors[PATCHES][self._shortlist]
