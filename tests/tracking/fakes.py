"""Fakes for testing the tracker's state transitions without a detector or a model."""

from dataclasses import replace

import numpy as np

from elfie.faces.aligned_face import AlignedFace
from elfie.faces.pose import fit_face_to_landmarks, get_mean_landmarks
from tests.synthetic_frames import make_background


def make_face(x, y=240, size=80, yaw=0, confidence=1.0):
    return fit_face_to_landmarks(size * get_mean_landmarks(yaw) + (x, y), confidence)


def make_detection(x, **options):
    return AlignedFace.from_image(make_background(), make_face(x, **options))


class FakeParticleFilter:
    """Stays at the last detection. Tests set `next_distance`."""

    def __init__(self, face):
        self.face, self.distance, self.next_distance = face, 0.0, 0.05
        self.best_patch = np.ones(4)

    def predict_states(self, elapsed_seconds):
        return self.face.affine

    def update_weights(self, region):
        self.distance = self.next_distance

    def estimate_face(self):
        return self.face

    def estimate_velocity(self):
        return np.zeros(2)

    def reinitialize_from_detection(self, detection, velocity):
        self.face, self.distance = detection.face, 0.0

    def compute_best_embedding(self):
        return np.ones(1)


class FakeDetector:
    """Detects `faces`, regardless of the pixels."""

    activation_threshold = 0.75
    upright_threshold = 0.9

    def __init__(self):
        self.faces = []

    def propose_regions(self, image):
        return [face.affine.copy() for face in self.faces]

    def detect_in_region(self, region):
        nearby = (face for face in self.faces if np.hypot(*(face.affine - region.affine)[:, 2]) < face.size / 2)
        return next(map(replace, nearby), None)


class FakeAligner:
    def estimate_attributes(self, image, face, region=None):
        return AlignedFace.from_image(image, face)
