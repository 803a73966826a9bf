"""The released keys of report.json, as literals."""

import json

from elfie.evaluation.metrics import compute_metrics
from elfie.evaluation.reliability import compute_reliability
from elfie.evaluation.report import Report, build_clip_report
from elfie.evaluation.report_writer import write_report
from elfie.evaluation.tables import COLUMNS, Row, Table
from elfie.evaluation.thresholds import suggest_strictness, sweep_thresholds
from elfie.options import Strictness
from tests.evaluation.factories import make_clip

METRIC_KEYS = (
    "enrolled_clips stranger_clips frames found rank1 rank2 cmc frame_rank1 named wrong wrong_clips "
    "median_convergence mean_convergence seconds_to_name"
)
EXPECTED_KEYS = {
    "": "version engine strictness seed people photos strangers figures thresholds suggestion reliability "
    "experiments clips failures notes",
    "figures": METRIC_KEYS,
    "thresholds": "threshold strictness named wrong wrong_clips",
    "suggestion": "strictness reason",
    "reliability": "bins sure_of_person sure_of_unknown",
    "reliability/bins": "low high frames claimed right",
    "reliability/sure_of_person": "frames right",
    "reliability/sure_of_unknown": "frames right",
    "experiments": "experiment title explanation columns rows",
    "experiments/rows": "method single_frames figures",
    "experiments/rows/figures": METRIC_KEYS,
    "clips": "clip person rank frames_to_convergence seconds_to_name found named wrong wrong_names curves",
    "clips/curves": "time right other unknown name",
}


def collect_keys(value, path=()):
    """Yield (path, keys) for every JSON object in `value`."""
    if isinstance(value, list):
        for item in value:
            yield from collect_keys(item, path)
    elif isinstance(value, dict):
        yield "/".join(path), " ".join(value)
        for key, item in value.items():
            yield from collect_keys(item, (*path, key))


def test_report_json_has_exactly_the_released_keys(tmp_path):
    clips = [make_clip("Ada", [{"Ada": 0.99}] * 6, ["Ada"] * 6)]
    metrics, points = compute_metrics(clips), sweep_thresholds(clips)
    table = Table("elf", "Title", "Explanation", list(COLUMNS), [Row("method", False, metrics)])
    settings = ("1.0", "builtin", Strictness.BALANCED, 0, 1, 3, [])
    results = (
        metrics,
        points,
        suggest_strictness(points, clips),
        compute_reliability(clips),
        [table],
        [build_clip_report(clips[0])],
    )
    write_report(Report(*settings, *results, [], []), tmp_path)
    document = json.loads((tmp_path / "report.json").read_text())
    assert dict(collect_keys(document)) == EXPECTED_KEYS
    assert set(document["experiments"][0]["columns"]) <= set(document["figures"])
