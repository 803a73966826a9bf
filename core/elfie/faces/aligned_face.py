"""One aligned face in one image, with its quality measures."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from elfie.array_types import FloatArray, Image
from elfie.faces.face import Face
from elfie.faces.warping import CropSpec, FaceRegion

_INNER_CROP = CropSpec(40, 48, 0.7)

DEGRADATION_NAMES = ("small", "yaw", "pitch", "blur", "low_contrast", "low_confidence", "occlusion")


@dataclass(frozen=True, eq=False)
class AlignedFace:
    """`region` only has to be near `face`, because crops are extracted with the face's own affine."""

    image: Image
    region: FaceRegion
    face: Face
    occlusion_fraction: float = 0.0

    @classmethod
    def from_image(cls, image: Image, face: Face) -> AlignedFace:
        return cls(image, FaceRegion(image, face.affine), face)

    def discard_image(self) -> AlignedFace:
        """Return a copy that does not keep the whole frame in memory. Only `region` can then be cropped."""
        return replace(self, image=np.empty((0, 0, 3), np.uint8))

    def simulate_low_resolution(self) -> AlignedFace:
        """Return a blurred grayscale copy, which resembles the same face far from the camera."""
        blurred = cv2.GaussianBlur(self.region.gray, (0, 0), 1.6).astype(np.uint8)
        face = self.face.apply_transform(self.region.from_image)
        return AlignedFace.from_image(cv2.cvtColor(blurred, cv2.COLOR_GRAY2BGR), face)

    @cached_property
    def inner_crop(self) -> FloatArray:
        """The area from brows to lips, in gray levels."""
        return self.region.extract_crop(_INNER_CROP, self.face.affine)

    @cached_property
    def sharpness(self) -> float:
        """The ratio of high- to mid-frequency amplitude, which does not depend on exposure."""
        fine, medium, coarse = (cv2.blur(self.inner_crop, (side, side)) for side in (1, 3, 9))
        return float(cv2.norm(fine - medium) / (cv2.norm(medium - coarse) + 1e-3))

    @cached_property
    def degradations(self) -> FloatArray:
        """The severity of each of `DEGRADATION_NAMES`: 0 for none, about 1 for a severe case, at most 1.5."""
        face = self.face
        severities = np.array(
            [
                np.log(70 / face.size),
                (face.yaw / 80) ** 2,
                (face.pitch / 35) ** 2,
                (0.42 - self.sharpness) / 0.2,
                np.log(20 / (float(self.inner_crop.std()) + 0.5)) / 1.5,
                (0.93 - face.confidence) / 0.35,
                (self.occlusion_fraction - 0.05) / 0.3,
            ]
        )
        return severities.clip(0, 1.5)
