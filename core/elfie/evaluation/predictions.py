"""Per-frame predictions of the methods under evaluation."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from elfie.evaluation.dataset import Clip, IssueLog
from elfie.media.base import Frame
from elfie.media.sources import open_source
from elfie.pipeline.recognizer import Recognizer
from elfie.progress import ProgressCallback, scale_progress


@dataclass(frozen=True, slots=True)
class FramePrediction:
    """The prediction for the largest face in a frame. `posterior` is in descending order, and empty without a face."""

    time: float
    posterior: Mapping[str, float] = field(default_factory=dict)
    unknown_probability: float = 0.0
    name: str | None = None
    track_id: int | None = None

    @property
    def top_candidate(self) -> str | None:
        return next(iter(self.posterior), None)

    @property
    def confidence(self) -> float:
        """The posterior probability of `top_candidate`."""
        return next(iter(self.posterior.values()), 0.0)


@dataclass(frozen=True)
class ClipPredictions:
    """One method's predictions for the clip at `path`. `true_name` is None for an impostor."""

    path: Path
    true_name: str | None
    frames: Sequence[FramePrediction]


class Method(Protocol):
    """A recognition method under evaluation."""

    @property
    def stride(self) -> int:
        """The method receives every `stride`-th frame."""

    @property
    def is_stateful(self) -> bool:
        """True if a prediction depends on earlier frames."""

    def reset(self) -> None: ...

    def predict_frame(self, frame: Frame) -> FramePrediction: ...


@dataclass(frozen=True, eq=False)
class RecognizerMethod:
    """The production pipeline. If `is_stateful` is false, `recognizer` is reset before every frame."""

    recognizer: Recognizer
    is_stateful: bool = True
    stride: int = 1

    def reset(self) -> None:
        self.recognizer.reset()

    def predict_frame(self, frame: Frame) -> FramePrediction:
        if not self.is_stateful:
            self.reset()
        faces = self.recognizer.update(frame.image, frame.time).faces
        if not faces:
            return FramePrediction(frame.time)
        face = max(faces, key=lambda face: face.box.height)
        return FramePrediction(frame.time, face.posterior, face.unknown, face.name, face.track)


PredictionsByMethod = Mapping[Method, Sequence[ClipPredictions]]


def collect_predictions(
    clips: Sequence[Clip],
    select_methods: Callable[[Clip], Collection[Method]],
    issue_log: IssueLog,
    progress: ProgressCallback | None = None,
) -> PredictionsByMethod:
    """Run `select_methods(clip)` on each clip, decoding each frame once.

    A clip that fails to decode is recorded in `issue_log` and excluded for all methods. `progress` counts frames.
    """
    predictions: defaultdict[Method, list[ClipPredictions]] = defaultdict(list)
    start, total = 0, sum(clip.frame_count for clip in clips)
    for clip in clips:
        clip_progress = scale_progress(progress, start, start + clip.frame_count, total)
        frames_by_method: dict[Method, list[FramePrediction]] = {method: [] for method in select_methods(clip)}
        for method in frames_by_method:
            method.reset()
        with issue_log.record_errors(), open_source(clip.path) as source:
            for frame in source if frames_by_method else ():
                for method, frames in frames_by_method.items():
                    if frame.index % method.stride == 0:
                        frames.append(method.predict_frame(frame))
                # The metadata's frame count can be too low, or 0.
                clip_progress(frame.index + 1, max(frame.index + 1, clip.frame_count))
            for method, frames in frames_by_method.items():
                predictions[method].append(ClipPredictions(clip.path, clip.true_name, frames))
        start += clip.frame_count
    return predictions
