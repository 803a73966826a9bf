import pytest

from elfie.evaluation.thresholds import reassign_names, suggest_strictness, sweep_thresholds
from elfie.options import Strictness
from tests.evaluation.factories import make_clip

RELAXED, BALANCED, STRICT = (strictness.threshold for strictness in Strictness)


def make_constant_clip(true_name, ada_probability, directory=None):
    return make_clip(true_name, [{"Ada": ada_probability}] * 6, directory=directory)


def make_impostor_clips(count):
    return [make_constant_clip(None, 0.01, f"visitor {index}") for index in range(count)]


def test_reassign_names_applies_hysteresis_per_track():
    posteriors = [{"Ada": probability} for probability in (0.8, 0.9, 0.6, 0.4, 0.8, 0.95, 0.8)]
    clip = reassign_names(make_clip("Ada", posteriors, track_ids=[1] * 6 + [2]), 0.9)
    assert [frame.name for frame in clip.frames] == [None, "Ada", "Ada", None, None, "Ada", None]


def test_higher_thresholds_lower_named_and_misidentified_fractions():
    points = sweep_thresholds(
        [make_constant_clip("Ada", 0.96), make_constant_clip("Ada", 1.0), make_constant_clip(None, 0.85)]
    )
    fractions = {point.threshold: (point.named_fraction, point.misidentified_fraction) for point in points}
    assert [fractions[threshold] for threshold in (0.8, 0.95, 0.98)] == [(1, 1 / 3), (1, 0), (0.5, 0)]
    assert [point.strictness for point in points if point.strictness] == list(Strictness)


@pytest.mark.parametrize(
    ("clips", "expected_strictness", "expected_text"),
    [
        ([make_constant_clip("Bea", STRICT)], "strict", "Even strict"),
        ([make_constant_clip(None, BALANCED)], "strict", "strict shows none"),
        (
            [make_constant_clip("Ada", RELAXED), make_constant_clip(None, RELAXED), *make_impostor_clips(10)],
            "balanced",
            "Relaxed shows a wrong",
        ),
        ([make_constant_clip("Ada", 1.0), *make_impostor_clips(10)], "balanced", "gain little"),
        ([make_constant_clip("Ada", 1.0)], "balanced", "No stranger"),
        (
            [make_constant_clip("Ada", RELAXED), *make_impostor_clips(9) * 2, make_clip(None, [{}])],
            "balanced",
            "these show 9",
        ),
        ([make_constant_clip("Ada", RELAXED), *make_impostor_clips(10)], "relaxed", "100 more frames"),
        ([make_clip("Ada", [{}])], "balanced", "No face"),
    ],
)
def test_suggest_strictness_prioritizes_avoiding_misidentification(clips, expected_strictness, expected_text):
    suggestion = suggest_strictness(sweep_thresholds(clips), clips)
    assert suggestion.strictness == expected_strictness
    assert expected_text in suggestion.reason
