"""The threshold sweep, and the strictness that it suggests."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from elfie.evaluation.metrics import compute_misidentified_fraction, compute_named_fraction, count_misidentified_clips
from elfie.evaluation.predictions import ClipPredictions
from elfie.options import Strictness
from elfie.pipeline.name_assignment import get_candidate_name

_STRICTNESS_BY_THRESHOLD = {strictness.threshold: strictness for strictness in Strictness}
THRESHOLDS = sorted(
    {0.5, 0.65, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.998, 0.999, 0.9997, 0.9999, *_STRICTNESS_BY_THRESHOLD}
)
# Both are required to suggest `relaxed`.
_MIN_IMPOSTOR_COUNT = 10
_MIN_NAMED_FRACTION_GAIN = 0.02


@dataclass(frozen=True)
class OperatingPoint:
    """The metrics at one `threshold`. `strictness` is the level with that threshold, if there is one."""

    threshold: float
    strictness: Strictness | None
    named_fraction: float | None
    misidentified_fraction: float | None
    misidentified_clip_count: int


@dataclass(frozen=True)
class StrictnessSuggestion:
    strictness: Strictness
    reason: str


def reassign_names(clip: ClipPredictions, threshold: float) -> ClipPredictions:
    """Return `clip` with the names that its recorded posteriors give at `threshold`, with per-track hysteresis."""
    names_by_track: dict[int | None, str | None] = {}
    frames = []
    for frame in clip.frames:
        current_name = names_by_track.get(frame.track_id)
        names_by_track[frame.track_id] = get_candidate_name(
            frame.top_candidate, frame.confidence, current_name, threshold
        )
        frames.append(replace(frame, name=names_by_track[frame.track_id]))
    return replace(clip, frames=frames)


def sweep_thresholds(clips: Sequence[ClipPredictions]) -> list[OperatingPoint]:
    return [_compute_operating_point(clips, threshold) for threshold in THRESHOLDS]


def _compute_operating_point(clips: Sequence[ClipPredictions], threshold: float) -> OperatingPoint:
    reassigned_clips = [reassign_names(clip, threshold) for clip in clips]
    return OperatingPoint(
        threshold,
        _STRICTNESS_BY_THRESHOLD.get(threshold),
        compute_named_fraction(reassigned_clips),
        compute_misidentified_fraction(reassigned_clips),
        count_misidentified_clips(reassigned_clips),
    )


def suggest_strictness(
    operating_points: Sequence[OperatingPoint], clips: Sequence[ClipPredictions]
) -> StrictnessSuggestion:
    """Suggest `strict` if `balanced` misidentifies a frame, and `relaxed` only if enough impostors test it."""
    points_by_strictness = {point.strictness: point for point in operating_points}
    relaxed = points_by_strictness[Strictness.RELAXED]
    balanced = points_by_strictness[Strictness.BALANCED]
    strict = points_by_strictness[Strictness.STRICT]
    clips_with_faces = [clip for clip in clips if any(frame.top_candidate for frame in clip.frames)]
    impostor_count = len({clip.path.parent for clip in clips_with_faces if clip.true_name is None})
    gain = (relaxed.named_fraction or 0) - (balanced.named_fraction or 0)
    gain_text = f"names {100 * gain:.0f} more frames in 100"

    strictness = Strictness.BALANCED
    if strict.misidentified_clip_count:
        strictness = Strictness.STRICT
        reason = "Even strict shows a wrong name here. Check those clips' labels, and enroll photos from this camera."
    elif balanced.misidentified_clip_count:
        strictness = Strictness.STRICT
        reason = "Balanced shows a wrong name in these clips, and strict shows none."
    elif not clips_with_faces:
        reason = "No face was found in these clips, so this is only the default."
    elif relaxed.misidentified_clip_count:
        reason = "Relaxed shows a wrong name in these clips, and balanced shows none."
    elif gain < _MIN_NAMED_FRACTION_GAIN:
        reason = "It shows no wrong name, and relaxed would gain little."
        if not impostor_count:
            reason += " No stranger was seen, though, so add clips of people who are not enrolled."
    elif impostor_count < _MIN_IMPOSTOR_COUNT:
        reason = (
            f"Relaxed {gain_text} with no wrong name, but it takes clips of {_MIN_IMPOSTOR_COUNT} strangers to trust "
            f"that, and these show {impostor_count}."
        )
    else:
        strictness = Strictness.RELAXED
        reason = f"It {gain_text} than balanced, and none of the {impostor_count} strangers."
    return StrictnessSuggestion(strictness, reason)
