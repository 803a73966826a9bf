"""Read a training set and label its faces with a detector."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from elfie.array_types import Image
from elfie.errors import ElfieError
from elfie.faces.detector import Detector, detect_faces, propose_at_scale, refine_detection
from elfie.faces.face import Face
from elfie.faces.pose import MIRRORED_LANDMARK_ORDER, fit_face_to_landmarks
from elfie.faces.warping import FaceRegion, convert_to_gray, invert_affine, resize_image
from elfie.geometry import compose_affine, make_translation, transform_points
from elfie.media.directories import is_video_path, list_photos_by_person
from elfie.media.photos import read_photo
from elfie.media.sources import open_source
from elfie.parallel import map_in_threads
from elfie.progress import ProgressCallback

_MAX_FACE_SIZE = 160  # pixels; photos with a larger face are downscaled
_MAX_CLIP_COUNT = 4  # per person
_MAX_CLIP_IMAGE_COUNT = 8
_CLIP_INTERVAL_SECONDS = 0.2
_PITCH_PATTERN = re.compile(r"tilt([+-]\d+)")


@dataclass(frozen=True, eq=False)
class Sample:
    """One model-labeled photo.

    People are compared only within one `collection_id`, because two public datasets may contain the same person.
    `pitch` is in degrees, or None if the file name does not contain it.
    """

    collection_id: int
    person_id: int
    image: Image
    face: Face
    pitch: float | None
    has_single_face: bool

    def to_grayscale(self) -> Sample:
        return replace(self, image=convert_to_gray(self.image))


@dataclass(frozen=True, eq=False)
class TrainingPerson:
    """One person's photos, and the labeled frames of each of their video clips."""

    collection_id: int
    person_id: int
    photos: list[Sample]
    clips: Sequence[list[Sample]] = ()


def read_samples(directory: Path, detector: Detector, progress: ProgressCallback) -> list[Sample]:
    """Read and label the photos in `directory`, skipping those without a detected face.

    `directory` contains one subdirectory per person, or several collections with that layout.
    """
    people = _list_people(directory)
    entries = [
        (collection_id, person_id, path) for person_id, (collection_id, paths) in enumerate(people) for path in paths
    ]
    samples = []
    with map_in_threads(
        lambda path: _label_photo(detector, read_photo(path)), [path for *_, path in entries]
    ) as labels:
        for (collection_id, person_id, path), label in zip(entries, labels, strict=True):
            if label:
                image, face, has_single_face = label
                pitch_match = _PITCH_PATTERN.search(path.stem)
                pitch = float(pitch_match[1]) if pitch_match else None
                samples.append(Sample(collection_id, person_id, image, face, pitch, has_single_face))
            progress(person_id + 1, len(people))
    return samples


def read_video_people(directory: Path, detector: Detector, progress: ProgressCallback) -> list[TrainingPerson]:
    """Read people who have photos and video clips, in the layout of `read_samples`."""
    entries = _list_people(directory)

    def read_person(person_id: int) -> TrainingPerson:
        collection_id, photo_paths = entries[person_id]

        def label_images(images: Iterable[Image]) -> list[Sample]:
            labels = filter(None, (_label_photo(detector, image) for image in images))
            return [Sample(collection_id, person_id, image, face, None, is_single) for image, face, is_single in labels]

        clip_paths = sorted(path for path in photo_paths[0].parent.iterdir() if is_video_path(path))
        clips = [label_images(_read_clip_images(path)) for path in clip_paths[:_MAX_CLIP_COUNT]]
        return TrainingPerson(
            collection_id, person_id, label_images(map(read_photo, photo_paths)), [*filter(None, clips)]
        )

    people = []
    with map_in_threads(read_person, range(len(entries))) as results:
        for person in results:
            people.append(person)
            progress(len(people), len(entries))
    return people


def group_by_person(samples: Iterable[Sample]) -> list[TrainingPerson]:
    """Group `samples`, which are sorted by person, and number the people consecutively."""
    groups = (list(group) for _, group in groupby(samples, lambda sample: sample.person_id))
    return [TrainingPerson(photos[0].collection_id, index, photos) for index, photos in enumerate(groups)]


def _read_clip_images(path: Path) -> list[Image]:
    """Return frames at the interval at which a track is detected."""
    with open_source(path) as source:
        stride = max(1, round(_CLIP_INTERVAL_SECONDS * source.fps))
        return [frame.image for frame in islice(source, 0, stride * _MAX_CLIP_IMAGE_COUNT, stride)]


def _list_people(directory: Path) -> list[tuple[int, list[Path]]]:
    """Return each person's collection id and photo paths."""
    return [
        (collection_id, paths)
        for collection_id, photos_by_person in enumerate(_list_collections(directory))
        for paths in photos_by_person.values()
    ]


def _list_collections(directory: Path) -> Iterator[dict[str, list[Path]]]:
    if not directory.is_dir():
        raise ElfieError(f"{directory}: no such directory")
    for candidate in (directory, *sorted(path for path in directory.iterdir() if path.is_dir())):
        if any(path.is_dir() for path in candidate.iterdir()):
            yield list_photos_by_person(candidate)


def _label_photo(detector: Detector, image: Image) -> tuple[Image, Face, bool] | None:
    """Return (crop, face in crop coordinates, whether it is the only face), or None without a confident detection."""
    height, width = image.shape[:2]
    padding = max(height, width) // 3
    # The detector is more accurate on tight crops after padding and upscaling.
    padded_image = np.pad(image, ((padding, padding), (padding, padding), (0, 0)), constant_values=110)
    if max(height, width) < 300:
        proposals = propose_at_scale(detector, padded_image, 256 / max(padded_image.shape))
        faces = [face for proposal in proposals if (face := refine_detection(detector, padded_image, proposal))]
    else:
        faces = detect_faces(detector, padded_image)
    if not faces:
        return None
    center = np.array(padded_image.shape[1::-1]) / 2
    face = min(faces, key=lambda face: float(np.linalg.norm(face.affine[:, 2] - center) / face.size))
    mirrored_face = detector.detect_in_region(FaceRegion(padded_image, face.affine * (-1, 1, 1)))
    if mirrored_face is None or face.confidence < 0.6:
        return None
    # Averaging with the mirrored detection reduces label noise and makes the label symmetric.
    face = fit_face_to_landmarks(
        (face.landmarks + mirrored_face.landmarks[MIRRORED_LANDMARK_ORDER]) / 2 - padding, face.confidence
    )
    left, top = np.maximum(transform_points(face.affine, np.zeros((1, 2)))[0] - 1.5 * face.size, 0).astype(int)
    crop_size = round(3 * face.size)
    image, to_photo = resize_image(
        image[top : top + crop_size, left : left + crop_size], min(1.0, _MAX_FACE_SIZE / face.size)
    )
    return (
        image,
        face.apply_transform(invert_affine(compose_affine(make_translation(left, top), to_photo))),
        len(faces) == 1,
    )
