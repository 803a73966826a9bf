"""The report's charts. The colors are mid-tones, which are legible on both light and dark backgrounds."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from math import ceil, log, log10

from elfie.evaluation.chart_geometry import Axis, Band, Chart, Line, choose_tick_step
from elfie.evaluation.reliability import Reliability
from elfie.evaluation.report import ClipReport, Report
from elfie.evaluation.thresholds import OperatingPoint

COLORS = {
    "primary": "#6f6bf0",
    "secondary": "#e07b28",
    "unknown": "#8b919e",
    "named": "#22a86c",
    "misidentified": "#e5484d",
}
_PERCENT_AXIS = Axis("", {step / 4: f"{step / 4:.0%}" for step in range(5)})
_THRESHOLD_AXIS = Axis(
    "probability needed for a name",
    {value: str(value) for value in (0.5, 0.9, 0.99, 0.999, 0.9999)},
    transform=lambda probability: log(probability / (1 - probability)),
)
_MAX_POINT_COUNT = 300
_MARKER_RADIUS = 3.0


def build_cmc_chart(report: Report) -> Chart:
    points = list(enumerate(report.metrics.cmc, 1))
    rank_axis = Axis("rank", {rank: str(rank) for rank, _ in points})
    line = Line(COLORS["primary"], points, marker_radii=[_MARKER_RADIUS] * len(points))
    return Chart("Cumulative match curve", rank_axis, _PERCENT_AXIS, [line])


def build_convergence_chart(report: Report) -> Chart:
    """Plot the cumulative distribution of the enrolled clips' convergence frames."""
    frame_numbers = sorted(clip.convergence_frame for clip in report.clips if clip.convergence_frame)
    max_frame_number = max([10, *frame_numbers])
    step = choose_tick_step(max_frame_number, 6)
    ticks = _make_ticks(step, ceil(max_frame_number / step))
    clip_count = max(report.metrics.enrolled_clip_count, 1)
    points = [
        (number, (index + offset) / clip_count) for index, number in enumerate(frame_numbers) for offset in (0, 1)
    ]
    line = Line(COLORS["primary"], [(0, 0), *points, (max(ticks), len(frame_numbers) / clip_count)])
    return Chart("Clips that have converged, by frame", Axis("frames", ticks), _PERCENT_AXIS, [line])


def build_named_chart(points: Sequence[OperatingPoint]) -> Chart:
    line = Line(COLORS["named"], [(point.threshold, point.named_fraction) for point in points])
    return Chart("Frames named, by threshold", _THRESHOLD_AXIS, _PERCENT_AXIS, [line], _get_strictness_lines(points))


def build_misidentified_chart(points: Sequence[OperatingPoint]) -> Chart:
    max_fraction = max(0.01, *(point.misidentified_fraction or 0 for point in points))
    step = choose_tick_step(max_fraction, 5)
    y_axis = Axis("", {value: f"{100 * value:.3g}%" for value in _make_ticks(step, ceil(max_fraction / step))})
    line = Line(COLORS["misidentified"], [(point.threshold, point.misidentified_fraction) for point in points])
    return Chart("Frames wrongly named, by threshold", _THRESHOLD_AXIS, y_axis, [line], _get_strictness_lines(points))


def build_reliability_chart(reliability_by_label: Mapping[str, Reliability]) -> Chart:
    """Plot one or two reliability curves. A marker's radius is linear in the logarithm of its bin's frame count."""
    colors = (COLORS["primary"], COLORS["secondary"])
    lines = [
        Line(
            color,
            [(bin_.mean_confidence, bin_.accuracy) for bin_ in reliability.bins],
            label,
            [round(2 + 1.3 * log10(bin_.frame_count), 1) for bin_ in reliability.bins],
        )
        for (label, reliability), color in zip(reliability_by_label.items(), colors, strict=False)
    ]
    diagonal = Line(COLORS["unknown"], [(0, 0), (1, 1)], "ideal", is_dashed=True)
    x_axis = Axis("probability of the likeliest person", _PERCENT_AXIS.ticks)
    y_axis = Axis("frames in which that person is right", _PERCENT_AXIS.ticks)
    return Chart("Reliability diagram", x_axis, y_axis, [diagonal, *lines], height=340, left=66, top=36)


def build_posterior_chart(clip: ClipReport) -> Chart:
    curves, times = clip.curves, clip.curves.times
    duration_seconds = max(times[-1], 0.1)
    step = choose_tick_step(duration_seconds, 5)
    ticks = {value: f"{text} s" for value, text in _make_ticks(step, int(duration_seconds / step)).items()}
    stride = ceil(len(times) / _MAX_POINT_COUNT)
    probabilities_by_role = {
        "unknown": curves.unknown_probabilities,
        "secondary": curves.competitor_probabilities,
        "primary": curves.true_probabilities,
    }
    lines = [
        Line(COLORS[role], list(zip(times, probabilities, strict=True))[::stride], is_dashed=role == "unknown")
        for role, probabilities in probabilities_by_role.items()
    ]
    bands = []
    for name, group in groupby(range(len(times)), curves.names.__getitem__):
        if name:
            indices, color = list(group), COLORS["named" if name == clip.true_name else "misidentified"]
            bands.append(Band(color, times[indices[0]], times[min(indices[-1] + 1, len(times) - 1)]))
    title = f"Posterior over time in {clip.relative_path}"
    x_axis, y_axis = Axis("", ticks, duration_seconds), Axis("", {0: "0", 0.5: "0.5", 1: "1"})
    return Chart(title, x_axis, y_axis, lines, bands=bands, width=300, height=135, left=28, top=18)


def _make_ticks(step: float, step_count: int) -> dict[float, str]:
    return {index * step: f"{index * step:g}" for index in range(step_count + 1)}


def _get_strictness_lines(points: Sequence[OperatingPoint]) -> list[tuple[float, str]]:
    return [(point.threshold, point.strictness) for point in points if point.strictness]
