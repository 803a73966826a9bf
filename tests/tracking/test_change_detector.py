import numpy as np
import pytest

from elfie.tracking.change_detector import FrameChangeDetector
from tests.synthetic_frames import add_noise, render_frame
from tests.tracking.fakes import make_face


@pytest.mark.parametrize(
    ("person_index", "x", "predicted_x", "expected"),
    [(0, 320, 320, True), (0, 340, 340, True), (0, 340, 320, False), (1, 320, 320, False)],
)
def test_frame_is_unchanged_only_if_predicted_motion_explains_it(person_index, x, predicted_x, expected):
    detector = FrameChangeDetector(render_frame((0, 320, 240)), make_face(320, size=120))
    frame = add_noise(render_frame((person_index, x, 240)), np.random.default_rng(0))
    assert detector.is_unchanged(frame, complex(predicted_x, 240), 0.25) is expected


@pytest.mark.parametrize("x", [-500, 0, 640, 2000])
def test_face_outside_frame_is_compared_at_the_edge(x):
    frame, face = render_frame((0, 320, 240)), make_face(x, size=900)
    assert FrameChangeDetector(frame, face).is_unchanged(frame, face.center, 0.25)
