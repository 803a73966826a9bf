import pytest

from elfie.geometry import Box
from elfie.pipeline.results import Status, TrackedFace
from elfie_app.window.formatting import format_face_label, format_precise_probability


@pytest.mark.parametrize(
    ("probability", "expected"),
    [
        (1.0, ">99.9999%"),
        (0.999978, "99.997%"),
        (0.999, "99.9%"),
        (0.99, "99%"),
        (0.627, "62%"),
        (0.0042, "0.4%"),
        (1e-6, "0.0001%"),
        (0.0, "<0.0001%"),
    ],
)
def test_precise_probability_has_the_digits_of_its_log_odds(probability, expected):
    assert format_precise_probability(probability) == expected


@pytest.mark.parametrize(
    ("probability", "unknown", "expected"), [(0.11, 0.88, ("Checking", "")), (0.45, 0.4, ("Checking: Zoë", "45%"))]
)
def test_label_names_a_candidate_only_above_unknown(probability, unknown, expected):
    face = TrackedFace(1, Box(0, 0, 1, 1), 0, 0, None, Status.CHECKING, {"Zoë": probability}, unknown)
    assert format_face_label(face) == expected
