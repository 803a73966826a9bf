from xml.etree import ElementTree

import pytest

from elfie.evaluation.chart_geometry import Axis, Chart, Line, choose_tick_step
from elfie.evaluation.charts import COLORS, build_posterior_chart, build_reliability_chart
from elfie.evaluation.reliability import compute_reliability
from elfie.evaluation.report import build_clip_report
from elfie.evaluation.report_writer import render_svg
from tests.evaluation.factories import make_clip


def test_format_path_projects_points_and_splits_at_none():
    line = Line("red", [(0, 0), (1, 1), (2, None), (4, 0.5)])
    chart = Chart("", Axis("", {0: "", 4: ""}), Axis("", {0: "", 1: ""}), [line], width=124, height=124, left=0, top=0)
    assert chart.format_path(line) == "M0,100 25,0h0M100,50h0"


@pytest.mark.parametrize(("span", "expected_step"), [(10, 2), (11, 5), (0.9, 0.2), (3600, 1000)])
def test_tick_step_is_1_2_or_5_times_a_power_of_ten(span, expected_step):
    assert choose_tick_step(span, 5) == pytest.approx(expected_step)


def test_posterior_chart_downsamples_lines_but_keeps_a_single_misidentified_frame():
    names = ["Ada"] * 1001 + ["Bea"] + [None] * 1998
    chart = build_posterior_chart(build_clip_report(make_clip("Ada", [{"Ada": 0.9}] * 3000, names)))
    assert all(len(line.points) == 300 for line in chart.lines)
    assert chart.bands == [(COLORS["named"], 0, 100.1), (COLORS["misidentified"], 100.1, 100.2)]


def test_reliability_chart_is_valid_svg_with_one_marker_per_bin():
    reliability = compute_reliability([make_clip("Ada", [{"Ada": 0.1}, {"Ada": 0.99}])])
    svg = ElementTree.fromstring(render_svg(build_reliability_chart({"a & b": reliability, "c": reliability})))
    assert len(svg.findall("{http://www.w3.org/2000/svg}circle")) == 4
    assert {"a & b", "c", "ideal"} <= set(svg.itertext())
