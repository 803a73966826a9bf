"""The keys of report.json. They are a released format, so they are declared here and not derived from field names."""

from collections.abc import Mapping

from elfie.evaluation.metrics import Metrics
from elfie.evaluation.reliability import ConfidenceBin, HighConfidenceAccuracy, Reliability
from elfie.evaluation.report import ClipCurves, ClipReport, Report
from elfie.evaluation.tables import Row, Table
from elfie.evaluation.thresholds import OperatingPoint, StrictnessSuggestion

_FIELDS_BY_KEY: Mapping[type, Mapping[str, str]] = {
    Report: {
        "version": "version",
        "engine": "engine_name",
        "strictness": "strictness",
        "seed": "seed",
        "people": "person_count",
        "photos": "photo_count",
        "strangers": "impostor_names",
        "figures": "metrics",
        "thresholds": "operating_points",
        "suggestion": "suggestion",
        "reliability": "reliability",
        "experiments": "experiment_tables",
        "clips": "clips",
        "failures": "failures",
        "notes": "notes",
    },
    Metrics: {
        "enrolled_clips": "enrolled_clip_count",
        "stranger_clips": "impostor_clip_count",
        "frames": "frame_count",
        "found": "detected_fraction",
        "rank1": "rank1",
        "rank2": "rank2",
        "cmc": "cmc",
        "frame_rank1": "frame_rank1",
        "named": "named_fraction",
        "wrong": "misidentified_fraction",
        "wrong_clips": "misidentified_clip_count",
        "median_convergence": "median_convergence_frames",
        "mean_convergence": "mean_convergence_frames",
        "seconds_to_name": "median_seconds_to_name",
    },
    OperatingPoint: {
        "threshold": "threshold",
        "strictness": "strictness",
        "named": "named_fraction",
        "wrong": "misidentified_fraction",
        "wrong_clips": "misidentified_clip_count",
    },
    StrictnessSuggestion: {"strictness": "strictness", "reason": "reason"},
    Reliability: {"bins": "bins", "sure_of_person": "confident_person", "sure_of_unknown": "confident_unknown"},
    ConfidenceBin: {
        "low": "lower_edge",
        "high": "upper_edge",
        "frames": "frame_count",
        "claimed": "mean_confidence",
        "right": "accuracy",
    },
    HighConfidenceAccuracy: {"frames": "frame_count", "right": "accuracy"},
    Table: {
        "experiment": "experiment_name",
        "title": "title",
        "explanation": "explanation",
        "columns": "column_keys",
        "rows": "rows",
    },
    Row: {"method": "method_label", "single_frames": "is_single_frame", "figures": "metrics"},
    ClipReport: {
        "clip": "relative_path",
        "person": "true_name",
        "rank": "rank",
        "frames_to_convergence": "convergence_frame",
        "seconds_to_name": "seconds_to_name",
        "found": "detected_fraction",
        "named": "named_fraction",
        "wrong": "misidentified_fraction",
        "wrong_names": "incorrect_names",
        "curves": "curves",
    },
    ClipCurves: {
        "time": "times",
        "right": "true_probabilities",
        "other": "competitor_probabilities",
        "unknown": "unknown_probabilities",
        "name": "names",
    },
}


def get_json_fields(record: object) -> dict[str, object]:
    """Return the field values of `record` by JSON key. This is the `default` hook for `json.dumps`."""
    return {key: getattr(record, field) for key, field in _FIELDS_BY_KEY[type(record)].items()}
