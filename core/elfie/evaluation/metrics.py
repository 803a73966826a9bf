"""Accuracy metrics. A fraction is in [0, 1], or None if its denominator is 0."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from elfie.evaluation.predictions import ClipPredictions, FramePrediction
from elfie.identity.config import MAX_REPORTED_CANDIDATE_COUNT

WARM_UP_SECONDS = 0.4
"""The interval at the start of each clip that `compute_named_fraction` excludes."""


@dataclass(frozen=True)
class Metrics:
    """The metrics of one method on a set of clips, as defined in docs/evaluation.md."""

    enrolled_clip_count: int
    impostor_clip_count: int
    frame_count: int
    detected_fraction: float | None
    rank1: float | None
    rank2: float | None
    cmc: list[float | None]
    frame_rank1: float | None
    named_fraction: float | None
    misidentified_fraction: float | None
    misidentified_clip_count: int
    median_convergence_frames: float | None
    mean_convergence_frames: float | None
    median_seconds_to_name: float | None


def compute_metrics(clips: Sequence[ClipPredictions]) -> Metrics:
    enrolled_clips = [clip for clip in clips if clip.true_name]
    ranks = [get_final_rank(clip) for clip in enrolled_clips]
    cmc = [
        compute_fraction(rank is not None and rank <= k for rank in ranks)
        for k in range(1, MAX_REPORTED_CANDIDATE_COUNT + 1)
    ]
    convergence_frames = [number for clip in enrolled_clips if (number := find_convergence_frame(clip))]
    latencies = [seconds for clip in enrolled_clips if (seconds := compute_seconds_to_name(clip)) is not None]
    return Metrics(
        enrolled_clip_count=len(enrolled_clips),
        impostor_clip_count=len(clips) - len(enrolled_clips),
        frame_count=sum(len(clip.frames) for clip in clips),
        detected_fraction=compute_fraction(frame.top_candidate is not None for clip in clips for frame in clip.frames),
        rank1=cmc[0],
        rank2=cmc[1],
        cmc=cmc,
        frame_rank1=compute_fraction(
            frame.top_candidate == clip.true_name for clip in enrolled_clips for frame in clip.frames
        ),
        named_fraction=compute_named_fraction(clips),
        misidentified_fraction=compute_misidentified_fraction(clips),
        misidentified_clip_count=count_misidentified_clips(clips),
        median_convergence_frames=median(convergence_frames) if convergence_frames else None,
        mean_convergence_frames=fmean(convergence_frames) if convergence_frames else None,
        median_seconds_to_name=median(latencies) if latencies else None,
    )


def compute_fraction(outcomes: Iterable[bool]) -> float | None:
    """Return the fraction of `outcomes` that are true."""
    values = list(outcomes)
    return sum(values) / len(values) if values else None


def get_final_rank(clip: ClipPredictions) -> int | None:
    """Return the 1-based rank of the true name in the last non-empty posterior, or None if it is absent."""
    ranking = next((list(frame.posterior) for frame in reversed(clip.frames) if frame.posterior), [])
    return ranking.index(clip.true_name) + 1 if clip.true_name in ranking else None


def find_convergence_frame(clip: ClipPredictions) -> int | None:
    """Return the 1-based frame number from which the true name stays the top candidate, ignoring faceless frames."""
    convergence_frame = None
    for frame_number, frame in enumerate(clip.frames, 1):
        if frame.top_candidate:
            convergence_frame = (convergence_frame or frame_number) if frame.top_candidate == clip.true_name else None
    return convergence_frame


def compute_seconds_to_name(clip: ClipPredictions) -> float | None:
    """Return the time from the first frame to the first correctly named frame, or None if there is none."""
    correct_frames = (frame for frame in clip.frames if frame.name and frame.name == clip.true_name)
    return next((frame.time - clip.frames[0].time for frame in correct_frames), None)


def compute_named_fraction(clips: Sequence[ClipPredictions]) -> float | None:
    """Return the fraction of enrolled people's frames, after `WARM_UP_SECONDS`, that have the true name."""
    return compute_fraction(
        frame.name == clip.true_name
        for clip in clips
        for frame in clip.frames
        if clip.true_name and round(frame.time - clip.frames[0].time, 3) >= WARM_UP_SECONDS
    )


def is_misidentified(clip: ClipPredictions, frame: FramePrediction) -> bool:
    return frame.name not in (None, clip.true_name)


def compute_misidentified_fraction(clips: Sequence[ClipPredictions]) -> float | None:
    return compute_fraction(is_misidentified(clip, frame) for clip in clips for frame in clip.frames)


def count_misidentified_clips(clips: Sequence[ClipPredictions]) -> int:
    return sum(any(is_misidentified(clip, frame) for frame in clip.frames) for clip in clips)
