"""The geometry of line charts, which templates/chart.svg renders."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import floor, log10
from typing import NamedTuple


@dataclass(frozen=True)
class Axis:
    """An axis from its first tick to `max_value`, by default its last tick. It is linear in `transform(value)`."""

    label: str
    ticks: Mapping[float, str]
    max_value: float | None = None
    transform: Callable[[float], float] = float

    def normalize_value(self, value: float) -> float:
        """Map `value` to 0 at the start of the axis and 1 at its end."""
        start, end = self.transform(min(self.ticks)), self.transform(self.max_value or max(self.ticks))
        return (self.transform(value) - start) / (end - start)


def choose_tick_step(span: float, max_step_count: int) -> float:
    """Return the smallest step of 1, 2 or 5 times a power of ten that covers `span` in `max_step_count` steps."""
    power = 10.0 ** floor(log10(span / max_step_count))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power * max_step_count >= span)


class Line(NamedTuple):
    """A data series. A y of None leaves a gap. The legend lists only lines that have a `label`."""

    color: str
    points: Sequence[tuple[float, float | None]]
    label: str = ""
    marker_radii: Sequence[float] = ()
    is_dashed: bool = False


class Band(NamedTuple):
    """An interval of the x axis, drawn above the plot area."""

    color: str
    start: float
    end: float


@dataclass(frozen=True)
class Chart:
    """`reference_lines` are vertical lines as (x, label). `left`, `top`, `right` and `bottom` bound the plot area."""

    title: str
    x_axis: Axis
    y_axis: Axis
    lines: Sequence[Line]
    reference_lines: Sequence[tuple[float, str]] = ()
    bands: Sequence[Band] = ()
    width: int = 460
    height: int = 270
    left: int = 44
    top: int = 26

    @property
    def right(self) -> int:
        return self.width - 24

    @property
    def bottom(self) -> int:
        return self.height - (44 if self.x_axis.label else 24)

    def project_x(self, x: float) -> float:
        return round(self.left + self.x_axis.normalize_value(x) * (self.right - self.left), 1)

    def project_y(self, y: float) -> float:
        return round(self.bottom - self.y_axis.normalize_value(y) * (self.bottom - self.top), 1)

    def format_path(self, line: Line) -> str:
        """Return SVG path data for `line`. The "h0" draws an isolated point as a round cap."""
        segments = (self._project_points(points) for _, points in groupby(line.points, lambda point: point[1] is None))
        return "".join(f"M{' '.join(f'{x:g},{y:g}' for x, y in segment)}h0" for segment in segments if segment)

    def get_markers(self, line: Line) -> list[tuple[float, float, float]]:
        """Return (x, y, radius) in pixels for each marker of `line`."""
        positions = self._project_points(line.points)
        return [(*position, radius) for position, radius in zip(positions, line.marker_radii, strict=False)]

    def _project_points(self, points: Iterable[tuple[float, float | None]]) -> list[tuple[float, float]]:
        return [(self.project_x(x), self.project_y(y)) for x, y in points if y is not None]
