"""Train the color face model from which the demo identities are sampled."""

from collections.abc import Sequence

import cv2
import numpy as np

from elfie.array_types import FloatArray, Image, IntArray
from elfie.demo.drawing import (
    blur_image,
    evaluate_gaussian,
    extrapolate_masked,
    make_coordinate_grid,
    make_identity_map,
    remap_image,
)
from elfie.demo.face_model import CHANNEL_SCALES, MIRROR_SIGNS, MODEL_CROP, FaceModel, make_face_mask
from elfie.errors import ElfieError
from elfie.faces.warping import convert_to_gray
from elfie.training.dataset import Sample

MODE_COUNT = 40
MIN_PERSON_COUNT = 100
"""With a person count close to `MODE_COUNT`, the model would reproduce its training faces."""

_MAX_PHOTO_COUNT = 1200
_MAX_YAW_DEGREES = 8
_MIN_FACE_SIZE = 64
_QUANTIZATION_STEP = 1 / 8  # visually lossless, and makes the file compressible

_X, _Y = make_coordinate_grid(MODEL_CROP)
_FACE_MASK = make_face_mask(_X, _Y)[..., None]
_IDENTITY_MAP = make_identity_map(MODEL_CROP)


def _make_region_weights(x: float, y: float, radius_x: float, radius_y: float) -> FloatArray:
    """Return normalized Gaussian weights centered at (`x`, `y`) and (-`x`, `y`), in face coordinates."""
    weights = evaluate_gaussian(abs(_X) - x, _Y - y, radius_x, radius_y)
    return weights / float(weights.sum())


_CHEEK_WEIGHTS = _make_region_weights(0.18, -0.03, 0.06, 0.05)
_LIP_WEIGHTS = _make_region_weights(0.0, 0.22, 0.08, 0.03)
_BEARD_WEIGHTS = (_make_region_weights(0.0, 0.37, 0.12, 0.04) + _make_region_weights(0.07, 0.125, 0.05, 0.015)) / 2
_EYELASH_WEIGHTS = _make_region_weights(0.25, -0.21, 0.03, 0.02)
_EYELID_WEIGHTS = _make_region_weights(0.17, -0.265, 0.06, 0.012)


def train_face_model(samples: Sequence[Sample]) -> FaceModel:
    """Fit joint principal components of texture and shape to one averaged, symmetric face per person."""
    crops, crop_person_ids = _select_crops(samples)
    person_ids = np.unique(crop_person_ids)
    if len(person_ids) < MIN_PERSON_COUNT:
        raise ElfieError(
            f"the demo face model needs sharp, frontal color photos of {MIN_PERSON_COUNT} people, got {len(person_ids)}"
        )
    flows, fit_scores = _estimate_flows(crops)
    # Downweight crops that fit the mean face poorly, such as those occluded by glasses, hair or hands.
    crop_weights = np.clip((fit_scores - np.quantile(fit_scores, 0.1)) / fit_scores.std(), 0.01, 1) ** 2
    encoded_faces = [_encode_face(crop, flow) for crop, flow in zip(crops, flows, strict=True)]
    averaging_matrix = ((person_ids[:, None] == crop_person_ids) * crop_weights).astype(np.float32)
    person_weights = np.minimum(averaging_matrix.sum(1), 2)
    averaging_matrix /= averaging_matrix.sum(1, keepdims=True)
    half_faces, traits = (
        np.tensordot(averaging_matrix, np.array(column), 1) for column in zip(*encoded_faces, strict=True)
    )
    return _fit_pca(half_faces, traits, person_weights / person_weights.sum())


def _select_crops(samples: Sequence[Sample]) -> tuple[list[Image], IntArray]:
    """Return the sharpest frontal color crops and their person ids. Open mouths are excluded: they cause ghosting."""
    frontal_samples = [
        sample for sample in samples if abs(sample.face.yaw) < _MAX_YAW_DEGREES and sample.face.size >= _MIN_FACE_SIZE
    ]
    crops = [MODEL_CROP.extract_crop(sample.image, sample.face.affine) for sample in frontal_samples]
    color_indices = [index for index, crop in enumerate(crops) if crop.ndim == 3 and _has_skin_color(crop)]
    closed_mouth_indices = sorted(color_indices, key=lambda index: _compute_teeth_score(crops[index]))[
        : len(color_indices) * 2 // 5
    ]
    selected_indices = sorted(closed_mouth_indices, key=lambda index: -_compute_sharpness(crops[index]))[
        :_MAX_PHOTO_COUNT
    ]
    return [crops[index] for index in selected_indices], np.array(
        [frontal_samples[index].person_id for index in selected_indices]
    )


def _compute_mean_color(image: Image, region_weights: FloatArray) -> FloatArray:
    return np.tensordot(region_weights, image, 2) + 4


def _has_skin_color(crop: Image) -> bool:
    blue, _, red = _compute_mean_color(crop, _CHEEK_WEIGHTS)
    return bool(1.15 < red / blue < 3)


def _compute_teeth_score(crop: Image) -> float:
    """Return a score that increases with visible teeth, which are greener and lighter than lips."""
    rows = crop[abs(_Y[:, 0] - 0.2) < 0.05][:, abs(_X[0]) < 0.08].mean(1) + 4
    _, green, red = np.log(rows / _compute_mean_color(crop, _CHEEK_WEIGHTS)).T
    return float(np.sort(1.25 * green - red)[-3:].mean())


