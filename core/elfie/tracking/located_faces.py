"""Proximity queries on the faces that have been located in a frame."""

import math

import numpy as np
from numpy.typing import ArrayLike

from elfie.array_types import FloatArray
from elfie.faces.detector import is_overlapping
from elfie.faces.face import Face
from elfie.geometry import Box


def compute_separation(face: Face, centers: ArrayLike, sizes: ArrayLike) -> FloatArray:
    """Return the distance from `face` to the faces with complex `centers` and `sizes`, in face heights."""
    return np.asarray(abs(np.subtract(centers, face.center)) / np.sqrt(np.multiply(sizes, face.size)))


class LocatedFaces:
    """Holds up to `capacity` faces. Separations are vectorized, because every track of a crowd queries them."""

    def __init__(self, capacity: int) -> None:
        self.boxes: list[Box] = []
        self._centers, self._sizes = np.empty(capacity, complex), np.empty(capacity)

    def __len__(self) -> int:
        return len(self.boxes)

    def add_face(self, face: Face) -> None:
        self._centers[len(self)], self._sizes[len(self)] = face.center, face.size
        self.boxes.append(face.box)

    def compute_min_separation(self, face: Face) -> float:
        """Return the distance from `face` to the nearest face, in face heights."""
        if not self.boxes:
            return math.inf
        return float(compute_separation(face, self._centers[: len(self)], self._sizes[: len(self)]).min())

    def is_occupied(self, box: Box) -> bool:
        return any(is_overlapping(box, other) for other in self.boxes)
