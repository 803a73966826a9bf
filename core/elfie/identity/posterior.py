"""The reported form of a posterior."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from elfie.array_types import FloatArray
from elfie.identity.config import MAX_REPORTED_CANDIDATE_COUNT


class Posterior(NamedTuple):
    """`people` holds the most probable names in descending order. With all others and `unknown` it sums to 1."""

    people: Mapping[str, float]
    unknown: float

    @property
    def top_candidate(self) -> str | None:
        return next(iter(self.people), None)

    @property
    def top_probability(self) -> float:
        return next(iter(self.people.values()), 0.0)


def summarize_probabilities(probabilities: FloatArray, names: Sequence[str]) -> Posterior:
    """Convert the `probabilities` of `names`, followed by that of Unknown. Excluded people, at 0, are omitted."""
    count = min(MAX_REPORTED_CANDIDATE_COUNT, len(names))
    indices = np.argpartition(-probabilities[:-1], count - 1)[:count].tolist()
    ranked = sorted(((float(probabilities[index]), names[index]) for index in indices), reverse=True)
    people = {name: probability for probability, name in ranked if probability > 0}
    return Posterior(MappingProxyType(people), float(probabilities[-1]))
