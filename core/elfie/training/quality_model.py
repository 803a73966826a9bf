"""Learn to predict the loss of a genuine score from one image."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import Ridge

from elfie.geometry import l2_normalize
from elfie.identity.embedding_quality import NetworkFeatures, QualityModel

_RIDGE = 5000.0  # on standardized predictors
_GOOD_IMAGE_QUANTILE = 0.1  # of the predicted losses, which defines a loss of 0


class PersonFeatures(NamedTuple):
    enrollment: Sequence[NetworkFeatures]
    probes: Sequence[NetworkFeatures]


def learn_quality_model(groups: Iterable[Sequence[PersonFeatures]]) -> QualityModel:
    """Regress each probe's cosine with its person's enrollment on its predictors.

    Both are centered in each group, because the groups differ in how long after the enrollment their probes were taken.
    """
    all_predictors, centered_predictors, losses = [], [], []
    for group in groups:
        people = [person for person in group if person.enrollment and person.probes]
        if not people:
            continue
        templates = (l2_normalize(np.mean([photo.embedding for photo in person.enrollment], 0)) for person in people)
        scores = np.array(
            [
                probe.embedding @ template
                for person, template in zip(people, templates, strict=True)
                for probe in person.probes
            ]
        )
        predictors = np.array([probe.quality_predictors for person in people for probe in person.probes], float)
        all_predictors.append(predictors)
        centered_predictors.append(predictors - predictors.mean(0))
        losses.append(1 - scores / scores.mean())
    terms = np.concatenate(centered_predictors)
    deviations = terms.std(0) + 1e-6
    weights = Ridge(_RIDGE).fit(terms / deviations, np.concatenate(losses)).coef_ / deviations
    intercept = -np.quantile(np.concatenate(all_predictors) @ weights, _GOOD_IMAGE_QUANTILE)
    return QualityModel(weights.astype(np.float32), float(intercept))
