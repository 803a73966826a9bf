"""Type aliases for arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Image = NDArray[Any]
"""uint8 pixels: (height, width, 3) in BGR order, or (height, width) for grayscale."""

FloatArray = NDArray[np.floating[Any]]
IntArray = NDArray[np.integer[Any]]
