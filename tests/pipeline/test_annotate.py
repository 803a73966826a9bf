import numpy as np
import pytest

from elfie import Result, Status, TrackedFace
from elfie.geometry import Box
from elfie.pipeline.annotate import STATUS_COLORS, annotate, format_label

FRAME = np.zeros((240, 320, 3), np.uint8)


def make_face(name="Ada", status=Status.NAMED, box=(100, 80, 80, 100)):
    return TrackedFace(1, Box(*box), 0, 0, name, status, {name or "Grace": 0.9999}, 0.0001)


def annotate_face(face, frame=FRAME):
    return annotate(frame, Result(0, 0, (face,)))


def test_annotate_draws_box_and_label_on_copy():
    image = annotate_face(make_face())
    assert tuple(image[130, 100]) == STATUS_COLORS[Status.NAMED]
    assert not image[90:170, 110:170].any()
    assert (image != annotate_face(make_face("Eve")))[:80].any()
    assert not FRAME.any()


def test_gray_frame_is_annotated_like_bgr_frame():
    np.testing.assert_array_equal(annotate_face(make_face(), FRAME[..., 0]), annotate_face(make_face()))


def test_label_is_below_100_percent_and_omits_candidates():
    faces = make_face(), make_face(None, Status.CHECKING), make_face(None, Status.UNKNOWN)
    assert [format_label(face) for face in faces] == ["Ada  99.9%", "Checking", "Unknown"]


@pytest.mark.parametrize("box", [(-50, -50, 80, 80), (300, 230, 80, 80)])
@pytest.mark.parametrize("frame", [FRAME, FRAME[:1, :1]])
def test_label_is_clipped_to_frame(box, frame):
    assert annotate_face(make_face("Zoë 李 " * 30, box=box), frame).any()


@pytest.mark.parametrize(
    "boxes",
    [
        [(100, 20, 80, 80), (100, 104, 80, 80)],
        [(100, 100, 30, 30), (134, 70, 60, 60)],
        [(x, y, 38, 38) for x in range(0, 320, 40) for y in range(0, 240, 40)],
    ],
)
def test_label_does_not_cover_other_faces(boxes):
    faces = [make_face("Augusta Ada King", box=box) for box in boxes]
    image = annotate(FRAME, Result(0, 0, tuple(faces)))
    recolored = annotate(FRAME, Result(0, 0, (*faces[:-1], make_face(None, Status.CHECKING, boxes[-1]))))
    for x, y, width, height in boxes[:-1]:
        interior = np.s_[y + 2 : y + height - 2, x + 2 : x + width - 2]
        np.testing.assert_array_equal(image[interior], recolored[interior])
        assert len(boxes) > 2 or not image[interior].any()


def test_label_moves_below_face_if_another_face_is_above():
    lower = make_face(box=(100, 104, 80, 80))
    image = annotate(FRAME, Result(0, 0, (make_face(box=(100, 20, 80, 80)), lower)))
    assert image[190:200].any()
    assert not annotate_face(lower)[190:200].any()
