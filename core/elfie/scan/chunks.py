"""Splitting a recording at keyframes, and recognizing the sampled frames of one part."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from elfie.errors import ElfieError
from elfie.faces.face import Portrait
from elfie.identity.features import FaceFeatures
from elfie.media.base import TIME_TOLERANCE_SECONDS, Frame, FrameSource, SourceError
from elfie.media.files import VideoFile
from elfie.pipeline.recognizer import Recognizer
from elfie.pipeline.results import Result, Status
from elfie.scan.config import ScanConfig


class Chunk(NamedTuple):
    """In seconds. Both are on the sampling grid, so the chunk's last frame is also sampled by the next chunk."""

    start: float
    end: float


class TrackViews(NamedTuple):
    """What a track's recognizer held at one frame, for matching the face to visitors later."""

    features: list[FaceFeatures]
    portraits: list[Portrait]


@dataclass(frozen=True, eq=False)
class FrameSample:
    """`result.frame` is the index in the recording. `views` has an entry for each track that may be a visitor."""

    result: Result
    views: Mapping[int, TrackViews]


def plan_chunks(source: FrameSource, config: ScanConfig) -> list[Chunk]:
    """Return overlapping chunks that cover `source`. They do not depend on the number of cores."""
    interval, min_seconds = config.sample_interval_seconds, config.min_chunk_seconds
    is_video = isinstance(source, VideoFile)
    seek_times: Sequence[float] = source.list_keyframe_times() if isinstance(source, VideoFile) else []
    duration = (source.frame_count or 0) / source.fps
    starts = [0.0]
    for time in seek_times if is_video else range(math.ceil(duration)):
        if starts[-1] + min_seconds <= time <= duration - min_seconds / 2:
            starts.append(math.ceil(time / interval) * interval)
    overlap = math.ceil(config.overlap_seconds / interval) * interval
    return [Chunk(start, next_start + overlap) for start, next_start in pairwise([*starts, math.inf])]


def recognize_chunk(
    source: FrameSource, recognizer: Recognizer, chunk: Chunk, config: ScanConfig, on_error: Callable[[str], object]
) -> Iterator[FrameSample]:
    """Yield the samples of `chunk`, up to the first one at or after its end. Pass unreadable input to `on_error`.

    For the chunk that starts at 0, `source` must not have been read yet.
    """
    recognizer.reset()
    if chunk.start:
        source.seek(source.find_frame_index(chunk.start))
    while frame := _read_frame(source, on_error):
        result = recognizer.update(frame.image, frame.time)
        views = {
            face.track: TrackViews(recognizer.get_probe_features(face.track), recognizer.best_portraits(face.track))
            for face in result.faces
            if face.status is Status.UNKNOWN or face.has_weak_evidence
        }
        yield FrameSample(Result(frame.index, result.time, result.faces, result.is_track_limit_reached), views)
        time = frame.time + TIME_TOLERANCE_SECONDS
        if time >= chunk.end:
            break
        is_undecided = any(face.status is Status.CHECKING and not face.has_weak_evidence for face in result.faces)
        interval = config.sample_interval_seconds / (config.undecided_sample_factor if is_undecided else 1)
        source.skip_to((math.floor((time + TIME_TOLERANCE_SECONDS) / interval) + 1) * interval)
    if isinstance(source, VideoFile):
        try:
            source.check_damage()
        except SourceError as error:
            on_error(str(error))


def _read_frame(source: FrameSource, on_error: Callable[[str], object]) -> Frame | None:
    while True:
        try:
            return source.read()
        except ElfieError as error:
            on_error(str(error))
            # Any other error concerns one image file in a directory.
            if isinstance(error, SourceError):
                return None
