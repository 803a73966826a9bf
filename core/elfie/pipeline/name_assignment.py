"""Convert posteriors to names and statuses."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from elfie.identity.posterior import Posterior
from elfie.pipeline.results import Status
from elfie.tracking.track import TrackUpdate

NAME_RELEASE_THRESHOLD = 0.5


@dataclass(frozen=True)
class NamingConfig:
    unknown_threshold: float = 0.95
    unknown_release_threshold: float = 0.8
    min_unknown_bayes_factor: float = 4.0
    """The status is UNKNOWN only if the evidence has multiplied the odds of Unknown by this factor."""
    weak_evidence_seconds: float = 3.0
    max_replacement_probability: float = 0.15
    """A name loses its hysteresis at a cut, or if a replacement's probability × quality weight² exceeds this."""

    max_priority_log_odds: float = 8.0
    """The cap on the log-odds in a priority, since a photo matches as well as its subject. The next three add to it."""
    motion_priority: float = 3.0
    log_size_priority: float = 6.0
    current_name_priority: float = 1.5


def get_candidate_name(
    candidate: str | None, probability: float, current_name: str | None, threshold: float
) -> str | None:
    """Apply hysteresis: a name appears at `threshold`, and stays down to `NAME_RELEASE_THRESHOLD`."""
    required = min(NAME_RELEASE_THRESHOLD, threshold) if candidate == current_name else threshold
    return candidate if probability >= required else None


class NameAssigner:
    """One face's name and status."""

    def __init__(self, time: float, config: NamingConfig) -> None:
        self.name: str | None = None
        self.status = Status.CHECKING
        self.has_weak_evidence = False
        self._decision_time, self._config = time, config

    def assign_name(self, name: str | None, posterior: Posterior, unknown_prior: float, time: float) -> None:
        """Set the status. Unknown needs evidence beyond `unknown_prior`, so an uninformative face stays CHECKING."""
        config, was_unknown = self._config, self.status is Status.UNKNOWN
        threshold = config.unknown_release_threshold if was_unknown else config.unknown_threshold
        min_odds = config.min_unknown_bayes_factor * unknown_prior
        has_evidence = posterior.unknown * (1 - unknown_prior) >= min_odds * (1 - posterior.unknown)
        is_unknown = has_evidence and posterior.unknown >= threshold
        self.name, self.status = name, Status.NAMED if name else Status.UNKNOWN if is_unknown else Status.CHECKING
        if self.status is not Status.CHECKING:
            self._decision_time = time
        self.has_weak_evidence = time - self._decision_time > config.weak_evidence_seconds


class NameRequest(NamedTuple):
    update: TrackUpdate
    posterior: Posterior
    current_name: str | None
    match_probability: float
    """The top probability given the probes alone, so that a postponed verification does not move a name."""


def assign_unique_names(requests: Sequence[NameRequest], threshold: float, config: NamingConfig) -> list[str | None]:
    """Return a name or None for each of `requests`, with no name twice.

    Of two faces of one person, the one that moves and is larger is the person, and the other a photo or reflection.
    """

    def get_priority(index: int) -> tuple[bool, float]:
        update, _, current_name, probability = requests[index]
        log_odds = math.log((probability + 1e-12) / (1 - probability + 1e-12))
        return update.is_confirmed, (
            min(log_odds, config.max_priority_log_odds)
            + config.motion_priority * update.has_moved
            + config.log_size_priority * math.log(update.face.size)
            + config.current_name_priority * (current_name is not None)
        )

    names: list[str | None] = [None] * len(requests)
    for index in sorted(range(len(requests)), key=get_priority, reverse=True):
        update, posterior, current_name, _ = requests[index]
        name = get_candidate_name(posterior.top_candidate, posterior.top_probability, current_name, threshold)
        if update.is_nameable and name not in names:
            names[index] = name
    return names
