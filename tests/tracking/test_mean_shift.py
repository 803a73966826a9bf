import cv2
import numpy as np

from elfie.faces.pose import fit_face_to_landmarks, get_mean_landmarks
from elfie.tracking.mean_shift import MeanShiftTracker
from tests.synthetic_frames import make_background

SKIN, HAIR = (120, 150, 220), (20, 25, 30)
SIZE = 60


def render_head(x, hair_fraction):
    """Render a head at `x` whose right `hair_fraction` is hair."""
    colors = np.full_like(make_background(), SKIN)
    colors[:, round(x + 32 - 64 * hair_fraction) :] = HAIR
    mask = cv2.ellipse(np.zeros(colors.shape[:2], np.uint8), ((x, 230), (64, 76), 0), 1, -1)
    return cv2.copyTo(colors, mask, make_background().copy())


def test_head_is_tracked_through_color_change_and_lost_when_absent():
    tracker = MeanShiftTracker(
        render_head(200, hair_fraction=0), fit_face_to_landmarks(SIZE * get_mean_landmarks(0) + (200, 240)), SIZE
    )
    for step in range(1, 31):
        face = tracker.locate_head(render_head(200 + 4 * step, hair_fraction=min(1, step / 20)), 1 / 25)
        assert abs(face.affine[0, 2] - (200 + 4 * step)) < SIZE / 3
    assert tracker.locate_head(make_background(), 1 / 25) is None
