import pytest

from elfie.formatting import format_count, format_probability


def test_format_count_selects_singular_or_plural():
    assert [format_count(count, "photo") for count in (0, 1, 1200)] == ["0 photos", "1 photo", "1,200 photos"]
    assert format_count(2, "person", "people") == "2 people"


@pytest.mark.parametrize(
    ("probability", "expected"),
    [(0, "0%"), (0.004, "0.4%"), (0.29, "29%"), (0.899, "89%"), (0.99, "99%"), (0.9956, "99.5%"), (1, "99.9%")],
)
def test_format_probability_rounds_down_and_stays_below_100_percent(probability, expected):
    assert format_probability(probability) == expected
