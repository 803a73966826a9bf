"""The distribution of identities, which is the model of Unknown."""

from dataclasses import dataclass

import numpy as np

from elfie.array_types import FloatArray
from elfie.geometry import l2_normalize

_CONCENTRATION = 15.0  # the inverse variance of a component, in each dimension


@dataclass(frozen=True, eq=False)
class PopulationModel:
    """A mixture of isotropic Gaussians over unit embeddings, with `means` (components, length) and `log_weights`.

    A network maps infants, and also blurred or inverted faces, to dense clusters in which unrelated people have
    similar embeddings. Only the offset from the local mean distinguishes them.
    """

    means: FloatArray
    log_weights: FloatArray

    def center_embedding(self, embedding: FloatArray) -> tuple[FloatArray, float]:
        """Return the unit offset of `embedding` from its local mean, and its unnormalized log-density."""
        logits = _CONCENTRATION * (self.means @ embedding - (self.means**2).sum(1) / 2) + self.log_weights
        log_density = float(np.logaddexp.reduce(logits))
        return l2_normalize(embedding - np.exp(logits - log_density) @ self.means), log_density
