"""The probability that a track's face was replaced just before one probe, given all probes since."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from elfie.array_types import FloatArray
from elfie.identity.accumulator import ProbeAccumulator
from elfie.identity.config import IdentityConfig
from elfie.identity.probe import Probe


class Predecessor(NamedTuple):
    """One hypothesis about the face, as it was before the change point."""

    probability: float
    accumulator: ProbeAccumulator
    identity_probabilities: FloatArray
    """Of the people, and then of Unknown."""


@dataclass(frozen=True)
class ChangePoint:
    """Later probes count only through their mean, since they are correlated.

    A long occlusion is therefore no more evidence than a short one, and that evidence decays when the face returns.
    """

    prior_log_odds: float
    predecessors: Sequence[Predecessor]
    previous_probe: ProbeAccumulator

    def compute_probability(self, mean: Probe, likelihoods: FloatArray, config: IdentityConfig) -> float:
        """Return the probability of the replacement, given the `mean` of the probes since.

        `likelihoods` are those of `mean` under each person and Unknown, relative to its likelihood for a new face.
        The same face either resembles the track so far, or has changed its view and resembles only its templates.
        """
        previous_continuity, same_face_likelihood = self.previous_probe.compute_continuity(mean), 0.0
        for probability, accumulator, identity_probabilities in self.predecessors:
            view_change = accumulator.compute_view_change(mean) / config.full_view_change
            view_change_probability = float(np.interp(view_change**2, (0, 1), config.view_change_probabilities))
            terms = identity_probabilities * likelihoods
            # Faces in the same light resemble each other, so probes that contradict the identity override that.
            consistency = min(1.0, float(terms.sum()))
            # The previous probe follows a smooth turn, and the accumulator's mean exposes a dissolve.
            track_likelihood = consistency * math.exp((previous_continuity + accumulator.compute_continuity(mean)) / 2)
            template_likelihood = float(terms[:-1].sum())
            same_face_likelihood += probability * (
                (1 - view_change_probability) * track_likelihood + view_change_probability * template_likelihood
            )
        prior_odds = math.exp(self.prior_log_odds)
        return prior_odds / (prior_odds + same_face_likelihood)
