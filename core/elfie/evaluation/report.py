"""The results of one evaluation, from which both report.json and report.html are written."""

from collections.abc import Sequence
from dataclasses import dataclass

from elfie.evaluation.metrics import Metrics, compute_metrics, find_convergence_frame, get_final_rank, is_misidentified
from elfie.evaluation.predictions import ClipPredictions, FramePrediction
from elfie.evaluation.reliability import Reliability
from elfie.evaluation.tables import Table
from elfie.evaluation.thresholds import OperatingPoint, StrictnessSuggestion
from elfie.options import Strictness


@dataclass(frozen=True)
class ClipCurves:
    """One entry per frame, None without a face. A competitor is the likeliest person other than the true one."""

    times: list[float]
    true_probabilities: list[float | None]
    competitor_probabilities: list[float | None]
    unknown_probabilities: list[float | None]
    names: list[str | None]


@dataclass(frozen=True)
class ClipReport:
    relative_path: str
    true_name: str | None
    rank: int | None
    convergence_frame: int | None
    seconds_to_name: float | None
    detected_fraction: float | None
    named_fraction: float | None
    misidentified_fraction: float | None
    incorrect_names: list[str]
    curves: ClipCurves


@dataclass(frozen=True)
class Report:
    version: str
    engine_name: str
    strictness: Strictness
    seed: int
    person_count: int
    photo_count: int
    impostor_names: list[str]
    metrics: Metrics
    operating_points: list[OperatingPoint]
    suggestion: StrictnessSuggestion
    reliability: Reliability
    experiment_tables: Sequence[Table]
    clips: list[ClipReport]
    failures: list[str]
    notes: list[str]


def build_clip_report(clip: ClipPredictions) -> ClipReport:
    metrics = compute_metrics([clip])
    return ClipReport(
        relative_path=f"{clip.path.parent.name}/{clip.path.name}",
        true_name=clip.true_name,
        rank=get_final_rank(clip),
        convergence_frame=find_convergence_frame(clip),
        seconds_to_name=metrics.median_seconds_to_name,
        detected_fraction=metrics.detected_fraction,
        named_fraction=metrics.named_fraction,
        misidentified_fraction=metrics.misidentified_fraction,
        incorrect_names=sorted({frame.name for frame in clip.frames if frame.name and is_misidentified(clip, frame)}),
        curves=_build_curves(clip),
    )


def _build_curves(clip: ClipPredictions) -> ClipCurves:
    probabilities = [_get_probabilities(frame, clip.true_name) for frame in clip.frames]
    true, competitor, unknown = map(list, zip(*probabilities, strict=True))
    times = [round(frame.time - clip.frames[0].time, 3) for frame in clip.frames]
    return ClipCurves(times, true, competitor, unknown, [frame.name for frame in clip.frames])


def _get_probabilities(
    frame: FramePrediction, true_name: str | None
) -> tuple[float | None, float | None, float | None]:
    """Return the probabilities of `true_name`, the competitor and unknown. A name outside the posterior has 0."""
    if not frame.top_candidate:
        return None, None, None
    true = round(frame.posterior.get(true_name, 0.0), 6) if true_name else None
    competitor = max((value for name, value in frame.posterior.items() if name != true_name), default=0.0)
    return true, round(competitor, 6), round(frame.unknown_probability, 6)
