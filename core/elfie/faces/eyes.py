"""Rank frames of one face by how open and sharp the eyes are."""

import cv2
import numpy as np

from elfie.array_types import Image
from elfie.faces.face import Face
from elfie.faces.warping import CropSpec, convert_to_gray

_EYE_CROP = CropSpec(16, 10, 0.1)
_MAX_BOTH_EYES_YAW_DEGREES = 20
_BLACK_LEVEL = 8  # gray levels, added so that noise in dark pixels does not dominate the logarithm


def measure_eye_contrast(image: Image, face: Face) -> float:
    """Return the mean horizontal gradient of log intensity at the eyes.

    An iris has vertical edges and a closed lid has none, so blinks and blur both lower the value. It also depends on
    the person and the lighting: compare only frames of one recording.
    """
    gradients = []
    eyes = face.landmarks[:2]
    if abs(face.yaw) > _MAX_BOTH_EYES_YAW_DEGREES:
        # The far eye lies on the silhouette, whose edge would dominate.
        eyes = eyes[1:] if face.yaw > 0 else eyes[:1]
    for eye in eyes:
        crop = convert_to_gray(_EYE_CROP.extract_crop(image, np.column_stack([face.affine[:, :2], eye])))
        log_intensity = np.log(crop.astype(np.float32) + _BLACK_LEVEL)
        gradients.append(np.abs(cv2.Sobel(log_intensity, -1, 1, 0))[1:-1, 1:-1].mean())
    return float(np.mean(gradients))
