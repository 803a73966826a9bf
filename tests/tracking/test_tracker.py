import numpy as np
import pytest

from elfie.tracking import tracker as tracker_module
from elfie.tracking.config import TrackerConfig
from elfie.tracking.track import TrackState
from elfie.tracking.tracker import Tracker
from tests.synthetic_frames import make_background
from tests.tracking.fakes import FakeAligner, FakeDetector, FakeParticleFilter, make_face


@pytest.fixture(autouse=True)
def _use_fake_particle_filter(monkeypatch):
    monkeypatch.setattr(
        tracker_module, "ParticleFilter", lambda _, detection, *__, **___: FakeParticleFilter(detection.face)
    )


class Scenario:
    def __init__(self, **settings):
        self._detector = FakeDetector()
        self.tracker = Tracker(self._detector, FakeAligner(), None, TrackerConfig(**settings), np.random.default_rng(0))

    def update_tracks(self, time, *faces):
        self._detector.faces = faces
        return self.tracker.update_tracks(make_background(), time, lambda _: ())


def test_track_starts_only_above_activation_threshold():
    updates = Scenario().update_tracks(0, make_face(150), make_face(450, confidence=0.7))
    assert [round(update.detection.face.box.center[0]) for update in updates.values()] == [150]


def test_duplicate_proposals_start_one_track():
    assert len(Scenario().update_tracks(0, make_face(150), make_face(155))) == 1


@pytest.mark.parametrize(("face_count", "expected"), [(2, False), (3, True)])
def test_track_limit_is_applied_and_reported(face_count, expected):
    scenario = Scenario(max_track_count=2)
    assert len(scenario.update_tracks(0, *[make_face(x) for x in (100, 300, 500)][:face_count])) == 2
    assert scenario.tracker.is_track_limit_reached is expected


@pytest.mark.parametrize(("confidence", "expected"), [(0.7, TrackState.TRACKED), (0.5, TrackState.LOST)])
def test_lost_track_resumes_only_with_confident_detection(confidence, expected):
    scenario = Scenario()
    (track,) = scenario.update_tracks(0, make_face(300))
    track.particle_filter.next_distance = 0.9
    assert scenario.update_tracks(0.2)[track].state is TrackState.LOST
    assert scenario.update_tracks(0.5, make_face(310, confidence=confidence))[track].state is expected


def test_expired_track_is_removed():
    scenario = Scenario()
    scenario.update_tracks(0, make_face(300))
    assert [len(scenario.update_tracks(time)) for time in (1.2, 1.6)] == [1, 0]


def test_track_with_lower_distance_keeps_shared_face():
    scenario = Scenario()
    first, second = scenario.update_tracks(0, make_face(200), make_face(300))
    first.particle_filter.face, first.particle_filter.next_distance = make_face(300), 0.3
    updates = scenario.update_tracks(0.2, make_face(300))
    assert (updates[first].state, updates[second].state) == (TrackState.OCCLUDED, TrackState.TRACKED)
