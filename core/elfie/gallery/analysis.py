"""Find the faces in a photo, and select the one to enroll."""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from elfie.array_types import Image
from elfie.errors import ElfieError
from elfie.faces.face import Face, Portrait
from elfie.faces.orientation import detect_upright_faces, orient_portrait
from elfie.faces.portrait import extract_portrait
from elfie.faces.quality import QualityIssue, find_quality_issues
from elfie.gallery.records import compute_digest
from elfie.geometry import Box
from elfie.identity.templates import Template, stack_templates
from elfie.media.photos import read_photo

if TYPE_CHECKING:
    from elfie.engines.engine import Engine
    from elfie.identity.features import FaceFeatures

MATCH_LOG_RATIO = 7.0
"""Above this natural-log likelihood ratio, two sets of portraits are taken to show one person."""

_MAX_FACE_COUNT = 40
_MAX_OVERVIEW_SIDE = 1200  # pixels
_MIN_VISIBLE_FRACTION = 0.65


@dataclass(frozen=True, eq=False)
class AnalyzedPortrait:
    """An upright portrait and what one engine extracted from it. Instances compare and hash by identity."""

    portrait: Portrait
    features: FaceFeatures
    template: Template
    quality_issues: tuple[QualityIssue, ...]


@dataclass(frozen=True, eq=False)
class PhotoAnalysis:
    """The faces in one photo, largest first. `primary_index` is that of the face which dominates the composition.

    `overview` is a reduced copy of a photo with no face or several, and `boxes` locate `faces` in its pixels.
    `rotation_degrees` is the clockwise rotation that made the photo upright.
    """

    label: str
    source_digest: bytes
    faces: Sequence[AnalyzedPortrait] = ()
    primary_index: int | None = None
    overview: Image | None = None
    boxes: Sequence[Box] = ()
    rotation_degrees: int = 0


def analyze_portrait(engine: Engine, portrait: Portrait) -> AnalyzedPortrait:
    """Analyze `portrait`, or an upright crop of it if it is rotated."""
    return _analyze_upright_portrait(engine, orient_portrait(engine.detect_faces, engine.aligner, portrait))


def _analyze_upright_portrait(engine: Engine, portrait: Portrait) -> AnalyzedPortrait:
    features = engine.extract_features(portrait)
    return AnalyzedPortrait(portrait, features, engine.build_template([features]), find_quality_issues(portrait))


def analyze_photo(
    engine: Engine, photo: str | Path | Image, label: str | None = None, known_digests: Container[bytes] = ()
) -> PhotoAnalysis:
    """Detect the faces in a file or BGR array. Raise `ElfieError` if it cannot be read.

    `label` defaults to the path. A photo whose digest is in `known_digests` is not searched for faces.
    """
    label = label or ("photo" if isinstance(photo, np.ndarray) else str(photo))
    image = _load_image(photo, label)
    source_digest = compute_digest(image)
    if source_digest in known_digests:
        return PhotoAnalysis(label, source_digest)
    image, faces, rotation_degrees = detect_upright_faces(engine.detect_faces, engine.aligner, image)
    if len(faces) == 1:
        portrait = _analyze_upright_portrait(engine, extract_portrait(image, faces[0]))
        return PhotoAnalysis(label, source_digest, [portrait], 0, rotation_degrees=rotation_degrees)
    faces = faces[:_MAX_FACE_COUNT]
    # One face of a group may be inverted although the photo is upright.
    portraits = [analyze_portrait(engine, extract_portrait(image, face)) for face in faces]
    primary_face = select_primary_face(faces, image.shape)
    primary_index = None if primary_face is None else faces.index(primary_face)
    scale = min(_MAX_OVERVIEW_SIDE / max(image.shape), 1.0)
    overview_size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    overview = cv2.resize(image, overview_size, interpolation=cv2.INTER_AREA)
    boxes = [Box(*(value * scale for value in face.box)) for face in faces]
    return PhotoAnalysis(label, source_digest, portraits, primary_index, overview, boxes, rotation_degrees)


def select_face_index(engine: Engine, analysis: PhotoAnalysis, references: Sequence[AnalyzedPortrait]) -> int | None:
    """Return the index of the only face that matches `references`, or else `analysis.primary_index`."""
    if references and len(analysis.faces) > 1:
        templates = stack_templates([engine.build_template([reference.features for reference in references])])
        matching_indices = [
            index
            for index, face in enumerate(analysis.faces)
            if engine.compute_log_likelihood_ratios(templates, [face.features])[0] > MATCH_LOG_RATIO
        ]
        if len(matching_indices) == 1:
            return matching_indices[0]
    return analysis.primary_index


def select_primary_face(faces: Sequence[Face], image_shape: Sequence[int]) -> Face | None:
    """Return the face that is clearly larger or more central than all others, or None if there is no such face."""
    height, width = image_shape[:2]
    image_box = Box(0, 0, width, height)
    # A face that the image border truncates belongs to a bystander.
    faces = [f for f in faces if f.box.compute_intersection_over_min(image_box) >= _MIN_VISIBLE_FRACTION] or faces

    def get_center_distance(face: Face) -> float:
        x, y = face.box.center
        return math.hypot(x / width - 0.5, y / height - 0.5)

    def is_dominant(face: Face, other: Face) -> bool:
        size_ratio = face.size / other.size
        distance_margin = get_center_distance(other) - get_center_distance(face)
        return (
            size_ratio >= 2.5
            or (size_ratio >= 1.4 and distance_margin >= 0)
            or (size_ratio >= 1.1 and distance_margin >= 0.25)
        )

    return next((face for face in faces if all(other is face or is_dominant(face, other) for other in faces)), None)


def _load_image(photo: str | Path | Image, label: str) -> Image:
    if not isinstance(photo, np.ndarray):
        return read_photo(photo)
    if photo.dtype != np.uint8 or photo.shape[2:] != (3,) or photo.size == 0:
        raise ElfieError(f"{label}: expected uint8 BGR pixels (height, width, 3), not {photo.dtype} {photo.shape}")
    return np.ascontiguousarray(photo)
