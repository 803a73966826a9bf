import numpy as np
import pytest

from elfie.faces.detector import MAX_PROPOSAL_COUNT
from elfie.geometry import Box
from elfie.options import BlurMode
from elfie.pipeline.blur import BlurConfig, FaceBlurrer, detect_face_boxes
from elfie.pipeline.results import Result, Status, TrackedFace

FPS = 20
IMAGE = np.random.default_rng(0).integers(0, 256, (120, 320, 3), np.uint8)
LEFT, RIGHT = Box(40, 40, 30, 40), Box(240, 40, 30, 40)


def make_face(box, name=None, track=1):
    return TrackedFace(track, box, 0, 0, name, Status.NAMED if name else Status.CHECKING, {}, 0.5)


def blur_frames(mode, frames):
    """Return the output for `frames`, each of which is (tracked faces, detected boxes)."""
    blurrer, outputs = FaceBlurrer(mode, BlurConfig()), []
    for index, (faces, boxes) in enumerate(frames):
        outputs += blurrer.add_frame(IMAGE, Result(index, index / FPS, tuple(faces)), boxes)
    outputs += blurrer.flush_frames()
    assert [result.frame for _, result in outputs] == list(range(len(frames)))
    return [image for image, _ in outputs]


def crop_box(image, box):
    return image[box.y : box.y + box.height, box.x : box.x + box.width].astype(int)


def is_hidden(image, box):
    return np.abs(np.diff(crop_box(image, box), axis=1)).max() < 8


def is_shown(image, box):
    return np.array_equal(crop_box(image, box), crop_box(IMAGE, box))


@pytest.mark.parametrize("mode", BlurMode)
def test_only_a_named_face_is_shown_and_only_in_unknown_mode(mode):
    images = blur_frames(mode, [([make_face(LEFT, "Ada"), make_face(RIGHT, track=2)], [LEFT, RIGHT])] * 3)
    assert all(is_hidden(image, RIGHT) for image in images)
    assert all((is_shown if mode is BlurMode.UNKNOWN else is_hidden)(image, LEFT) for image in images)


def test_untracked_face_is_hidden_before_its_first_detection_and_through_a_gap():
    frames = [([], [LEFT] if index in (20, 21, 45) else []) for index in range(80)]
    images = blur_frames(BlurMode.UNKNOWN, frames)
    assert all(is_hidden(image, LEFT) for image in images[11:65])
    assert is_shown(images[5], LEFT)
    assert is_shown(images[70], LEFT)


def test_name_that_outlasts_a_change_of_face_shows_nothing():
    frames = [([make_face(LEFT, "Ada")], [LEFT])] * 12 + [([make_face(LEFT, track=2)], [LEFT])] * 5
    images = blur_frames(BlurMode.UNKNOWN, frames)
    assert is_shown(images[5], LEFT)
    assert all(is_hidden(image, LEFT) for image in images[9:])


def test_face_that_overlaps_a_named_one_is_hidden():
    behind = Box(58, 44, 26, 34)
    [image] = blur_frames(BlurMode.UNKNOWN, [([make_face(LEFT, "Ada")], [LEFT, behind])])
    assert is_hidden(image, behind)


def test_detection_continues_beyond_the_detectors_limit():
    class DotDetector:
        def propose_regions(self, image):
            points = np.argwhere(image[..., 0] == 255)[:MAX_PROPOSAL_COUNT]
            return [np.array([[8.0, 0, x], [0, 8.0, y]]) for y, x in points]

    image = np.zeros((480, 640, 3), np.uint8)
    image[10::20, 10::20] = 255
    assert MAX_PROPOSAL_COUNT < 24 * 32
    centers = {
        tuple(round(value / 20 - 0.5) for value in box.center)
        for box in detect_face_boxes(DotDetector(), image, BlurConfig())
    }
    assert len(centers) == 24 * 32
