"""The three per-view image features that have a light-field."""

import cv2
import numpy as np

from elfie.array_types import FloatArray, Image
from elfie.faces.aligned_face import AlignedFace
from elfie.faces.aligner import extract_descriptor
from elfie.faces.hog import HogDescriptor
from elfie.faces.warping import CropSpec
from elfie.lightfield.basis import Observation

PATCH = CropSpec(30, 38, 0.8, y_offset=0.02)
"""The paper's inner face, which is cheap enough to extract for every particle."""

GRADIENTS = HogDescriptor(CropSpec(62, 62, 0.8), cell_count=13, orientation_count=12)
"""A more discriminative feature, which is extracted only from detections."""

PREVIEW = CropSpec(52, 64, 1.0, y_offset=-0.02)
"""The feature that is rendered for display."""


def observe_patch(aligned_face: AlignedFace) -> Observation:
    face = aligned_face.face
    patch = aligned_face.region.extract_normalized_crop(PATCH, face.affine)
    return Observation(standardize_pixels(patch).ravel(), face.yaw, face.pitch)


def observe_gradients(aligned_face: AlignedFace) -> Observation:
    face = aligned_face.face
    return Observation(extract_descriptor(GRADIENTS, aligned_face.region, face.affine), face.yaw, face.pitch)


def observe_preview(aligned_face: AlignedFace) -> Observation:
    face = aligned_face.face
    crop = aligned_face.region.extract_crop(PREVIEW, face.affine)
    reflectance = (crop + 8) / (cv2.GaussianBlur(crop, (0, 0), 14) + 8)
    return Observation(standardize_pixels(reflectance).ravel(), face.yaw, face.pitch)


def convert_to_image(feature: FloatArray, crop_spec: CropSpec) -> Image:
    """Return a patch or preview `feature` as a grayscale image."""
    levels = 135 + 48 * standardize_pixels(feature)
    return levels.clip(0, 255).astype(np.uint8).reshape(crop_spec.height, crop_spec.width)


def standardize_pixels(crop: FloatArray) -> FloatArray:
    """Return `crop` with zero mean and unit variance."""
    centered = crop.ravel() - crop.mean()
    standardized: FloatArray = centered / np.sqrt(centered @ centered / len(centered) + 1e-6)
    return standardized.reshape(crop.shape)
