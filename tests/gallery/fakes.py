"""A fake engine, for which a face is a colored square on a black background and the color is the identity."""

from types import SimpleNamespace

import cv2
import numpy as np

from elfie.faces.face import Face, Portrait
from elfie.geometry import transform_points
from elfie.identity.templates import Template

ADA, GRACE, ALAN = (200, 60, 60), (60, 200, 60), (60, 60, 200)
_LANDMARKS = np.array([[-0.2, -0.15], [0.2, -0.15], [0, 0.05], [-0.15, 0.25], [0.15, 0.25]])


def make_face(x, y, size):
    affine = np.array([[size, 0, x], [0, size, y]], float)
    return Face(affine, transform_points(affine, _LANDMARKS), yaw=12.5, pitch=-4.0, confidence=0.75)


def make_photo(*people, seed=0):
    """Each of `people` is a color, drawn in the center, or (color, x, y, size). `seed` selects the noise."""
    image = np.random.default_rng(seed).integers(0, 20, (240, 320, 3), dtype=np.uint8)
    for person in people:
        color, x, y, size = person if len(person) == 4 else (person, 160, 120, 80)
        image[y - size // 2 : y + size // 2, x - size // 2 : x + size // 2] += np.array(color, np.uint8)
    return image


def make_portrait(color=ADA, seed=0, side=32):
    noise = np.random.default_rng(seed).integers(0, 20, (side, side, 3), dtype=np.uint8)
    return Portrait(noise + np.array(color, np.uint8), make_face(side / 2, side / 2, side / 2), 100.0 + seed)


class FakeEngine:
    """`x_offset` displaces the detected faces, as another detector would."""

    notice = None
    aligner = SimpleNamespace(align_face=lambda region: SimpleNamespace(confidence=1.0))  # every face is upright

    def __init__(self, name="fake", key="1", x_offset=0):
        self.name, self.key, self.x_offset = name, key, x_offset
        self.template_lengths = {"color": 3}
        self.build_count = self.extraction_count = 0

    def detect_faces(self, image):
        _, _, boxes, centers = cv2.connectedComponentsWithStats((image.max(axis=2) > 100).astype(np.uint8))
        faces = [make_face(x + self.x_offset, y, box[3]) for box, (x, y) in zip(boxes[1:], centers[1:], strict=True)]
        return sorted(faces, key=lambda face: -face.size)

    def extract_features(self, portrait):
        self.extraction_count += 1
        start = len(portrait.image) // 2 - 4
        return portrait.image[start : start + 8, start : start + 8].mean(axis=(0, 1)).astype(np.float32)

    def build_template(self, features):
        self.build_count += 1
        return Template(len(features), {"color": np.mean(features, axis=0)})

    def compute_log_likelihood_ratios(self, templates, features):
        return 12 - np.linalg.norm(templates.vectors["color"] - np.mean(features, axis=0), axis=1) / 10
