"""The small multilayer perceptrons of the built-in detector."""

from dataclasses import dataclass

import numpy as np

from elfie.array_types import FloatArray


@dataclass(frozen=True, eq=False)
class MLP:
    """Linear layers with a ReLU between them."""

    weights: tuple[FloatArray, ...]
    biases: tuple[FloatArray, ...]

    def __call__(self, features: FloatArray) -> FloatArray:
        return self.apply_after_first_product(features @ self.weights[0])

    def apply_after_first_product(self, products: FloatArray) -> FloatArray:
        """Return the output for `products`, which is the input already multiplied by the first layer's weights."""
        values = products + self.biases[0]
        for weights, biases in zip(self.weights[1:], self.biases[1:], strict=True):
            values = np.maximum(values, 0) @ weights + biases
        return values