def _compute_sharpness(crop: Image) -> float:
    gray = convert_to_gray(crop).astype(np.float32)
    fine_contrast, coarse_contrast = (
        ((gray - blur_image(gray, sigma)) * _FACE_MASK[..., 0]).std() for sigma in (1.2, 5)
    )
    return float(fine_contrast / (coarse_contrast + 1e-3))


def _normalize_contrast(crop: Image) -> Image:
    """Normalize local contrast, so that optical flow is invariant to skin color and illumination."""
    gray = convert_to_gray(crop).astype(np.float32)
    gray -= blur_image(gray, 5)
    return np.clip(128 + 40 * gray / (blur_image(abs(gray), 7) + 3), 0, 255).astype(np.uint8)


def _warp_by_flow(image: Image, flow: FloatArray) -> FloatArray:
    return remap_image(image, _IDENTITY_MAP + flow, cv2.INTER_CUBIC).astype(np.float32)


def _estimate_flows(crops: Sequence[Image]) -> tuple[FloatArray, FloatArray]:
    """Return the flow from the mean face to each crop, and each fit score. Each iteration re-estimates the mean."""
    optical_flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    optical_flow.setFinestScale(0)
    optical_flow.setPatchSize(10)
    optical_flow.setVariationalRefinementAlpha(8)
    normalized_crops = [_normalize_contrast(crop) for crop in crops]
    aligned = np.array(normalized_crops, np.float32) - 128
    for crop_count in (200, 200, 300, len(crops)):
        mean = aligned.mean(0)
        mean = (mean + mean[:, ::-1]) / 2
        target = np.clip(128 + 1.4 * mean, 0, 255).astype(np.uint8)
        flows = np.array(
            [
                blur_image(optical_flow.calc(target, normalized_crop, None), 1)  # type: ignore[call-overload]
                for normalized_crop in normalized_crops[:crop_count]
            ]
        )
        flows -= flows.mean(0)
        aligned = (
            np.array(
                [
                    _warp_by_flow(normalized_crop, flow)
                    for normalized_crop, flow in zip(normalized_crops, flows, strict=False)
                ]
            )
            - 128
        )
    return flows, -(((aligned - 1.3 * mean) * _FACE_MASK[..., 0]) ** 2).mean((1, 2))


def _encode_face(crop: Image, flow: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the half-face array of `crop` in the layout of `FaceModel`, and its two trait values."""
    aligned = _warp_by_flow(crop, flow)
    skin_color = _compute_mean_color(aligned, _CHEEK_WEIGHTS)
    texture = np.minimum((aligned + 4) / skin_color, 2.2)
    # Near the contour, the flow matches hair and background, so only its low frequencies are kept.
    smooth_flow = extrapolate_masked(flow, _FACE_MASK[..., 0] + 0.1, 9)
    full_face = np.dstack([texture, smooth_flow + _FACE_MASK * (blur_image(flow, 1.5) - smooth_flow)]) * CHANNEL_SCALES
    half_face = (full_face + full_face[:, ::-1] * MIRROR_SIGNS)[:, : MODEL_CROP.width // 2] / 2
    lips, beard, eyelashes, eyelids = (
        np.log(_compute_mean_color(aligned, region_weights) / skin_color)
        for region_weights in (_LIP_WEIGHTS, _BEARD_WEIGHTS, _EYELASH_WEIGHTS, _EYELID_WEIGHTS)
    )
    femininity = 2 * (lips[2] - lips[1]) + 2 * beard[2] - eyelashes[2] + eyelids[2]
    return half_face.astype(np.float32), np.array([np.log(skin_color[1]), femininity], np.float32)


def _fit_pca(half_faces: FloatArray, traits: FloatArray, weights: FloatArray) -> FaceModel:
    mean = np.tensordot(weights, half_faces, 1)
    sqrt_weights = np.sqrt(weights)[:, None]
    half_mask = _FACE_MASK[:, : MODEL_CROP.width // 2]
    deviations = half_faces - mean
    deviations[..., :3] *= half_mask
    rows = sqrt_weights * deviations.reshape(len(half_faces), -1)
    traits = sqrt_weights * (traits - weights @ traits)
    traits /= np.linalg.norm(traits, axis=0)
    trait_modes = np.linalg.pinv(traits) @ rows
    rows -= traits @ trait_modes
    # Compute the eigenvectors from the inner face only, then apply them to the unmasked rows.
    masked_rows = rows * np.broadcast_to(half_mask**2, mean.shape).ravel()
    eigenvectors = np.linalg.eigh((masked_rows @ masked_rows.T).astype(float))[1][:, : -MODE_COUNT - 1 : -1]
    modes = eigenvectors.T.astype(np.float32) @ rows
    return FaceModel(
        _quantize(mean), *(_quantize(components).reshape(-1, *mean.shape) for components in (trait_modes, modes))
    )


def _quantize(values: FloatArray) -> FloatArray:
    return (np.round(values / _QUANTIZATION_STEP) * _QUANTIZATION_STEP + 0.0).astype(np.float32)
