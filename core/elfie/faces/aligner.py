"""Landmark regression from an approximate location, and the attributes that landmarks do not determine."""

from dataclasses import dataclass, replace

import numpy as np

from elfie.array_types import FloatArray, Image
from elfie.faces.aligned_face import AlignedFace
from elfie.faces.face import Face
from elfie.faces.hog import HogDescriptor
from elfie.faces.mlp import MLP
from elfie.faces.pose import fit_face_to_landmarks
from elfie.faces.warping import CropSpec, FaceRegion
from elfie.geometry import transform_points

COARSE_DESCRIPTOR = HogDescriptor(CropSpec(42, 42, 1.4), cell_count=8, orientation_count=8)
FINE_DESCRIPTOR = HogDescriptor(CropSpec(52, 52, 0.95), cell_count=10, orientation_count=8)

_LOGIT_TEMPERATURE = 3.0  # the face classifier sees more kinds of background in use than in training
_MAX_PITCH_DEGREES = 45


def extract_descriptor(descriptor: HogDescriptor, region: FaceRegion, affine: FloatArray) -> FloatArray:
    return descriptor(region.extract_crop(descriptor.crop_spec, affine))


@dataclass(frozen=True, eq=False)
class LandmarkCascade:
    """Two regressors, each of which outputs the landmarks in the coordinates of its input crop."""

    coarse_regressor: MLP
    fine_regressor: MLP

    def run_cascade(self, region: FaceRegion) -> tuple[Face, FloatArray]:
        """Return the face nearest the center of `region`, and the last coarse and fine descriptors, concatenated."""
        coarse, fine = (COARSE_DESCRIPTOR, self.coarse_regressor), (FINE_DESCRIPTOR, self.fine_regressor)
        affine, features = region.affine, {}
        for descriptor, regressor in (coarse, coarse, fine, fine):
            features[descriptor] = extract_descriptor(descriptor, region, affine)
            face = fit_face_to_landmarks(transform_points(affine, regressor(features[descriptor]).reshape(5, 2)))
            affine = face.affine
        return face, np.concatenate(list(features.values()))


@dataclass(frozen=True, eq=False)
class Aligner(LandmarkCascade):
    """Adds three models of the aligned crop.

    Their outputs are the log-odds that it is a face, its pitch in degrees, and the fraction of it that is occluded.
    """

    face_classifier: MLP
    pitch_regressor: MLP
    occlusion_regressor: MLP

    def align_face(self, region: FaceRegion) -> Face:
        """Return the face nearest the center of `region`. Its confidence is low if there is none."""
        face, features = self.run_cascade(region)
        log_odds = float(self.face_classifier(features)[0]) / _LOGIT_TEMPERATURE
        return replace(face, confidence=float(1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))))

    def estimate_attributes(self, image: Image, face: Face, region: FaceRegion | None = None) -> AlignedFace:
        """Add pitch and occlusion to a `face` from any detector. A `region` near it is reused if given."""
        region = region or FaceRegion(image, face.affine)
        features = extract_descriptor(FINE_DESCRIPTOR, region, face.affine)
        pitch = min(max(self.pitch_regressor(features)[0].item(), -_MAX_PITCH_DEGREES), _MAX_PITCH_DEGREES)
        return AlignedFace(image, region, replace(face, pitch=pitch), self.occlusion_regressor(features)[0].item())
