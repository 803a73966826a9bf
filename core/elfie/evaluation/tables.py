"""Tables that compare the methods of an experiment."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from elfie.evaluation.metrics import Metrics


class Column(NamedTuple):
    """`is_per_clip` marks a metric that is undefined for a single-frame method."""

    heading: str
    get_value: Callable[[Metrics], float | None]
    is_fraction: bool = True
    is_per_clip: bool = False


COLUMNS: Mapping[str, Column] = {
    "rank1": Column("rank-1, clips", lambda metrics: metrics.rank1, is_per_clip=True),
    "rank2": Column("rank-2, clips", lambda metrics: metrics.rank2, is_per_clip=True),
    "frame_rank1": Column("rank-1, frames", lambda metrics: metrics.frame_rank1),
    "mean_convergence": Column(
        "mean frames to converge", lambda metrics: metrics.mean_convergence_frames, is_fraction=False, is_per_clip=True
    ),
    "named": Column("named", lambda metrics: metrics.named_fraction),
    "wrong": Column("wrongly named", lambda metrics: metrics.misidentified_fraction),
    "found": Column("face found", lambda metrics: metrics.detected_fraction),
}
"""The available columns, by the metric's key in report.json."""


@dataclass(frozen=True)
class Row:
    method_label: str
    is_single_frame: bool
    metrics: Metrics


@dataclass(frozen=True)
class Table:
    """The results of one experiment on one set of clips. `column_keys` are keys of `COLUMNS`."""

    experiment_name: str
    title: str
    explanation: str
    column_keys: Sequence[str]
    rows: Sequence[Row]
