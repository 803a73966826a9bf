from dataclasses import FrozenInstanceError

import numpy as np
import pytest

from elfie.tracking.config import TrackerConfig
from elfie.tracking.scene_monitor import FrameTransition
from elfie.tracking.track import Track, TrackState
from tests.synthetic_frames import make_background
from tests.tracking.fakes import FakeParticleFilter, make_detection, make_face


def create_track(**options):
    face = make_face(320, **options)
    return Track(face, 0.0, FakeParticleFilter(face), TrackerConfig())


def miss_detection(track, time, *, distance=0.05, has_adjacent_track=False, transition=FrameTransition.CONTINUOUS):
    track.particle_filter.next_distance = distance
    track.predict_state(make_background(), time, transition)
    return track.mark_missed(make_background(), has_run_detector=True, has_adjacent_track=has_adjacent_track)


@pytest.mark.parametrize(
    ("time", "distance", "expected"),
    [(0.2, 0.05, False), (0.6, 0.05, True), (0.1, 0.2, True), (0.055, 0.2, False), (0.055, 0.3, True)],
)
def test_detection_is_requested_sooner_as_distance_rises(time, distance, expected):
    track = create_track()
    track.particle_filter.next_distance = distance
    assert track.predict_state(make_background(), time, FrameTransition.CONTINUOUS).should_detect is expected


def test_filter_continues_track_for_limited_time_without_detection():
    track = create_track()
    assert miss_detection(track, 0.9).state is TrackState.TRACKED
    update = miss_detection(track, 1.1)
    assert (update.state, update.is_nameable) == (TrackState.LOST, False)


@pytest.mark.parametrize(
    ("yaw", "has_adjacent_track", "expected"),
    [(0, False, TrackState.LOST), (0, True, TrackState.OCCLUDED), (75, False, TrackState.TURNED_AWAY)],
)
def test_state_after_detector_and_filter_fail(yaw, has_adjacent_track, expected):
    update = miss_detection(create_track(yaw=yaw), 0.1, distance=0.9, has_adjacent_track=has_adjacent_track)
    assert update.state is expected


def test_lost_track_becomes_invisible_and_then_expires():
    track = create_track()
    states = [(miss_detection(track, time, distance=0.9).is_visible, track.is_expired) for time in (0.1, 0.2, 1.6)]
    assert states == [(True, False), (False, False), (False, True)]


def test_occluded_track_is_lost_when_adjacent_track_leaves():
    track = create_track()
    assert miss_detection(track, 0.5, distance=0.9, has_adjacent_track=True).is_visible
    assert miss_detection(track, 0.6).state is TrackState.LOST


def test_detection_resumes_lost_track():
    track = create_track()
    miss_detection(track, 0.1, distance=0.9)
    track.predict_state(make_background(), 0.3, FrameTransition.CONTINUOUS)
    update = track.update_with_detection(make_detection(320))
    assert (update.state, update.is_resumed) == (TrackState.TRACKED, True)


def test_update_is_immutable_and_unaffected_by_later_frames():
    track = create_track()
    update = miss_detection(track, 0.1)
    miss_detection(track, 0.2, distance=0.9)
    assert update.state is TrackState.TRACKED
    with pytest.raises(FrozenInstanceError):
        update.state = TrackState.LOST


def test_track_expires_at_scene_cut_without_detection():
    track = create_track(yaw=75)
    assert not miss_detection(track, 0.03, transition=FrameTransition.CUT).is_visible
    assert track.is_expired


@pytest.mark.parametrize(("x", "expected"), [(321, False), (330, True)])
def test_has_moved_ignores_detector_noise(x, expected):
    track = create_track()
    track.predict_state(make_background(), 0.2, FrameTransition.CONTINUOUS)
    assert track.update_with_detection(make_detection(x)).has_moved is expected


@pytest.mark.parametrize(("confidence", "expected_yaw"), [(0.95, -45), (0.75, -4.5)])
def test_low_confidence_detection_hardly_changes_pose(confidence, expected_yaw):
    track = create_track()
    track.predict_state(make_background(), 0.2, FrameTransition.CONTINUOUS)
    update = track.update_with_detection(make_detection(320, yaw=-45, confidence=confidence))
    assert update.face.yaw == pytest.approx(expected_yaw, abs=3)


def test_change_of_expression_counts_as_motion():
    track = create_track()
    track.particle_filter.best_patch = np.array([1.0, 1, 1, -1])
    track.predict_state(make_background(), 0.2, FrameTransition.CONTINUOUS)
    assert track.update_with_detection(make_detection(320)).has_moved


@pytest.mark.parametrize(("is_low_priority", "expected"), [(False, True), (True, False)])
def test_poor_fit_shortens_detection_interval_unless_track_has_low_priority(is_low_priority, expected):
    track = create_track()
    track.is_low_priority, track.particle_filter.next_distance = is_low_priority, 0.2
    assert track.predict_state(make_background(), 0.3, FrameTransition.CONTINUOUS).should_detect is expected
