import numpy as np
import pytest

from elfie.tracking.config import TrackerConfig
from elfie.tracking.scene_monitor import FrameTransition, SceneMonitor
from tests.synthetic_frames import add_noise, make_background


def classify_frames(*frames):
    monitor = SceneMonitor(TrackerConfig())
    return [monitor.classify_frame(frame, index / 30) for index, frame in enumerate(frames)][1:]


@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        (lambda frame: frame // 2, FrameTransition.CONTINUOUS),
        (lambda frame: np.roll(frame, 8, axis=1), FrameTransition.CONTINUOUS),
        (lambda frame: frame[::-1].copy(), FrameTransition.CUT),
        (lambda frame: frame // 100, FrameTransition.BLANK),
    ],
    ids=["exposure", "pan", "cut", "blank"],
)
def test_classify_frame_distinguishes_cuts_and_blank_frames(transform, expected):
    assert classify_frames(make_background(), transform(make_background())) == [expected]


@pytest.mark.parametrize(("speed", "expected"), [(0, FrameTransition.PARTIAL_CUT), (16, FrameTransition.CONTINUOUS)])
def test_moderate_change_is_a_partial_cut_only_in_a_still_scene(speed, expected):
    offsets = np.cumsum([speed] * 8 + [16])
    assert classify_frames(*(np.roll(make_background(), offset, axis=1) for offset in offsets))[-1] is expected


def test_noise_on_uniform_frames_is_not_a_cut():
    rng = np.random.default_rng(0)
    frames = [add_noise(np.full((120, 160, 3), 90, np.uint8), rng, 6) for _ in range(5)]
    assert set(classify_frames(*frames)) == {FrameTransition.CONTINUOUS}


def test_lasting_darkness_is_a_cut():
    assert FrameTransition.CUT in classify_frames(make_background(), *[0 * make_background()] * 6)
