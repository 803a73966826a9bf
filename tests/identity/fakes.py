"""An identity model whose embeddings tests choose directly. It keeps the fitted calibration of a real engine."""

import numpy as np

from elfie.engines.registry import NETWORK, build_score_fusion
from elfie.geometry import l2_normalize
from elfie.identity.fusion import PATCHES
from elfie.identity.probe import Probe
from elfie.identity.sface_matcher import SFaceMatcher
from elfie.identity.templates import TemplateSet

EMBEDDING_LENGTH, PATCH_LENGTH = 128, 64


class ProbeSimulator:
    """Random templates named "0", "1", ..., and probes of faces at a chosen similarity to the first of them."""

    def __init__(self, model, person_count):
        matcher = SFaceMatcher(model.embeddings[NETWORK], run_network=None)
        self.fusion = build_score_fusion((NETWORK,), model.appearances, matcher, model.calibrations[NETWORK])
        self._rng = np.random.default_rng(0)
        self._embeddings = self._sample_unit_vectors(person_count, EMBEDDING_LENGTH)
        vectors = {NETWORK: np.pad(self._embeddings, ((0, 0), (0, 2))), PATCHES: np.zeros((person_count, PATCH_LENGTH))}
        names = [str(index) for index in range(person_count)]
        self.templates = TemplateSet(np.full(person_count, 3.0), vectors, range(100, 100 + person_count), names)

    def sample_face(self, similarity):
        """Return the embedding, the patch embedding and the area embeddings of a new face."""
        template, offset = self._embeddings[0], self._sample_unit_vectors(EMBEDDING_LENGTH)
        offset = l2_normalize(offset - offset @ template * template)
        embedding = similarity * template + (1 - similarity**2) ** 0.5 * offset
        return embedding, self._sample_unit_vectors(PATCH_LENGTH), self._sample_unit_vectors(6, 48)

    def sample_probe(self, face, *, quality_loss=0.0, density=0.0):
        embedding, patch, areas = (l2_normalize(part + self._rng.normal(0, 0.02, part.shape)) for part in face)
        embedding = np.append(embedding, [quality_loss, density])
        return Probe(embedding, patch, areas, {NETWORK: embedding}, np.full(7, quality_loss))

    def _sample_unit_vectors(self, *shape):
        return l2_normalize(self._rng.normal(size=shape))
