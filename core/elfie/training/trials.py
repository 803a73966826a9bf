"""Generate calibration trials: a few enrollment photos per person, and short tracks from their other images."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from elfie.faces.aligned_face import AlignedFace
from elfie.faces.aligner import Aligner
from elfie.faces.detector import Detector, refine_detection
from elfie.identity.features import FaceFeatures
from elfie.training.augmentation import AugmentationParameters, Augmenter
from elfie.training.camera_faults import CameraFault, sample_camera_faults
from elfie.training.dataset import Sample, TrainingPerson

MIN_SESSION_PHOTO_COUNT = 20
"""A collection with at least this many photos per person is assumed to hold capture sessions with varying pose."""
MAX_ENROLLMENT_YAW_DEGREES = 40
_ENROLLMENT_PHOTO_COUNTS = (1, 2, 3, 3)
_ENROLLMENT_SEVERITY = 0.15
_CLEAN_TRACK_FRACTION = 0.25
_TRACK_LENGTH = 4
_SESSION_TRACK_COUNT = 24
_TRACKS_PER_CLIP = 4
_MAX_PHOTO_TRACK_COUNT = 3
_MAX_POSE_STEP_DEGREES = 30


@dataclass(frozen=True, eq=False)
class Trial:
    """The faces of one person. `enrollment_faces` is empty for someone who appears only as an impostor."""

    enrollment_faces: list[FaceFeatures]
    tracks: list[list[FaceFeatures]]


class TrialGenerator:
    def __init__(self, augmenter: Augmenter, detector: Detector, aligner: Aligner) -> None:
        self._augmenter, self._rng, self._detector, self._aligner = augmenter, augmenter.rng, detector, aligner

    def generate_trial(self, person: TrainingPerson, *, is_session: bool) -> Trial:
        photos = [person.photos[index] for index in self._rng.permutation(len(person.photos))]
        frontal_photos = [
            photo
            for photo in photos
            if abs(photo.face.yaw) < MAX_ENROLLMENT_YAW_DEGREES and abs(photo.pitch or 0) <= 10
        ]
        photo_count = min(int(self._rng.choice(_ENROLLMENT_PHOTO_COUNTS)), len(photos) - (not person.clips))
        enrolled_photos = frontal_photos[:photo_count]
        enrollment_faces = [
            self._detect_face(photo, self._augmenter.sample_parameters(_ENROLLMENT_SEVERITY), ())
            for photo in enrolled_photos
        ]
        other_photos = [photo for photo in photos if photo not in enrolled_photos]
        if person.clips:
            sequences = [self._sample_excerpt(clip) for clip in person.clips for _ in range(_TRACKS_PER_CLIP)]
        elif is_session:
            sequences = [self._sample_turn(photo, other_photos) for photo in other_photos[:_SESSION_TRACK_COUNT]]
        else:
            sequences = [[photo] * int(self._rng.choice((1, 1, 3))) for photo in other_photos[:_MAX_PHOTO_TRACK_COUNT]]
        tracks = filter(None, map(self._simulate_track, sequences))
        return Trial([*map(FaceFeatures, filter(None, enrollment_faces))], list(tracks))

    def _sample_excerpt(self, clip: list[Sample]) -> list[Sample]:
        start = int(self._rng.integers(max(len(clip) - _TRACK_LENGTH, 0) + 1))
        return clip[start : start + _TRACK_LENGTH]

    def _sample_turn(self, first_photo: Sample, session_photos: Sequence[Sample]) -> list[Sample]:
        """Return a random walk through nearby poses or, with probability 0.5, one repeated pose."""
        sequence, is_turning = [first_photo], self._rng.random() < 0.5
        while len(sequence) < _TRACK_LENGTH:
            neighbors = [
                photo
                for photo in session_photos
                if _compute_pose_distance(photo, sequence[-1]) < _MAX_POSE_STEP_DEGREES
            ]
            sequence.append(neighbors[self._rng.integers(len(neighbors))] if is_turning else first_photo)
        return sequence

    def _simulate_track(self, sequence: Sequence[Sample]) -> list[FaceFeatures]:
        """Augment `sequence` with one camera. An occluder, if any, appears partway through."""
        severity = 0.0 if self._rng.random() < _CLEAN_TRACK_FRACTION else self._rng.uniform(0.2, 1)
        parameters, faults = self._augmenter.sample_parameters(severity), sample_camera_faults(self._rng, severity)
        occlusion_index = int(self._rng.integers(len(sequence)))
        faces = (
            self._detect_face(
                sample, replace(parameters, occluder=None) if index < occlusion_index else parameters, faults
            )
            for index, sample in enumerate(sequence)
        )
        return [FaceFeatures(face) for face in faces if face]

    def _detect_face(
        self, sample: Sample, parameters: AugmentationParameters, faults: Sequence[CameraFault]
    ) -> AlignedFace | None:
        # Upscaling would misreport the resolution.
        parameters = replace(parameters, face_size=min(parameters.face_size, sample.face.size))
        image, true_face = self._augmenter.augment_sample(sample, parameters)
        for apply_fault in faults:
            image = apply_fault(image)
        face = refine_detection(self._detector, image, self._augmenter.jitter_affine(true_face.affine, 0.05))
        if face is None or np.linalg.norm(face.affine[:, 2] - true_face.affine[:, 2]) > 0.3 * true_face.size:
            return None
        return self._aligner.estimate_attributes(image, face)


def _compute_pose_distance(first: Sample, second: Sample) -> float:
    return float(np.hypot(first.face.yaw - second.face.yaw, (first.pitch or 0) - (second.pitch or 0)))
