"""SFace's embedding as the feature of a light-field."""

from pathlib import Path

import numpy as np

from elfie.array_types import Image
from elfie.faces.aligned_face import AlignedFace
from elfie.faces.enhancement import enhance_contrast
from elfie.faces.warping import warp_image
from elfie.geometry import convert_to_complex, make_similarity
from elfie.identity.embedding_quality import NetworkFeatures
from elfie.networks import sface

_CLEAN_NORM = 14.0


class SFaceObserver:
    def __init__(self, path: Path) -> None:
        self._network = sface.SFace(path)

    def __call__(self, aligned_face: AlignedFace) -> NetworkFeatures:
        embedding, activations = self._network.compute_outputs(_extract_input_crop(aligned_face))
        norm = float(np.linalg.norm(embedding)) + 1e-6
        norm_loss = max(np.log(_CLEAN_NORM / norm), 0)
        predictors = np.concatenate([aligned_face.degradations, [norm_loss], activations], dtype=np.float32)
        return NetworkFeatures(embedding / norm, aligned_face.face.yaw, predictors)


def _extract_input_crop(aligned_face: AlignedFace) -> Image:
    detected, expected = convert_to_complex(aligned_face.face.landmarks), convert_to_complex(sface.LANDMARKS)
    centered = detected - detected.mean()
    # The inverse of the least-squares similarity from image to crop, which the network was trained with.
    factor = complex(np.vdot(centered, centered) / np.vdot(centered, expected - expected.mean()))
    to_image = make_similarity(factor, detected.mean() - factor * expected.mean())
    return enhance_contrast(warp_image(aligned_face.image, to_image, sface.INPUT_SIZE, sface.INPUT_SIZE))
