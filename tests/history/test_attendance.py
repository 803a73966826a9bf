import time
from datetime import date, datetime

import pytest

from elfie import ElfieError
from elfie.history.attendance import compute_attendance
from elfie.history.records import SightingSource
from elfie.history.store import HistoryQuery
from elfie.history.times import parse_time
from tests.history.factories import CLIP, add_records, make_record

BERLIN, TOKYO = "CET-1CEST,M3.5.0,M10.5.0/3", "JST-9"


@pytest.fixture
def set_time_zone():
    if not hasattr(time, "tzset"):
        pytest.skip("needs time.tzset")
    with pytest.MonkeyPatch.context() as patch:
        yield lambda rule: (patch.setenv("TZ", rule), time.tzset())
    time.tzset()


def add_visit(history, name, start, end, **fields):
    times = (datetime.fromisoformat(text).timestamp() for text in (start, end))
    add_records(history, make_record(name, *times, **fields))


def get_table(history, since, until, name=None):
    query = HistoryQuery(parse_time(since), parse_time(until, is_upper_bound=True), name)
    return [row.to_csv_row() for row in compute_attendance(history, query)]


def test_overlapping_sightings_count_once_and_unseen_people_are_absent(history, set_time_zone):
    set_time_zone("UTC0")
    add_visit(history, "Ada", "2025-05-04T09:00", "2025-05-04T10:00")
    add_visit(history, "Ada", "2025-05-04T09:30", "2025-05-04T10:30", source=SightingSource.from_label("Yard"))
    add_visit(history, "Ada", "2025-05-04T16:00", "2025-05-04T17:00")
    add_records(history, make_record("Grace", 0, 10, CLIP))
    assert get_table(history, "2025-01-01", "2025-05-04") == [
        ["2025-05-04", "Ada", True, "2025-05-04T09:00:00.000+00:00", "2025-05-04T17:00:00.000+00:00", 9000],
        ["2025-05-04", "Grace", False, None, None, 0],
        ["2025-05-04", "Zoë Quux", False, None, None, 0],
    ]
    assert [row[2] for row in get_table(history, "2025-05-04", "2025-05-05", "ada")] == [True, False]
    assert [row[2] for row in get_table(history, "today", "today", "Grace")] == [False]


@pytest.mark.parametrize(("day", "hour_count"), [("2025-03-30", 23), ("2025-10-26", 25)])
def test_day_length_follows_daylight_saving(history, set_time_zone, day, hour_count):
    set_time_zone(BERLIN)
    add_visit(history, "Ada", "2025-03-01T00:00", "2025-11-01T00:00")
    [row] = get_table(history, day, day, "Ada")
    assert row[5] == hour_count * 3600
    assert {row[3][-6:], row[4][-6:]} == {"+01:00", "+02:00"}


def test_sighting_is_split_at_local_midnight(history, set_time_zone):
    add_visit(history, "Ada", "2025-05-04T14:00Z", "2025-05-04T17:00Z")
    set_time_zone(TOKYO)
    assert [row[5] for row in get_table(history, "2025-05-04", "2025-05-05", "Ada")] == [3600, 7200]
    set_time_zone(BERLIN)
    assert [row[5] for row in get_table(history, "2025-05-04", "2025-05-05", "Ada")] == [10800, 0]


def test_parse_time_accepts_days_instants_and_ages(set_time_zone):
    set_time_zone(TOKYO)
    assert parse_time("1970-01-02") == parse_time("1970-01-01", is_upper_bound=True) == 15 * 3600
    assert parse_time("1970-01-02T09:00") == parse_time("1970-01-02T00:00Z") == 24 * 3600
    assert parse_time("yesterday", is_upper_bound=True) == parse_time(str(date.today()))
    assert parse_time("2h") == pytest.approx(time.time() - 7200, abs=60)


@pytest.mark.parametrize("text", ["", "soon", "2026-13-01", "9999-12-31", "-3d"])
def test_parse_time_rejects_invalid_text(text):
    with pytest.raises(ElfieError, match="is not a time"):
        parse_time(text, is_upper_bound=True)
