import pytest

from elfie.identity.config import ReplacementConfig
from elfie.identity.replacement import ReplacementMonitor
from elfie.tracking.track import FilterStep
from tests.identity.fakes import ProbeSimulator


class Scenario:
    def __init__(self, model):
        self.simulator = ProbeSimulator(model, 1)
        self.probe = self.simulator.sample_probe(self.simulator.sample_face(0.8))
        self.monitor = ReplacementMonitor(self.simulator.fusion.calibration, self.probe, ReplacementConfig())

    def add_frame(
        self, elapsed_seconds=1 / 30, *, patch_change=0.05, embedding=None, is_scene_cut=False, has_candidate=True
    ):
        step = FilterStep(patch_change, self.probe.patch_embedding if embedding is None else embedding)
        self.monitor.add_frame(elapsed_seconds, step, is_tracked=True, is_scene_cut=is_scene_cut)
        return self.monitor.should_verify(1.0, has_candidate=has_candidate)


@pytest.fixture
def scenario(builtin):
    return Scenario(builtin.model)


def test_unchanged_face_is_verified_every_few_seconds(scenario):
    requests = [scenario.add_frame() for _ in range(300)]
    assert 60 < requests.index(True) < 180


@pytest.mark.parametrize("event", [{"elapsed_seconds": 1.0}, {"is_scene_cut": True}, {"patch_change": 0.5}])
def test_gap_cut_or_jump_requires_verification(scenario, event):
    assert not scenario.add_frame()
    assert scenario.add_frame(**event)


def test_gradual_change_to_another_face_requires_verification(scenario):
    assert not scenario.add_frame(0.1)
    assert scenario.add_frame(embedding=scenario.simulator.sample_face(0.0)[1])


@pytest.mark.parametrize(("replacement_probability", "expected"), [(0.0, False), (1.0, True)])
def test_baseline_adapts_only_to_changes_of_the_same_face(scenario, replacement_probability, expected):
    for _ in range(20):
        scenario.add_frame(patch_change=0.5)
        scenario.monitor.add_probe(scenario.probe, replacement_probability)
    # The raised rate of replacements has decayed after this interval, so only the jump can request a probe.
    scenario.add_frame(60)
    scenario.monitor.add_probe(scenario.probe, 1.0 if expected else 0.0)
    assert not scenario.add_frame()
    assert scenario.add_frame(patch_change=0.35) is expected


def test_repeated_replacements_require_verification_of_every_frame(scenario):
    for _ in range(15):
        scenario.add_frame()
        scenario.monitor.add_probe(scenario.probe, 1.0)
    assert scenario.add_frame()


@pytest.mark.parametrize(("replacement_probability", "expected"), [(1e-6, False), (0.01, True)])
def test_only_ambiguous_probe_is_followed_by_another_after_a_transition(scenario, replacement_probability, expected):
    scenario.add_frame(0.5)
    scenario.monitor.add_probe(scenario.probe, replacement_probability)
    requests = [scenario.add_frame() for _ in range(15)]
    assert (any(requests[:5]), any(requests)) == (False, expected)


@pytest.mark.parametrize(("replacement_probability", "expected"), [(0.0, False), (1.0, True)])
def test_earlier_views_remain_references_until_a_replacement(scenario, replacement_probability, expected):
    other_view = scenario.simulator.sample_probe(scenario.simulator.sample_face(0.8))
    scenario.monitor.add_probe(other_view, replacement_probability)
    assert any(scenario.add_frame() for _ in range(3)) is expected


def test_ambiguous_probe_does_not_remain_a_reference(scenario):
    blend = scenario.simulator.sample_probe(scenario.simulator.sample_face(0.4))
    scenario.add_frame(0.5)
    scenario.monitor.add_probe(blend, 0.01)
    scenario.monitor.add_probe(scenario.probe, 0.0)
    assert not scenario.add_frame(0.1)
    assert scenario.add_frame(embedding=blend.patch_embedding)


def test_face_without_candidate_is_verified_only_on_strong_evidence(scenario):
    assert not scenario.add_frame(patch_change=0.5, has_candidate=False)
    assert scenario.add_frame(embedding=scenario.simulator.sample_face(0.0)[1], has_candidate=False)
