import cv2
import numpy as np
import pytest

from elfie.demo import timeline
from elfie.demo.identities import get_renderer
from elfie.demo.renderer import Pose
from elfie.demo.source import NAMES, UNKNOWN_INDEX, open_demo, render_photo


def read_frame(index):
    with open_demo() as demo:
        demo.seek(index)
        return demo.read()


def compute_mean_difference(first, second):
    return cv2.absdiff(first, second).mean()


def locate_lips(image):
    """Return the centroid (x, y) of the reddest pixels in the lower face."""
    redness = cv2.cvtColor(image[200:260, 150:250], cv2.COLOR_BGR2LAB)[..., 1]
    rows, columns = np.nonzero(redness >= np.quantile(redness, 0.97))
    return columns.mean(), rows.mean()


def test_source_is_finite_and_seek_matches_sequential_read():
    with open_demo() as demo:
        assert not demo.live
        demo.seek(demo.frame_count - 3)
        frames = list(demo)
        assert [frame.index for frame in frames] == list(range(demo.frame_count - 3, demo.frame_count))
        assert frames[-1].time == pytest.approx(timeline.DURATION_SECONDS - 1 / demo.fps)
    assert np.array_equal(frames[-1].image, read_frame(frames[-1].index).image)
    assert frames[-1].image.shape == (timeline.FRAME_HEIGHT, timeline.FRAME_WIDTH, 3)


def test_last_frame_is_continuous_with_first_frame():
    last, first, later = (read_frame(index).image for index in (open_demo().frame_count - 1, 0, 15))
    assert compute_mean_difference(last, first) < compute_mean_difference(first, later) / 3


@pytest.mark.parametrize("index", [0, 200, 400, 600, 800])
def test_frames_contain_text_label(index):
    label_region = read_frame(index).image[:50, :250, 1]
    assert 0.02 < (label_region < 110).mean() < 0.2


def test_every_identity_has_yaw_range_and_continuous_trajectory():
    poses_by_frame = [timeline.compute_poses(time) for time in np.arange(0, timeline.DURATION_SECONDS, 1 / 30)]
    assert all(0 in frame_poses for frame_poses in poses_by_frame)
    assert max(map(len, poses_by_frame)) == 3
    for identity_index in range(UNKNOWN_INDEX + 1):
        trajectory = np.array(
            [
                (frame_poses[identity_index].x, frame_poses[identity_index].yaw)
                for frame_poses in poses_by_frame
                if identity_index in frame_poses
            ]
        )
        assert np.ptp(trajectory[:, 1]) > 35
        assert (abs(np.diff(trajectory, axis=0)).max(0) < (12, 2.5)).all()


def test_render_photo_uses_yaw_and_pitch_signs_of_face():
    x, y = locate_lips(render_photo(UNKNOWN_INDEX))
    assert locate_lips(render_photo(UNKNOWN_INDEX, yaw=20))[0] < x - 10
    assert locate_lips(render_photo(UNKNOWN_INDEX, yaw=-20))[0] > x + 10
    assert locate_lips(render_photo(UNKNOWN_INDEX, pitch=8))[1] < y - 4


def test_identities_have_distinct_faces():
    faces = [render_photo(identity_index)[140:250, 150:250] for identity_index in range(len(NAMES) + 1)]
    assert min(compute_mean_difference(face, other) for index, face in enumerate(faces) for other in faces[:index]) > 10


@pytest.mark.parametrize(("x", "y"), [(-500, 50), (600, 50), (50, -500), (50, 600), (0, 0), (100, 100)])
def test_draw_pose_clips_sprite_to_canvas(x, y):
    full_canvas = np.zeros((1500, 1500, 4), np.uint8)
    clipped_canvas = np.zeros((100, 100, 4), np.uint8)
    get_renderer(0).draw_pose(full_canvas, Pose(x + 700, y + 700, 10))
    get_renderer(0).draw_pose(clipped_canvas, Pose(x, y, 10))
    assert np.array_equal(clipped_canvas, full_canvas[700:800, 700:800])
