"""SFace, the face embedding network (Zhong et al., 2021)."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from elfie.array_types import FloatArray, Image
from elfie.networks.runtime import open_session

INPUT_SIZE = 112
LANDMARKS = np.array([[38.29, 51.70], [73.53, 51.50], [56.03, 71.74], [41.55, 92.37], [70.73, 92.20]])
"""The positions of the five landmarks in the network's training crops."""


class SFaceOutputs(NamedTuple):
    embedding: FloatArray
    """Its length is 128, and its norm is lower for a poor image."""
    activations: FloatArray
    """The mean of each of the 512 channels of a late layer, which still reflects blur, noise and exposure."""


class SFace:
    def __init__(self, path: Path) -> None:
        self._session = open_session("sface", path)

    def compute_outputs(self, crop: Image) -> SFaceOutputs:
        """Run the network on an aligned 112×112 BGR `crop`."""
        batch = crop[None, :, :, ::-1].transpose(0, 3, 1, 2).astype(np.float32, order="C")
        return SFaceOutputs(*(output.ravel() for output in self._session.run(["fc1", "activations"], {"data": batch})))
