"""The state transitions of a track's identity, with simulated probes."""

from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

from elfie.identity.estimator import IdentityEstimator
from elfie.identity.features import FaceFeatures
from elfie.identity.fusion import ScoreFusion
from elfie.pipeline.config import RecognizerConfig
from elfie.pipeline.track_identity import TrackIdentity
from elfie.tracking.track import FilterStep, TrackPrediction, TrackState, TrackUpdate
from tests.identity.fakes import ProbeSimulator
from tests.tracking.fakes import make_detection


class Scenario:
    """Every frame shows `face`, and has a detection unless `is_detected` is False."""

    def __init__(self, model, monkeypatch):
        self.simulator, self.probe_count, self._time = ProbeSimulator(model, 3), 0, 0.0
        self.face = self.simulator.sample_face(0.85)
        monkeypatch.setattr(ScoreFusion, "extract_probe", self._extract_probe)
        fusion, templates = self.simulator.fusion, self.simulator.templates
        self.identity = TrackIdentity(
            count(1), fusion, templates, FaceFeatures(make_detection(320)), 0.0, RecognizerConfig()
        )

    def add_frame(self, *, is_detected=True, is_scene_cut=False):
        self._time += 0.2
        detection = make_detection(320)
        step = FilterStep(0.05, self.face[1])
        request = self.identity.add_prediction(
            TrackPrediction(detection.face, 0, False, True, is_scene_cut, step), self._time
        )
        is_requested = request.replacement_probability > 0
        detected = detection if is_detected else None
        self.identity.add_update(
            TrackUpdate(detection.face, TrackState.TRACKED, True, True, True, 0, True, False, detected, False),
            should_verify=is_requested,
        )
        return SimpleNamespace(is_requested=is_requested, probability=self.identity.get_posterior().people.get("0", 0))

    def _extract_probe(self, features, templates):
        self.probe_count += 1
        return self.simulator.sample_probe(self.face)


@pytest.fixture
def scenario(builtin, monkeypatch):
    return Scenario(builtin.model, monkeypatch)


def test_confident_track_is_probed_rarely(scenario):
    probabilities = [scenario.add_frame().probability for _ in range(100)]
    assert min(probabilities) > 0.99
    assert 4 < scenario.probe_count < 20


def test_replacement_restarts_number_rejections_and_stored_probes(scenario):
    for _ in range(10):
        scenario.add_frame()
    scenario.identity.reject_person(101)
    assert "1" not in scenario.identity.get_posterior().people
    scenario.face = scenario.simulator.sample_face(0.0)
    frame = scenario.add_frame()
    assert frame.is_requested
    assert frame.probability < 0.05
    assert (scenario.identity.number, len(scenario.identity.probe_features)) == (2, 1)
    assert "1" in scenario.identity.get_posterior().people


def test_cut_without_detection_suspends_identity_until_it_is_verified(scenario):
    assert scenario.add_frame(is_detected=False, is_scene_cut=True).probability < 0.5
    assert scenario.add_frame().probability > 0.99
    assert scenario.identity.number == 1


def test_probe_posterior_is_set_only_in_frames_with_a_probe(scenario):
    for _ in range(30):
        previous_count = scenario.probe_count
        scenario.add_frame()
        assert (scenario.identity.probe_posterior is not None) is (scenario.probe_count > previous_count)


def test_stored_probes_do_not_keep_frames(scenario):
    assert [np.size(features.aligned_face.image) for features in scenario.identity.probe_features] == [0]


@pytest.mark.parametrize(("probability", "expected"), [(0.01, "0"), (0.5, None)])
def test_plausible_replacement_ends_hysteresis(scenario, monkeypatch, probability, expected):
    scenario.identity.assigner.name = "0"
    monkeypatch.setattr(IdentityEstimator, "replacement_probability", probability)
    probe_count = scenario.probe_count
    while scenario.probe_count == probe_count:
        scenario.add_frame()
    assert scenario.identity.assigner.name == expected


def test_scene_cut_ends_hysteresis(scenario):
    scenario.identity.assigner.name = "0"
    scenario.add_frame(is_scene_cut=True)
    assert scenario.identity.assigner.name is None


def test_face_without_candidate_has_low_priority_once_replacements_have_ceased(scenario):
    assert not scenario.identity.is_low_priority
    scenario.face = scenario.simulator.sample_face(0.0)
    scenario.add_frame()
    assert not scenario.identity.is_low_priority
    for _ in range(30):
        scenario.add_frame()
    assert scenario.identity.is_low_priority
