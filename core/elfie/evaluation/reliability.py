"""Calibration of the posterior: confidence against empirical accuracy."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from elfie.evaluation.metrics import compute_fraction
from elfie.evaluation.predictions import ClipPredictions

MIN_HIGH_CONFIDENCE = 0.95
_BIN_EDGES = (0.0, 0.05, 0.2, 0.4, 0.6, 0.8, MIN_HIGH_CONFIDENCE, 1.0)


@dataclass(frozen=True)
class ConfidenceBin:
    """The frames whose confidence is in [`lower_edge`, `upper_edge`). The last bin includes 1."""

    lower_edge: float
    upper_edge: float
    frame_count: int
    mean_confidence: float
    accuracy: float


@dataclass(frozen=True)
class HighConfidenceAccuracy:
    """The accuracy over the frames with a probability of at least `MIN_HIGH_CONFIDENCE`."""

    frame_count: int
    accuracy: float | None


@dataclass(frozen=True)
class Reliability:
    bins: list[ConfidenceBin]
    confident_person: HighConfidenceAccuracy
    confident_unknown: HighConfidenceAccuracy


def compute_reliability(clips: Sequence[ClipPredictions]) -> Reliability:
    """Bin the frames that have a face by confidence. In an impostor's clip, the top candidate is always incorrect."""
    labeled_frames = [(frame, clip.true_name) for clip in clips for frame in clip.frames if frame.top_candidate]
    samples_by_bin: list[list[tuple[float, bool]]] = [[] for _ in _BIN_EDGES[1:]]
    for frame, true_name in labeled_frames:
        bin_index = bisect_right(_BIN_EDGES[1:-1], frame.confidence)
        samples_by_bin[bin_index].append((frame.confidence, frame.top_candidate == true_name))
    bins = [
        ConfidenceBin(lower_edge, upper_edge, len(samples), *map(fmean, zip(*samples, strict=True)))
        for (lower_edge, upper_edge), samples in zip(pairwise(_BIN_EDGES), samples_by_bin, strict=True)
        if samples
    ]
    person_outcomes = [is_correct for _, is_correct in samples_by_bin[-1]]
    unknown_outcomes = [
        true_name is None for frame, true_name in labeled_frames if frame.unknown_probability >= MIN_HIGH_CONFIDENCE
    ]
    return Reliability(
        bins,
        HighConfidenceAccuracy(len(person_outcomes), compute_fraction(person_outcomes)),
        HighConfidenceAccuracy(len(unknown_outcomes), compute_fraction(unknown_outcomes)),
    )
