"""Predict how much of a genuine score an image loses, from the network's own activations."""

from dataclasses import dataclass
from typing import NamedTuple

from elfie.array_types import FloatArray
from elfie.lightfield.basis import Observation


class NetworkFeatures(NamedTuple):
    """A unit `embedding`, the face's `yaw` in degrees, and the input of `QualityModel`."""

    embedding: FloatArray
    yaw: float
    quality_predictors: FloatArray


@dataclass(frozen=True, eq=False)
class QualityModel:
    """A linear model of the fraction of a genuine score that is lost. It is 0 for a good image."""

    weights: FloatArray
    intercept: float

    def build_observation(self, features: NetworkFeatures) -> Observation:
        """Return the observation whose `pitch` holds the quality loss, which is the second axis of the views."""
        loss = float(features.quality_predictors @ self.weights) + self.intercept
        return Observation(features.embedding, features.yaw, loss)
