"""Find the upright orientation of a photo or portrait that has no EXIF tag.

Detectors accept many inverted faces, and unrelated inverted faces have similar embeddings. The aligner's face
classifier is selective for upright faces, so its log-odds rank the four orientations.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from elfie.array_types import Image
from elfie.faces.detector import is_overlapping
from elfie.faces.face import Face, Portrait
from elfie.faces.portrait import extract_portrait
from elfie.faces.warping import FaceRegion
from elfie.geometry import get_affine_roll

if TYPE_CHECKING:
    from elfie.faces.aligner import Aligner

type FaceDetection = Callable[[Image], Sequence[Face]]

_CERTAIN_LOG_ODDS = 4.6  # probability 0.99; no other orientation is tried
_NO_FACE_LOG_ODDS = 3.0  # assigned to an image without faces, so that a rotation needs a confident one
_ROTATION_MARGIN = 0.5  # log-odds by which a rotation must exceed the original orientation
_MAX_ROLL_DEGREES = 45
_ROTATE_CODES = {180: cv2.ROTATE_180, 90: cv2.ROTATE_90_CLOCKWISE, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


class OrientedImage(NamedTuple):
    """`image` is the input rotated clockwise by `rotation_degrees`, and `faces` are in its pixels."""

    image: Image
    faces: Sequence[Face]
    rotation_degrees: int = 0


def detect_upright_faces(detect_faces: FaceDetection, aligner: Aligner, image: Image) -> OrientedImage:
    """Return `image` in its upright orientation, with its faces. A clearly upright image costs one detection."""
    return _select_orientation(detect_faces, aligner, OrientedImage(image, detect_faces(image)))


def orient_portrait(detect_faces: FaceDetection, aligner: Aligner, portrait: Portrait) -> Portrait:
    """Return `portrait` itself if it is upright, or else an upright crop of it."""

    def detect_central_faces(image: Image) -> list[Face]:
        # A rotation about the center leaves the portrait's own face near its original box.
        return [face for face in detect_faces(image) if is_overlapping(face.box, portrait.face.box)]

    oriented = _select_orientation(detect_central_faces, aligner, OrientedImage(portrait.image, [portrait.face]))
    if not oriented.rotation_degrees:
        return portrait
    face = oriented.faces[0]
    original_size = portrait.original_size * face.size / portrait.face.size
    return replace(extract_portrait(oriented.image, face), original_size=original_size)


def _select_orientation(detect_faces: FaceDetection, aligner: Aligner, original: OrientedImage) -> OrientedImage:
    best = original
    best_log_odds = _compute_upright_log_odds(aligner, original) if original.faces else _NO_FACE_LOG_ODDS
    for degrees, rotate_code in _ROTATE_CODES.items():
        if best_log_odds >= _CERTAIN_LOG_ODDS:
            break
        image = cv2.rotate(original.image, rotate_code)
        candidate = OrientedImage(image, detect_faces(image), degrees)
        log_odds = _compute_upright_log_odds(aligner, candidate)
        if log_odds > best_log_odds + (_ROTATION_MARGIN if best is original else 0):
            best, best_log_odds = candidate, log_odds
    return best


def _compute_upright_log_odds(aligner: Aligner, oriented: OrientedImage) -> float:
    """Return the highest log-odds, over `oriented.faces`, of being an upright face."""
    confidence = max(
        (
            aligner.align_face(FaceRegion(oriented.image, face.affine)).confidence
            for face in oriented.faces
            if abs(math.degrees(get_affine_roll(face.affine))) <= _MAX_ROLL_DEGREES
        ),
        default=0.0,
    )
    confidence = float(np.clip(confidence, 1e-9, 1 - 1e-9))
    return math.log(confidence / (1 - confidence))
