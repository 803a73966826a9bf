"""Image quality of a face."""

from enum import StrEnum

import numpy as np

from elfie.faces.aligned_face import AlignedFace
from elfie.faces.face import Portrait

_MIN_FACE_SIZE = 48  # pixels
_MIN_SHARPNESS = 0.28
_MIN_HIGHLIGHT_LEVEL = 50  # gray levels


class QualityIssue(StrEnum):
    SMALL = "too small"
    BLURRED = "blurred"
    DARK = "too dark"


def measure_sharpness(portrait: Portrait) -> float:
    return AlignedFace.from_image(portrait.image, portrait.face).sharpness


def find_quality_issues(portrait: Portrait) -> tuple[QualityIssue, ...]:
    """Return the reasons why `portrait` is a poor enrollment photo."""
    aligned_face = AlignedFace.from_image(portrait.image, portrait.face)
    is_small = portrait.original_size < _MIN_FACE_SIZE
    checks = {
        QualityIssue.SMALL: is_small,
        QualityIssue.BLURRED: not is_small and aligned_face.sharpness < _MIN_SHARPNESS,
        # Highlights, not the mean, so that dark skin is not classified as underexposure.
        QualityIssue.DARK: np.percentile(aligned_face.inner_crop, 95) < _MIN_HIGHLIGHT_LEVEL,
    }
    return tuple(issue for issue, is_present in checks.items() if is_present)
