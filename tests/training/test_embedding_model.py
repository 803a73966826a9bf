import numpy as np
import pytest

from elfie.engines.registry import COSINE, NETWORK, WITHOUT_LIGHT_FIELD, WITHOUT_POPULATION
from elfie.geometry import l2_normalize
from elfie.identity.sface_matcher import SFaceMatcher
from elfie.lightfield.basis import Observation
from elfie.training.embedding_model import PersonObservations, learn_embedding_models

LENGTH = 32
CLUSTER, NUISANCE = np.eye(LENGTH)[:2]


def sample_people(rng, count, *, cluster_offset=0.0, nuisance_sigma=0.0):
    def observe(identity):
        noise = rng.normal(0, 0.08, LENGTH) + rng.normal(0, nuisance_sigma) * NUISANCE
        return Observation(l2_normalize(identity + noise), 0.0, 0.0)

    identities = l2_normalize(rng.normal(size=(count, LENGTH))) + cluster_offset * CLUSTER
    return [PersonObservations([observe(row)], [observe(row) for _ in range(4)]) for row in identities]


def compute_scores(model, people):
    matcher = SFaceMatcher(model, run_network=None)
    templates = np.array([matcher.build_template(person.enrollment, ()) for person in people])
    return np.array(
        [matcher.compute_scores(matcher.compute_embedding(person.probes[0]), templates) for person in people]
    )


@pytest.fixture(scope="module")
def models():
    rng = np.random.default_rng(0)
    people = sample_people(rng, 900, nuisance_sigma=1) + sample_people(rng, 100, cluster_offset=2)
    return learn_embedding_models(people, quality=None)


def test_cosine_ablation_is_plain_cosine(models):
    people = sample_people(np.random.default_rng(1), 5)
    expected = [[probe.probes[0].feature @ other.enrollment[0].feature for other in people] for probe in people]
    np.testing.assert_allclose(compute_scores(models[COSINE], people), expected, atol=1e-5)


def test_light_field_discounts_within_person_variation(models):
    people = sample_people(np.random.default_rng(1), 50, nuisance_sigma=1)
    cosine, light_field = (
        np.diag(compute_scores(models[name], people)).mean() for name in (COSINE, WITHOUT_POPULATION)
    )
    assert light_field > cosine + 0.1


@pytest.mark.parametrize("name", [WITHOUT_LIGHT_FIELD, NETWORK])
def test_population_model_lowers_impostor_scores_in_dense_cluster(models, name):
    people, is_impostor = sample_people(np.random.default_rng(1), 30, cluster_offset=2), ~np.eye(30, dtype=bool)
    assert compute_scores(models[COSINE], people)[is_impostor].mean() > 0.7
    assert compute_scores(models[name], people)[is_impostor].mean() < 0.3
