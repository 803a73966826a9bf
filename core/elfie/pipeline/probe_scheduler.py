"""Select the detections to probe, by expected information gain."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from elfie.identity.posterior import Posterior


@dataclass(frozen=True)
class ProbeSchedulerConfig:
    min_information_gain: float = 0.025
    """In nats. A costly matcher runs only if a probe is expected to reduce the uncertainty by this much."""
    min_entropy: float = 0.045
    """In nats. This allowance for errors of the model lets a much better view revise a confident decision."""
    decorrelation_seconds: float = 1.0
    """The interval after which a probe is assumed to be independent of the previous one."""
    max_verification_count: int = 1
    """Per frame, unless they are urgent. Verifying a whole crowd at once would stall a live source."""
    urgent_probability: float = 0.3
    """The probability of a replacement above which a verification is never postponed."""


class ProbeRequest(NamedTuple):
    replacement_probability: float
    """0 unless the face needs verification."""
    is_informative: bool
    """True if a detection like the last one would be worth a probe."""


def select_verifications[Key](requests: Mapping[Key, ProbeRequest], config: ProbeSchedulerConfig) -> set[Key]:
    """Return the keys of the faces to verify in this frame, which are those that were most probably replaced."""
    probabilities = {key: probability for key, (probability, _) in requests.items() if probability}
    ranking = sorted(probabilities, key=lambda key: -probabilities[key])
    urgent_keys = {key for key in ranking if probabilities[key] > config.urgent_probability}
    return urgent_keys.union(ranking[: config.max_verification_count])


def estimate_information_gain(
    posterior: Posterior,
    quality_weight: float,
    total_weight: float,
    elapsed_seconds: float,
    config: ProbeSchedulerConfig,
) -> float:
    """Return the entropy of the top candidate, times the fraction of it that a probe is expected to remove.

    That fraction is small if the probe's `quality_weight` is low, if it adds little to the `total_weight` of the
    earlier probes, or if few `elapsed_seconds` have passed since the last one.
    """
    probability = min(max(posterior.top_probability, 1e-9), 1 - 1e-9)
    entropy = -probability * math.log(probability) - (1 - probability) * math.log1p(-probability)
    novelty = min(1.0, elapsed_seconds / config.decorrelation_seconds)
    return max(entropy, config.min_entropy) * novelty * quality_weight**2 / (quality_weight + total_weight)
