"""The recent posteriors of one track, as curves and as a table."""

import math
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Self

import numpy as np

from elfie.array_types import FloatArray
from elfie.faces.detector import is_overlapping
from elfie.geometry import Box
from elfie.identity.posterior import Posterior
from elfie.pipeline.results import TrackedFace

MAX_SAMPLE_COUNT = 3600
_MIN_PEAK_PROBABILITY = 0.001
_MIN_COMPETITOR_PEAK_PROBABILITY = 0.2
_MAX_MATCH_SECONDS = 0.25


@dataclass(frozen=True, slots=True)
class PosteriorSample:
    """`probe` is the posterior given only this frame's probe, if one was taken."""

    time: float
    frame_index: int
    box: Box
    posterior: Posterior
    probe: Posterior | None = None


@dataclass(frozen=True, eq=False)
class Curve:
    """One hypothesis's probability per sample, given all probes and given that sample's alone. NaN is missing."""

    prior: float
    integrated: FloatArray
    probes: FloatArray


@dataclass(frozen=True, eq=False)
class PosteriorCurves:
    """`seconds` count from the track's first sample. `curves` has the people in descending order, then None."""

    seconds: FloatArray
    curves: dict[str | None, Curve]


class PosteriorHistory:
    def __init__(self) -> None:
        self.samples: deque[PosteriorSample] = deque(maxlen=MAX_SAMPLE_COUNT)
        self._start_time = 0.0
        self._prior, self._unknown_prior = 0.0, 1.0

    def add_face(self, face: TrackedFace, time: float, frame_index: int) -> None:
        probe = face.probe
        if not self.samples:
            self._start_time = time
        elif self.samples[-1].frame_index == frame_index:
            previous = self.samples.pop()  # a paused frame was processed again
            probe = probe or previous.probe
        self._prior, self._unknown_prior = face.prior, face.unknown_prior
        self.samples.append(
            PosteriorSample(time, frame_index, face.box, Posterior(face.posterior, face.unknown), probe)
        )

    def has_face_at(self, box: Box, time: float) -> bool:
        """Return whether this track was at `box` at about `time`."""
        nearest = min(self.samples, key=lambda sample: abs(sample.time - time), default=None)
        return (
            nearest is not None and abs(nearest.time - time) <= _MAX_MATCH_SECONDS and is_overlapping(nearest.box, box)
        )

    def rewind_to(self, time: float) -> Self:
        """Drop the samples from `time` on."""
        while self.samples and self.samples[-1].time >= time:
            self.samples.pop()
        return self

    def rename_people(self, renames: Mapping[str, str]) -> None:
        def rename_posterior(posterior: Posterior) -> Posterior:
            people = {renames.get(name, name): probability for name, probability in posterior.people.items()}
            return Posterior(people, posterior.unknown)

        renamed = [
            replace(
                sample,
                posterior=rename_posterior(sample.posterior),
                probe=sample.probe and rename_posterior(sample.probe),
            )
            for sample in self.samples
        ]
        self.samples = deque(renamed, maxlen=MAX_SAMPLE_COUNT)

    def get_curves(self, span_seconds: float, max_people: int) -> PosteriorCurves:
        """Return the last `span_seconds` for the top candidate, then those with a recent peak, then the next best."""
        if not self.samples:
            return PosteriorCurves(np.empty(0), {})
        latest = self.samples[-1]
        recent = list(takewhile(lambda sample: sample.time >= latest.time - span_seconds, reversed(self.samples)))[::-1]
        current = latest.posterior.people
        recent_competitors = _rank_candidates(recent, _MIN_COMPETITOR_PEAK_PROBABILITY)
        names = list(dict.fromkeys([*list(current)[:1], *recent_competitors, *current]))[:max_people]
        names.sort(key=lambda name: -current.get(name, 0.0))
        posteriors, probes = [sample.posterior for sample in recent], [sample.probe for sample in recent]
        curves = {
            name: Curve(
                self._unknown_prior if name is None else self._prior,
                _extract_probabilities(posteriors, name),
                _extract_probabilities(probes, name),
            )
            for name in (*names, None)
        }
        return PosteriorCurves(np.array([sample.time - self._start_time for sample in recent]), curves)


def build_table(samples: Sequence[PosteriorSample]) -> tuple[list[str], list[list[object]]]:
    """Return a header and one row per sample. A cell is empty if that sample's posterior omits the person."""
    names = _rank_candidates(samples, _MIN_PEAK_PROBABILITY)
    rows: list[list[object]] = [
        [
            sample.frame_index,
            round(sample.time - samples[0].time, 3),
            sample.posterior.unknown,
            *(sample.posterior.people.get(name, "") for name in names),
        ]
        for sample in samples
    ]
    return ["frame", "seconds", "unknown", *names], rows


def _extract_probabilities(posteriors: Sequence[Posterior | None], name: str | None) -> FloatArray:
    """Return the probabilities of `name`, or of Unknown if it is None. Missing ones are NaN."""
    if name is None:
        return np.array([posterior.unknown if posterior else math.nan for posterior in posteriors])
    return np.array([posterior.people.get(name, math.nan) if posterior else math.nan for posterior in posteriors])


def _rank_candidates(samples: Sequence[PosteriorSample], min_probability: float) -> list[str]:
    """Return the people who reach `min_probability`, in descending order of their peak."""
    peaks: defaultdict[str, float] = defaultdict(float)
    for sample in samples:
        for name, probability in sample.posterior.people.items():
            if probability < min_probability:
                break  # the posterior is sorted in descending order
            peaks[name] = max(peaks[name], probability)
    return sorted(peaks, key=peaks.__getitem__, reverse=True)
