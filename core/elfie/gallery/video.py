"""Select enrollment views from a video of one person."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from elfie.errors import ElfieError
from elfie.faces.eyes import measure_eye_contrast
from elfie.gallery.analysis import AnalyzedPortrait, PhotoAnalysis, analyze_photo, select_face_index
from elfie.gallery.clustering import cluster_portraits, find_majority_cluster
from elfie.media.base import Frame, FrameSource
from elfie.media.sources import open_source
from elfie.progress import ProgressCallback

if TYPE_CHECKING:
    from elfie.engines.engine import Engine

_MAX_SAMPLE_COUNT = 40
_MIN_SAMPLE_INTERVAL_SECONDS = 0.15
_MIN_SEEK_INTERVAL_SECONDS = 3.0  # a seek decodes from the previous keyframe, so shorter gaps are read through
_UNKNOWN_LENGTH_INTERVAL_SECONDS = 0.5
_YAW_BIN_DEGREES = 25
_MAX_YAW_DEGREES = 60  # leaves five bins
_MAX_PITCH_DEGREES = 20
_CONFIDENCE_MARGIN = 0.05  # below the median; such a face is usually occluded or its pose is misestimated
_MIN_RELATIVE_EYE_CONTRAST = 0.8  # of the median; below it the eyes are closed or blurred


def analyze_video(
    engine: Engine, path: Path, references: Sequence[AnalyzedPortrait], progress: ProgressCallback | None = None
) -> list[PhotoAnalysis]:
    """Return the best distinct views of the person in most frames of `path`, each as a photo with one face.

    `references` select among several faces in a frame. Raise `ElfieError` if the video is unreadable or has no subject.
    """
    samples: dict[AnalyzedPortrait, PhotoAnalysis] = {}
    has_faces = False
    with open_source(path) as source:
        for frame in _sample_frames(source):
            analysis = analyze_photo(engine, frame.image, f"{path} at {frame.time:.1f} s")
            has_faces |= bool(analysis.faces)
            if (index := select_face_index(engine, analysis, references)) is not None:
                face = analysis.faces[index]
                samples[face] = PhotoAnalysis(analysis.label, analysis.source_digest, [face], 0)
            if progress:
                progress(frame.index + 1, max(source.frame_count or 0, frame.index + 1))
    if not has_faces:
        raise ElfieError(f"{path}: no face found")
    subject_faces = find_majority_cluster(cluster_portraits(engine, list(samples)))
    if not subject_faces:
        raise ElfieError(f"{path}: the video shows several people and no clear subject; trim it to one of them")
    return [samples[face] for face in _select_distinct_views(subject_faces)]


def _sample_frames(source: FrameSource) -> Iterator[Frame]:
    """Yield at most `_MAX_SAMPLE_COUNT` evenly spaced frames."""
    spacing = (source.frame_count or 0) / _MAX_SAMPLE_COUNT or _UNKNOWN_LENGTH_INTERVAL_SECONDS * source.fps
    step = math.ceil(max(spacing, _MIN_SAMPLE_INTERVAL_SECONDS * source.fps))
    for index in range(0, step * _MAX_SAMPLE_COUNT, step):
        if index and step >= _MIN_SEEK_INTERVAL_SECONDS * source.fps:
            source.seek(index)
        frame = next((frame for frame in source if frame.index >= index), None)
        if frame is None:
            return
        yield frame


def _select_distinct_views(faces: Sequence[AnalyzedPortrait]) -> list[AnalyzedPortrait]:
    """Select at most one face for each yaw bin, from frontal outward, by eye contrast."""
    faces = [item for item in faces if not item.quality_issues] or faces
    faces = [item for item in faces if abs(item.portrait.face.yaw) <= _MAX_YAW_DEGREES] or faces
    faces = [item for item in faces if abs(item.portrait.face.pitch) <= _MAX_PITCH_DEGREES] or faces
    min_confidence = np.median([item.portrait.face.confidence for item in faces]) - _CONFIDENCE_MARGIN
    faces = [item for item in faces if item.portrait.face.confidence >= min_confidence]
    contrasts = {item: measure_eye_contrast(item.portrait.image, item.portrait.face) for item in faces}
    min_contrast = _MIN_RELATIVE_EYE_CONTRAST * np.median(list(contrasts.values()))

    def get_yaw_bin(item: AnalyzedPortrait) -> int:
        return round(item.portrait.face.yaw / _YAW_BIN_DEGREES)

    views: dict[int, AnalyzedPortrait] = {}
    for item in sorted(faces, key=lambda item: (abs(get_yaw_bin(item)), -contrasts[item])):
        yaw_distances = (abs(item.portrait.face.yaw - view.portrait.face.yaw) for view in views.values())
        if contrasts[item] >= min_contrast and min(yaw_distances, default=math.inf) >= _YAW_BIN_DEGREES / 2:
            views.setdefault(get_yaw_bin(item), item)
    return list(views.values())
