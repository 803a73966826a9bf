import numpy as np
import pytest

from elfie.geometry import l2_normalize
from elfie.identity.embedding_quality import NetworkFeatures
from elfie.training.quality_model import PersonFeatures, learn_quality_model

LENGTH = 64


def sample_features(rng, identity, cosine, predictors):
    offset = rng.normal(size=LENGTH)
    offset = l2_normalize(offset - offset @ identity * identity)
    return NetworkFeatures(cosine * identity + (1 - cosine**2) ** 0.5 * offset, 0.0, np.array(predictors))


def sample_group(rng, clean_cosine, group_marker):
    """The predictors are a blur that lowers the score, a constant of the group, and noise."""
    people = []
    for identity in l2_normalize(rng.normal(size=(1000, LENGTH))):
        probes = [
            sample_features(rng, identity, clean_cosine * (1 - 0.5 * blur), [blur, group_marker, rng.normal()])
            for blur in rng.random(8)
        ]
        people.append(PersonFeatures([sample_features(rng, identity, 1.0, [0, group_marker, 0])], probes))
    return people


def test_loss_follows_the_image_and_not_its_collection():
    rng = np.random.default_rng(0)
    model = learn_quality_model([sample_group(rng, 0.9, 0), sample_group(rng, 0.6, 1), [PersonFeatures([], [])]])

    def predict_loss(*predictors):
        return model.build_observation(NetworkFeatures(np.zeros(LENGTH), 0.0, np.array(predictors))).pitch

    assert predict_loss(0.1, 0, 0) == pytest.approx(0, abs=0.02)
    assert predict_loss(1, 0, 0) > 0.4
    assert predict_loss(0.5, 1, 2) == pytest.approx(predict_loss(0.5, 0, 0), abs=0.02)
