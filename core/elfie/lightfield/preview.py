"""Render a person's light-field for display."""

from collections.abc import Sequence

import numpy as np

from elfie.array_types import Image
from elfie.faces.aligned_face import AlignedFace
from elfie.lightfield.basis import LightFieldBasis
from elfie.lightfield.features import PREVIEW, convert_to_image, observe_preview

_RESIDUAL_DECAY_DEGREES = 10.0


class LightFieldPreview:
    """One person in any pose, estimated from `aligned_faces` in the preview `basis`.

    λ alone renders a smooth, near-average face, so each photo's residual is added with a weight that decays with the
    difference in yaw.
    """

    def __init__(self, basis: LightFieldBasis, aligned_faces: Sequence[AlignedFace]) -> None:
        observations = [observe_preview(aligned_face) for aligned_face in aligned_faces]
        self._basis, self._coefficients = basis, basis.estimate_coefficients(observations)
        self._yaws = np.array([observation.yaw for observation in observations])
        self._residuals = np.array(
            [feature - basis.render_feature(self._coefficients, yaw, pitch) for feature, yaw, pitch in observations]
        )

    def render_image(self, yaw: float, pitch: float) -> Image:
        """Return a grayscale image at `yaw` and `pitch`, in degrees."""
        weights = np.exp(-abs(yaw - self._yaws) / _RESIDUAL_DECAY_DEGREES)
        residual = weights @ self._residuals / (weights.sum() + 0.05)
        return convert_to_image(self._basis.render_feature(self._coefficients, yaw, pitch) + residual, PREVIEW)
