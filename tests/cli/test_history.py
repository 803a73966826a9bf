import csv
import json
from datetime import date, datetime, timedelta

import pytest

from elfie.history.store import History
from elfie.history.times import get_day_start
from tests.history.factories import CLIP, add_records, make_gallery, make_record

YESTERDAY = date.today() - timedelta(days=1)
NOON = datetime.fromisoformat(f"{YESTERDAY}T12:00").timestamp()


@pytest.fixture
def history(elfie):
    history = History(make_gallery("=Ada", "李").path)
    add_records(history, make_record("=Ada", NOON, NOON + 3900), make_record("李", 12.4, 31, CLIP, 0.999))
    return history


def test_json_has_offset_times_for_live_source_and_seconds_for_file(elfie, history):
    live, recorded = map(json.loads, elfie("history", "--format", "json").stdout)
    assert recorded == {
        "name": "李",
        "visitor": None,
        "start": 12.4,
        "end": 31,
        "probability": 0.999,
        "source": "clip.mp4",
    }
    assert datetime.fromisoformat(live["end"]) == datetime.fromtimestamp(NOON + 3900).astimezone()


def test_table_is_aligned_by_display_width(elfie, history):
    assert elfie("history").stdout == [
        "date        start     end       name  length       sure   source",
        f"{YESTERDAY}  12:00:00  13:05:00  =Ada  1 h 05 min   99%    Door",
        f"{date.today()}  0:12      0:31      李    19 s         99.9%  clip.mp4",
    ]


def test_daily_table_lists_absent_people(elfie, history):
    assert elfie("history", "--daily", "--until", "yesterday").stdout == [
        "date        name  first in  last out  present",
        f"{YESTERDAY}  =Ada  12:00:00  13:05:00  1 h 05 min",
        f"{YESTERDAY}  李                        absent",
    ]


def test_csv_is_filtered_and_escapes_formulas(elfie, history):
    header, row = csv.reader(elfie("history", "--format", "csv", "--person", "=ada").stdout)
    assert (header[:6], row[0], row[4]) == (
        ["name", "source", "start", "end", "seconds", "probability"],
        "'=Ada",
        "3900.0",
    )
    assert len(elfie("history", "--format", "csv", "--since", "today").stdout) == 2


def test_expired_sightings_are_not_listed(elfie, history):
    start = get_day_start(date.today() - timedelta(days=32))
    add_records(history, make_record("李", start, start + 1))
    assert len(elfie("history", "--format", "json").stdout) == 2


def test_empty_history_prints_note_and_creates_no_file(elfie, tmp_path):
    status, stdout, [note] = elfie("history")
    assert (status, stdout, "no sightings" in note, list(tmp_path.iterdir())) == (0, [], True, [])


@pytest.mark.parametrize(
    ("arguments", "expected_status", "expected_text"),
    [
        (["--since", "soon"], 2, "'soon' is not a time"),
        (["--since", "today", "--until", "7d"], 2, "later than"),
        (["--person", "Alan"], 1, "nobody called 'Alan'"),
    ],
)
def test_invalid_argument_is_reported(elfie, history, arguments, expected_status, expected_text):
    status, stdout, [message] = elfie("history", *arguments)
    assert (status, stdout, expected_text in message) == (expected_status, [], True)
