"""The face detector interface, and the operations that are built on it."""

from collections.abc import Callable, Iterable
from typing import Protocol

import cv2
import numpy as np

from elfie.array_types import FloatArray, Image
from elfie.faces.face import Face, get_bounding_box
from elfie.faces.warping import FaceRegion, resize_image
from elfie.geometry import Box, compose_affine, get_affine_roll, get_affine_scale, make_similarity

MATCH_OVERLAP_THRESHOLD = 0.5
"""Two boxes whose intersection over the smaller area exceeds this value contain the same face."""

MAX_PROPOSAL_COUNT = 160

_MAX_UPRIGHT_ROLL = np.pi / 3
_PHOTO_SEARCH_SIDES = ((160, 512), (1280,), (2560,))  # pixels; each group is tried only if the earlier ones fail
_PHOTO_PADDING = 48  # pixels, so that a face that fills the photo is detected


class Detector(Protocol):
    @property
    def activation_threshold(self) -> float:
        """The confidence that is required to start a track or to enroll. `detect_in_region` requires less."""

    @property
    def upright_threshold(self) -> float:
        """A confidence that a face rarely reaches unless it is upright in its region."""

    def propose_regions(self, image: Image) -> list[FloatArray]:
        """Return approximate affines of face candidates at least 26 px high, in descending order of score."""

    def detect_in_region(self, region: FaceRegion) -> Face | None:
        """Return the aligned face near the center of `region`, in the coordinates of the whole image."""


def is_overlapping(first: Box, second: Box) -> bool:
    return first.compute_intersection_over_min(second) > MATCH_OVERLAP_THRESHOLD


def suppress_non_maxima[Item](
    items: Iterable[Item], is_duplicate: Callable[[Item, Item], bool], max_count: int | None = None
) -> list[Item]:
    """Return the first `max_count` of `items`, which are sorted by score, that duplicate no earlier selected item."""
    selected: list[Item] = []
    for item in items:
        if len(selected) == max_count:
            break
        if not any(is_duplicate(item, other) for other in selected):
            selected.append(item)
    return selected


def is_same_region(first: FloatArray, second: FloatArray) -> bool:
    """Return whether two face affines have a similar scale and overlapping boxes."""
    is_similar_scale = 0.6 < get_affine_scale(first) / get_affine_scale(second) < 1.7
    return is_similar_scale and is_overlapping(get_bounding_box(first, 0), get_bounding_box(second, 0))


def propose_at_scale(detector: Detector, image: Image, scale: float) -> list[FloatArray]:
    """Return the proposals on a copy of `image` resized by `scale`, in the pixels of `image`."""
    resized, to_image = resize_image(image, scale)
    return [compose_affine(to_image, affine) for affine in detector.propose_regions(resized)]


def refine_detection(detector: Detector, image: Image, affine: FloatArray) -> Face | None:
    """Align the face near `affine` in two passes, of which the second sees it upright and centered."""
    face = detector.detect_in_region(FaceRegion(image, affine))
    return face and detector.detect_in_region(FaceRegion(image, face.affine))


def propose_rolled_faces(detector: Detector, image: Image, scale: float) -> list[FloatArray]:
    """Like `propose_at_scale`, for faces that are rolled by 90°, 180° or 270°."""
    resized, to_image = resize_image(image, scale)
    proposals = []
    for _ in range(3):
        to_image = compose_affine(to_image, make_similarity(1j, resized.shape[1] - 1))
        resized = cv2.rotate(resized, cv2.ROTATE_90_COUNTERCLOCKWISE)
        proposals += [compose_affine(to_image, affine) for affine in detector.propose_regions(resized)]
    return proposals


def detect_in_any_orientation(detector: Detector, image: Image, affine: FloatArray) -> Face | None:
    """Return the face near `affine` if it is confident enough to start a track.

    A detector also responds to a sideways or inverted face, with wrong landmarks and a lower confidence. So a rolled
    face must reach `upright_threshold`, and a face below it is tried in the other three orientations.
    """
    face = refine_detection(detector, image, affine)
    if face is None or face.confidence < detector.activation_threshold:
        return None
    if face.confidence >= detector.upright_threshold:
        return face
    if abs(get_affine_roll(affine)) > _MAX_UPRIGHT_ROLL:
        return None
    for rotation in (-1, 1j, -1j):
        rolled = refine_detection(detector, image, compose_affine(affine, make_similarity(rotation, 0)))
        is_rolled = rolled is not None and abs(get_affine_roll(rolled.affine)) > _MAX_UPRIGHT_ROLL
        if rolled and is_rolled and rolled.confidence >= detector.upright_threshold:
            return rolled
    return face


def detect_faces(detector: Detector, image: Image) -> list[Face]:
    """Return the faces in a photo of any size, largest first.

    A higher resolution is searched only if the lower ones have no face, so faces far smaller than the largest are
    not reported.
    """
    image_side = max(image.shape[:2])
    padding = (_PHOTO_PADDING, _PHOTO_PADDING)
    faces: list[Face] = []
    for search_sides in _PHOTO_SEARCH_SIDES:
        for search_side in search_sides:
            resized, to_image = resize_image(image, min(search_side / image_side, 2.0))
            for affine in detector.propose_regions(np.pad(resized, (padding, padding, (0, 0)), constant_values=110)):
                affine[:, 2] -= _PHOTO_PADDING
                face = refine_detection(detector, image, compose_affine(to_image, affine))
                if face and face.confidence >= detector.activation_threshold:
                    faces.append(face)
        if faces or search_side >= 2 * image_side:
            break
    faces.sort(key=lambda face: -face.confidence)
    distinct_faces = suppress_non_maxima(faces, lambda first, second: is_overlapping(first.box, second.box))
    return sorted(distinct_faces, key=lambda face: -face.size)
