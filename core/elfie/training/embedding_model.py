"""Learn the light-field and the population model of a network's embedding."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans

from elfie.array_types import FloatArray
from elfie.engines.registry import COSINE, NETWORK, WITHOUT_LIGHT_FIELD, WITHOUT_POPULATION
from elfie.geometry import l2_normalize
from elfie.identity.embedding_quality import QualityModel
from elfie.identity.population import PopulationModel
from elfie.identity.sface_matcher import EmbeddingModel
from elfie.lightfield.basis import LightFieldBasis, Observation
from elfie.lightfield.views import ViewGrid

_YAWS, _QUALITY_LOSSES = np.array([0.0, 80]), np.array([0.0, 0.25, 0.55])
_MAX_EFFECTIVE_IMAGE_COUNT = 10.0  # per person
_MEAN_PRIOR_COUNT = 30.0  # images, by which a view's mean and gain are shrunk toward those of all views
_NOISE_PRIOR_COUNT = 1500.0  # images, by which a view's noise is shrunk toward isotropy
_MAX_COMPONENT_COUNT = 32
_MIN_PEOPLE_PER_COMPONENT = 25  # on average, so that the population model stores no individual's embedding


class PersonObservations(NamedTuple):
    enrollment: Sequence[Observation]
    probes: Sequence[Observation]


def learn_embedding_models(people: Sequence[PersonObservations], quality: QualityModel) -> dict[str, EmbeddingModel]:
    """Return the model of the `neural` engine and its ablations, by matcher name. `quality` has labeled `people`."""
    basis = _learn_basis([person for person in people if person.enrollment and person.probes])
    length = basis.coefficient_count
    identity, views = np.eye(length, dtype=np.float32), ViewGrid(np.zeros(1), np.zeros(1), np.arange(length))
    plain_basis = LightFieldBasis(
        views, 0 * identity[:1], np.ones((1, length)), identity, identity[None], identity[None]
    )
    no_population = PopulationModel(np.zeros((1, length), np.float32), np.zeros(1))
    return {
        NETWORK: EmbeddingModel(basis, _learn_population(people, basis), quality),
        WITHOUT_POPULATION: EmbeddingModel(basis, no_population, quality),
        WITHOUT_LIGHT_FIELD: EmbeddingModel(plain_basis, _learn_population(people, plain_basis), quality),
        COSINE: EmbeddingModel(plain_basis, no_population, quality),
    }


def _learn_basis(people: Sequence[PersonObservations]) -> LightFieldBasis:
    """Fit each view's mean, gain and noise by regressing probes on the same person's enrollment embedding.

    The network already spreads identities evenly, and a few thousand people cannot improve on that. So the fields
    are a multiple of the identity matrix, and only the noise is anisotropic.
    """
    probes = [probe for person in people for probe in person.probes]
    probe_counts = np.array([len(person.probes) for person in people])
    weights = np.repeat(np.minimum(1, _MAX_EFFECTIVE_IMAGE_COUNT / probe_counts), probe_counts)
    features = np.array([probe.feature for probe in probes])
    length, global_mean = features.shape[1], np.average(features, 0, weights)
    enrolled = np.array([np.mean([photo.feature for photo in person.enrollment], 0) for person in people])
    identities = np.repeat(l2_normalize(enrolled - global_mean), probe_counts, axis=0)
    views = ViewGrid(_YAWS, _QUALITY_LOSSES, np.arange(length))
    view_weights = np.tile(_MEAN_PRIOR_COUNT * weights / weights.sum(), (len(views), 1))
    for index, probe in enumerate(probes):
        for view_index, weight, _ in views.get_interpolation_weights(probe.yaw, probe.pitch):
            view_weights[view_index, index] += weight * weights[index]

    means, variances, fields, filters = [], [], [], []
    for row_weights in view_weights:
        means.append(np.average(features, 0, row_weights))
        centered = features - means[-1]
        gain = np.average((centered * identities).sum(1), 0, row_weights)
        residuals = centered - gain * identities
        scatter = residuals.T @ (residuals * row_weights[:, None])
        isotropic = np.trace(scatter) / length / row_weights.sum() * np.eye(length)
        noise = (scatter + _NOISE_PRIOR_COUNT * isotropic) / (row_weights.sum() + _NOISE_PRIOR_COUNT)
        variances.append(np.average(centered**2, 0, row_weights))
        fields.append(gain / length**0.5 * np.eye(length))
        filters.append(np.linalg.solve(noise, fields[-1]))
    # The axes diagonalize the precision of a clean frontal image, which the embedding scales assume.
    axes = np.linalg.eigh(filters[0])[1][:, ::-1]
    arrays = (means, variances, axes, fields, axes.T @ np.array(filters) @ axes)
    return LightFieldBasis(views, *(np.array(array, np.float32, order="C") for array in arrays))


def _learn_population(people: Sequence[PersonObservations], basis: LightFieldBasis) -> PopulationModel:
    groups = [group for person in people if (group := [*person.enrollment, *person.probes])]
    embeddings = np.array([basis.compute_probe_embedding(observation) for group in groups for observation in group])
    weights: FloatArray = np.concatenate(
        [np.full(len(group), min(1, _MAX_EFFECTIVE_IMAGE_COUNT / len(group))) for group in groups]
    )
    component_count = int(np.clip(len(groups) // _MIN_PEOPLE_PER_COMPONENT, 1, _MAX_COMPONENT_COUNT))
    clusters = KMeans(component_count, n_init=1, random_state=0).fit(embeddings, sample_weight=weights)
    log_weights = np.log(np.bincount(clusters.labels_, weights) / weights.sum())
    return PopulationModel(clusters.cluster_centers_.astype(np.float32), log_weights.astype(np.float32))
