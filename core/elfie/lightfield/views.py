"""The viewpoints at which a light-field is stored."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from elfie.array_types import FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class ViewGrid:
    """A grid of non-negative `yaws` by `pitches`, in degrees. Facial symmetry provides the negative yaws.

    `mirror_order` permutes a feature into that of the flipped image.
    """

    yaws: FloatArray
    pitches: FloatArray
    mirror_order: IntArray

    def __len__(self) -> int:
        return len(self.yaws) * len(self.pitches)

    def get_interpolation_weights(self, yaw: float, pitch: float) -> Iterator[tuple[int, float, float]]:
        """Yield (view index, bilinear weight, side) for the stored views next to a pose.

        The side is 1 where the view is used as stored, -1 where it is mirrored, and 0 for a frontal view.
        """
        for column, yaw_weight in _get_linear_weights(self.yaws.tolist(), abs(yaw)):
            for row, pitch_weight in _get_linear_weights(self.pitches.tolist(), pitch):
                yield (
                    column * len(self.pitches) + row,
                    yaw_weight * pitch_weight,
                    math.copysign(1, yaw) if column else 0.0,
                )

    def mirror_feature(self, feature: FloatArray, side: float) -> FloatArray:
        """Return `feature` (length, ...) unchanged for `side` 1, mirrored for -1, and symmetrized for 0."""
        if side == 0:
            return (feature + feature[self.mirror_order]) / 2
        return feature if side > 0 else feature[self.mirror_order]


def _get_linear_weights(nodes: list[float], value: float) -> list[tuple[int, float]]:
    upper_index = sum(node <= value for node in nodes)
    if upper_index in (0, len(nodes)):
        return [(max(upper_index - 1, 0), 1.0)]
    fraction = (value - nodes[upper_index - 1]) / (nodes[upper_index] - nodes[upper_index - 1])
    return [(upper_index - 1, 1 - fraction), (upper_index, fraction)] if fraction else [(upper_index - 1, 1.0)]
