import numpy as np
import pytest

from elfie.geometry import l2_normalize
from elfie.identity.accumulator import ProbeAccumulator
from elfie.identity.config import IdentityConfig
from elfie.identity.estimator import IdentityEstimator
from elfie.pipeline.name_assignment import NamingConfig
from tests.identity.fakes import ProbeSimulator

SMOOTH_LOG_ODDS, CUT_LOG_ODDS = -5.0, 2.0


@pytest.fixture
def simulator(builtin):
    return ProbeSimulator(builtin.model, 5)


def create_estimator(simulator, face, probe_count=1, **quality):
    probe = simulator.sample_probe(face, **quality)
    estimator = IdentityEstimator(simulator.fusion, simulator.templates, probe, IdentityConfig())
    for _ in range(probe_count - 1):
        estimator.add_probe(simulator.sample_probe(face, **quality), 1.0, SMOOTH_LOG_ODDS)
    return estimator


def get_probability(estimator):
    return estimator.compute_posterior().people.get("0", 0.0)


@pytest.mark.parametrize("person_count", [1, 5, 74, 1000])
def test_genuine_and_impostor_are_separated_at_any_gallery_size(builtin, person_count):
    simulator = ProbeSimulator(builtin.model, person_count)
    genuine, impostor = (create_estimator(simulator, simulator.sample_face(s)).compute_posterior() for s in (0.85, 0.1))
    assert 0.995 < genuine.people["0"] < 1
    assert impostor.unknown > 0.95


def test_posterior_sums_to_one(simulator):
    posterior = create_estimator(simulator, simulator.sample_face(0.5)).compute_posterior(0.3)
    assert sum(posterior.people.values()) + posterior.unknown == pytest.approx(1)


def test_repeated_probes_of_relative_do_not_accumulate_to_a_name(simulator):
    face = simulator.sample_face(0.45)
    early, late = (get_probability(create_estimator(simulator, face, count)) for count in (20, 1000))
    assert late < 0.8
    assert late == pytest.approx(early, abs=0.1)


def test_dense_population_region_requires_higher_score(simulator):
    face = simulator.sample_face(0.55)
    sparse_probability = get_probability(create_estimator(simulator, face))
    simulator.templates.vectors["network"][:, -1] = 0.4
    assert get_probability(create_estimator(simulator, face, density=0.4)) < sparse_probability - 0.05


@pytest.mark.parametrize(("quality_loss", "expected"), [(0.0, True), (1.0, False)])
def test_only_informative_probe_is_enough_evidence_for_unknown(simulator, quality_loss, expected):
    estimator = create_estimator(simulator, simulator.sample_face(0.0), quality_loss=quality_loss)
    unknown, prior = estimator.compute_posterior().unknown, estimator.prior[-1]
    bayes_factor = unknown / (1 - unknown) * (1 - prior) / prior
    assert bool(bayes_factor >= NamingConfig().min_unknown_bayes_factor) is expected


@pytest.mark.parametrize("log_odds", [SMOOTH_LOG_ODDS, CUT_LOG_ODDS])
def test_one_clear_probe_of_another_face_replaces_a_long_track(simulator, log_odds):
    estimator = create_estimator(simulator, simulator.sample_face(0.85), 30)
    assert estimator.add_probe(simulator.sample_probe(simulator.sample_face(0.0)), 0.2, log_odds) > 0.9
    assert get_probability(estimator) < 0.1
    assert estimator.start_index == 30


def test_same_face_continues_across_cut(simulator):
    face = simulator.sample_face(0.85)
    estimator = create_estimator(simulator, face, 3)
    assert estimator.add_probe(simulator.sample_probe(face), 0.2, CUT_LOG_ODDS) < 0.01


@pytest.mark.parametrize(("log_odds", "is_named"), [(SMOOTH_LOG_ODDS, True), (CUT_LOG_ODDS, False)])
def test_uninformative_probe_keeps_name_only_in_continuous_video(simulator, log_odds, is_named):
    estimator = create_estimator(simulator, simulator.sample_face(0.85), 10)
    estimator.add_probe(simulator.sample_probe(simulator.sample_face(0.0), quality_loss=1.0), 0.2, log_odds)
    assert (get_probability(estimator) > 0.5) is is_named


