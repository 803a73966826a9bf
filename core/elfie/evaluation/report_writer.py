"""Formatting of metrics, and output of a report as JSON and HTML."""

import json
from pathlib import Path

import jinja2

from elfie.evaluation import charts
from elfie.evaluation.chart_geometry import Chart
from elfie.evaluation.metrics import WARM_UP_SECONDS
from elfie.evaluation.reliability import MIN_HIGH_CONFIDENCE
from elfie.evaluation.report import ClipReport, Report
from elfie.evaluation.report_schema import get_json_fields
from elfie.evaluation.tables import COLUMNS, Row
from elfie.filesystem import atomic_write

_MISSING_VALUE = "–"


def format_percent(fraction: float | None) -> str:
    """Format `fraction` as a percentage. Only exactly 0 or 1 gives 0% or 100%, so rounding never hides an error."""
    if fraction is None:
        return _MISSING_VALUE
    if fraction in (0, 1):
        return f"{fraction:.0%}"
    return "<0.1%" if fraction < 0.001 else f"{min(fraction, 0.999):.1%}"


def format_number(value: float | None) -> str:
    return _MISSING_VALUE if value is None else f"{round(value, 2 if value < 1 else 1):g}"


def format_cell(row: Row, column_key: str) -> str:
    column = COLUMNS[column_key]
    value = None if column.is_per_clip and row.is_single_frame else column.get_value(row.metrics)
    return format_percent(value) if column.is_fraction else format_number(value)


_JINJA_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader("elfie.evaluation"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_JINJA_ENVIRONMENT.filters |= {
    "format_percent": format_percent,
    "format_number": format_number,
    "format_cell": format_cell,
}


def render_svg(chart: Chart) -> str:
    return _JINJA_ENVIRONMENT.get_template("chart.svg").render(chart=chart)


def render_html(report: Report) -> str:
    return _JINJA_ENVIRONMENT.get_template("report.html").render(
        report=report,
        clips=sorted(report.clips, key=_get_sort_key),
        charts=charts,
        columns=COLUMNS,
        min_high_confidence=MIN_HIGH_CONFIDENCE,
        warm_up_seconds=WARM_UP_SECONDS,
    )


def write_report(report: Report, output_directory: Path) -> Path:
    """Write report.json and report.html to `output_directory`, and return the path of report.html."""
    html_path = output_directory / "report.html"
    texts_by_path = {
        output_directory / "report.json": json.dumps(report, default=get_json_fields) + "\n",
        html_path: render_html(report),
    }
    for path, text in texts_by_path.items():
        with atomic_write(path, create_parents=True) as temporary_path:
            # A file name in the report can contain surrogates, which UTF-8 cannot encode.
            temporary_path.write_text(text, encoding="utf-8", errors="replace")
    return html_path


def _get_sort_key(clip: ClipReport) -> tuple[float, bool, float]:
    """Order by descending misidentified fraction, then impostors last, then ascending named fraction."""
    return -(clip.misidentified_fraction or 0), clip.true_name is None, clip.named_fraction or 0
