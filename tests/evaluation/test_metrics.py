import pytest

from elfie.evaluation.metrics import compute_metrics, find_convergence_frame, get_final_rank
from elfie.evaluation.reliability import HighConfidenceAccuracy, compute_reliability
from elfie.evaluation.report import build_clip_report
from elfie.evaluation.report_writer import format_percent
from tests.evaluation.factories import make_clip

ADA_FIRST, BEA_FIRST = {"Ada": 0.7, "Bea": 0.2}, {"Bea": 0.6, "Ada": 0.3}


def test_ranks_use_the_last_posterior_of_each_enrolled_clip():
    metrics = compute_metrics(
        [
            make_clip("Ada", [BEA_FIRST, ADA_FIRST, {}]),
            make_clip("Ada", [ADA_FIRST, BEA_FIRST]),
            make_clip("Cy", [{"Ada": 0.4, "Bea": 0.3, "Di": 0.2, "Cy": 0.1}]),
            make_clip("Cy", [{}, {}]),
            make_clip(None, [ADA_FIRST, {}]),
        ]
    )
    assert (metrics.rank1, metrics.rank2, metrics.cmc) == (0.25, 0.5, [0.25, 0.5, 0.5, 0.75, 0.75])
    assert (metrics.enrolled_clip_count, metrics.impostor_clip_count, metrics.frame_count) == (4, 1, 10)
    assert (metrics.detected_fraction, metrics.frame_rank1) == (0.6, 2 / 8)
    assert get_final_rank(make_clip("Cy", [ADA_FIRST])) is None


@pytest.mark.parametrize(
    ("posteriors", "expected_frame_number"),
    [
        ([ADA_FIRST, ADA_FIRST], 1),
        ([ADA_FIRST, BEA_FIRST, ADA_FIRST, ADA_FIRST], 3),
        ([{}, ADA_FIRST, {}, ADA_FIRST], 2),
        ([ADA_FIRST, BEA_FIRST], None),
        ([{}], None),
    ],
)
def test_convergence_frame_starts_the_final_run_of_correct_top_candidates(posteriors, expected_frame_number):
    assert find_convergence_frame(make_clip("Ada", posteriors)) == expected_frame_number


def test_convergence_averages_exclude_clips_that_do_not_converge():
    converging_clips = [make_clip("Ada", [BEA_FIRST] * delay + [ADA_FIRST]) for delay in (0, 1, 8)]
    metrics = compute_metrics([*converging_clips, make_clip("Ada", [BEA_FIRST])])
    assert (metrics.median_convergence_frames, metrics.mean_convergence_frames) == (2, 4)


def test_warm_up_is_excluded_from_named_fraction_but_not_from_misidentified_fraction():
    metrics = compute_metrics(
        [
            make_clip("Ada", [ADA_FIRST] * 8, ["Bea", None, None, None, None, "Ada", "Ada", "Ada"]),
            make_clip(None, [ADA_FIRST] * 8, ["Ada"] * 3 + [None] * 5),
            make_clip(None, [ADA_FIRST] * 4),
        ]
    )
    assert (metrics.named_fraction, metrics.median_seconds_to_name) == (3 / 4, 0.5)
    assert (metrics.misidentified_fraction, metrics.misidentified_clip_count) == (4 / 20, 2)


def test_rank_metrics_are_none_without_enrolled_clips():
    metrics = compute_metrics([make_clip(None, [ADA_FIRST, {}])])
    assert {metrics.rank1, metrics.named_fraction, metrics.median_convergence_frames, metrics.frame_rank1} == {None}
    assert metrics.misidentified_fraction == 0


def test_reliability_counts_an_impostors_top_candidate_as_incorrect():
    posteriors = [{"Ada": 0.95}, {"Ada": 1.0}, {"Ada": 0.99}, {"Bea": 0.5}, {"Ada": 0.4}, {"Ada": 0.02}, {}]
    reliability = compute_reliability([make_clip("Ada", posteriors), make_clip(None, [{"Ada": 0.98}, {"Ada": 0.01}])])
    assert reliability.confident_person == HighConfidenceAccuracy(4, 0.75)
    assert reliability.confident_unknown == HighConfidenceAccuracy(2, 0.5)
    bins = [(bin_.lower_edge, bin_.frame_count, bin_.accuracy) for bin_ in reliability.bins]
    assert bins == [(0, 2, 0.5), (0.4, 2, 0.5), (0.95, 4, 0.75)]
    assert [bin_.mean_confidence for bin_ in reliability.bins] == pytest.approx([0.015, 0.45, 0.98])


def test_clip_report_has_true_competitor_and_unknown_probabilities():
    report = build_clip_report(make_clip("Ada", [BEA_FIRST, {}, ADA_FIRST, {"Cy": 0.5}], ["Bea", None, "Ada", None]))
    assert (report.relative_path, report.incorrect_names) == ("Ada/clip.avi", ["Bea"])
    assert report.curves.true_probabilities == [0.3, None, 0.7, 0]
    assert report.curves.competitor_probabilities == [0.6, None, 0.2, 0.5]
    assert report.curves.unknown_probabilities == [0.1, None, 0.1, 0.5]


def test_format_percent_does_not_round_to_0_or_100():
    fractions = (None, 0, 1e-5, 0.1234, 0.99999, 1)
    assert [format_percent(fraction) for fraction in fractions] == ["–", "0%", "<0.1%", "12.3%", "99.9%", "100%"]
