"""The measurements of one detection."""

from collections.abc import Mapping
from typing import NamedTuple

from elfie.array_types import FloatArray


class Probe(NamedTuple):
    embedding: FloatArray
    """The continuity matcher's embedding of the whole face."""
    patch_embedding: FloatArray
    """The embedding in the pixel light-field, which the particle filter also computes."""
    area_embeddings: FloatArray
    """A unit vector for each of the six local areas."""
    statistics: Mapping[str, FloatArray]
    """Each matcher's `compute_statistic`."""
    degradations: FloatArray
