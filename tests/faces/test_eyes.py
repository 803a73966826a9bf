import cv2
import numpy as np
import pytest

from elfie.faces.aligned_face import AlignedFace
from elfie.faces.eyes import measure_eye_contrast
from elfie.pipeline.portrait_buffer import BestPortraitBuffer
from tests.gallery.fakes import make_face

FACE = make_face(150, 150, 160)


def draw_eyes(is_open):
    image = np.full((300, 300, 3), 160, np.uint8)
    for center in FACE.landmarks[:2].astype(int).tolist():
        if is_open:
            cv2.ellipse(image, center, (15, 7), 0, 0, 360, (235,) * 3, -1)
            cv2.circle(image, center, 6, (40,) * 3, -1)
        else:
            cv2.ellipse(image, center, (15, 3), 0, 0, 180, (40,) * 3, 2)
    return image


@pytest.mark.parametrize("degraded", [draw_eyes(False), cv2.blur(draw_eyes(True), (25, 25))], ids=["closed", "blurred"])
def test_closed_or_blurred_eyes_have_lower_contrast(degraded):
    assert measure_eye_contrast(degraded, FACE) < 0.6 * measure_eye_contrast(draw_eyes(True), FACE)


def test_portrait_buffer_keeps_the_frame_with_open_eyes():
    buffer = BestPortraitBuffer()
    for is_open in (False, True, False):
        buffer.add_detection(AlignedFace.from_image(draw_eyes(is_open), FACE), quality_weight=1.0)
    (portrait,) = buffer.portraits
    assert portrait.image.max() > 200  # the sclera
