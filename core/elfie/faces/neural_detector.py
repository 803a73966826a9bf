"""The `neural` engine's detector."""

import math
from pathlib import Path

import numpy as np

from elfie.array_types import FloatArray, Image
from elfie.faces.detector import MAX_PROPOSAL_COUNT, is_same_region, suppress_non_maxima
from elfie.faces.enhancement import enhance_contrast
from elfie.faces.face import Face
from elfie.faces.pose import fit_face_to_landmarks
from elfie.faces.warping import FaceRegion
from elfie.geometry import transform_points
from elfie.networks.yunet import YuNet

_PROPOSAL_THRESHOLD = 0.45
_MAX_CENTER_DISTANCE = 0.5  # from the region's center, in face heights
_ANCHOR_CLUSTER_RADIUS = 0.2  # face heights


class NeuralDetector:
    activation_threshold = 0.75
    upright_threshold = 0.9
    tracking_threshold = 0.45

    def __init__(self, path: Path) -> None:
        self._network = YuNet(path)

    def propose_regions(self, image: Image) -> list[FloatArray]:
        landmarks, scores = self._network.detect_candidates(image, _PROPOSAL_THRESHOLD)
        centers, radii = landmarks.mean(1).tolist(), landmarks.std(1).sum(1).tolist()
        # Suppressing by distance first avoids fitting an affine to every anchor.
        indices = suppress_non_maxima(
            np.argsort(-scores).tolist(), lambda index, other: math.dist(centers[index], centers[other]) <= radii[other]
        )
        affines = (fit_face_to_landmarks(landmarks[index]).affine for index in indices)
        return suppress_non_maxima(affines, is_same_region, MAX_PROPOSAL_COUNT)

    def detect_in_region(self, region: FaceRegion) -> Face | None:
        crop_spec = region.CROP
        landmarks, scores = self._network.detect_candidates(enhance_contrast(region.image), self.tracking_threshold)
        centers = landmarks.sum(1) / 5
        distances = np.hypot(*transform_points(crop_spec.to_face, centers).T)
        if not len(scores) or distances.min() > _MAX_CENTER_DISTANCE:
            return None
        # The weighted mean of one face's anchors has less landmark jitter than the best anchor.
        radius = _ANCHOR_CLUSTER_RADIUS * crop_spec.height / crop_spec.span
        is_in_cluster = np.hypot(*(centers - centers[distances.argmin()]).T) < radius
        weights = scores[is_in_cluster] ** 8
        mean = (weights @ landmarks[is_in_cluster].reshape(-1, 10)).reshape(5, 2) / weights.sum()
        return fit_face_to_landmarks(transform_points(region.to_image, mean), float(scores[is_in_cluster].max()))