def test_long_occlusion_is_no_more_evidence_of_replacement_than_a_short_one(simulator):
    estimator = create_estimator(simulator, simulator.sample_face(0.85), 10)
    occluded_face, probabilities = simulator.sample_face(0.2), []
    for _ in range(12):
        estimator.add_probe(simulator.sample_probe(occluded_face, quality_loss=0.6), 0.2, SMOOTH_LOG_ODDS)
        probabilities.append(estimator.replacement_probability)
    assert 0.005 < probabilities[3] < 0.5
    assert probabilities[-1] < 2 * probabilities[3]
    assert estimator.start_index == 0


def test_replacement_probability_decays_when_occluded_face_returns(simulator):
    face = simulator.sample_face(0.85)
    estimator = create_estimator(simulator, face, 10)
    estimator.add_probe(simulator.sample_probe(simulator.sample_face(0.3), quality_loss=0.6), 0.2, -2.0)
    assert estimator.replacement_probability > 0.1
    for _ in range(2):
        estimator.add_probe(simulator.sample_probe(face), 0.2, SMOOTH_LOG_ODDS)
    assert estimator.replacement_probability < 0.01
    assert estimator.start_index == 0


def test_name_is_gone_at_end_of_dissolve(simulator):
    genuine, impostor = simulator.sample_face(0.85), simulator.sample_face(0.0)
    estimator = create_estimator(simulator, genuine, 20)
    for fraction in (0.33, 0.67, 1.0):
        face = [l2_normalize((1 - fraction) * old + fraction * new) for old, new in zip(genuine, impostor, strict=True)]
        estimator.add_probe(simulator.sample_probe(face), 0.13, SMOOTH_LOG_ODDS)
    assert get_probability(estimator) < 0.5


def test_unverified_replacement_moves_posterior_to_prior(simulator):
    estimator = create_estimator(simulator, simulator.sample_face(0.85))
    np.testing.assert_allclose(estimator.compute_posterior(1.0).unknown, estimator.prior[-1])


def test_rejected_person_is_removed_from_posterior(simulator):
    posterior = create_estimator(simulator, simulator.sample_face(0.85)).compute_posterior(rejected_ids={100})
    assert "0" not in posterior.people
    assert posterior.unknown > 0.95


def test_small_gallery_has_no_higher_prior_than_a_medium_one(builtin):
    simulators = [ProbeSimulator(builtin.model, person_count) for person_count in (3, 25)]
    priors = [create_estimator(simulator, simulator.sample_face(0.5)).prior for simulator in simulators]
    small, medium = (prior[0] / prior[-1] for prior in priors)
    assert small < 1.2 * medium


def test_similar_impostor_is_less_probable_in_a_household_gallery_than_in_a_large_one(builtin):
    simulators = [ProbeSimulator(builtin.model, person_count) for person_count in (3, 74)]
    household, large = (get_probability(create_estimator(item, item.sample_face(0.58), 5)) for item in simulators)
    assert 0.8 < household < large


def test_single_photo_does_not_lower_the_score_that_a_name_needs(builtin):
    three_photos, one_photo = (ProbeSimulator(builtin.model, 74) for _ in range(2))
    one_photo.templates.photo_counts[:] = 1
    expected, actual = (
        get_probability(create_estimator(item, item.sample_face(0.5))) for item in (three_photos, one_photo)
    )
    assert actual == pytest.approx(expected)


def test_photo_comparisons_keep_the_fitted_term_for_a_single_photo(simulator):
    probe = simulator.sample_probe(simulator.sample_face(0.5))
    simulator.templates.photo_counts[:] = 1
    accumulator = ProbeAccumulator(simulator.fusion, simulator.templates, probe)
    scores = accumulator.compute_scores()
    fitted, bounded = accumulator.compute_log_ratios(scores), accumulator.compute_log_ratios(scores, 3)
    assert fitted.against_impostor[0] > bounded.against_impostor[0] + 1
