import os

import pytest

from elfie import ElfieError
from elfie.history import store
from elfie.history.records import SightingSource
from elfie.history.store import HistoryQuery
from elfie.history.times import SECONDS_PER_DAY
from tests.history.factories import CLIP, add_records, list_rows, make_record
from tests.subprocess_utils import posix_only


def test_reading_and_erasing_create_no_file(history):
    history.delete_expired()
    history.clear()
    assert (list_rows(history), history.read_retention_days(), history.path.exists()) == ([], 30, False)


@posix_only
def test_file_is_readable_by_owner_only(history):
    add_records(history, make_record("Ada", 1, 2))
    assert history.path.stat().st_mode & 0o777 == 0o600


def test_replayed_intervals_merge_into_one_row(history):
    ids = add_records(history, *(make_record("Ada", start, start, CLIP) for start in (9, 8, 7, 1, 2, 3, 9)))
    assert (len(set(ids)), sorted(list_rows(history))) == (2, [("Ada", 1, 3), ("Ada", 7, 9)])
    add_records(history, make_record("Ada", 0, 10, CLIP))
    assert list_rows(history) == [("Ada", 0, 10)]


def test_files_of_one_name_are_distinct_sources(tmp_path):
    paths = [tmp_path / name / "door.mp4" for name in "ab"]
    for path in paths:
        path.parent.mkdir()
        path.touch()
    sources = [SightingSource.from_path(path) for path in (*paths, paths[0])]
    os.utime(paths[0], (0, 0))
    assert sources[0] == sources[2]
    assert len({source.key for source in (*sources, SightingSource.from_path(paths[0]))}) == 3


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"since": 500}, ["Ada", "Zoë Quux"]),
        ({"since": 150, "until": 600}, ["Ada", "Grace"]),
        ({"name": "GRACE"}, ["Grace"]),
        ({"name": "Nobody"}, []),
        ({"text": "ZOË"}, ["Zoë Quux"]),
        ({"text": "yard"}, ["Grace"]),
        ({"text": "%"}, []),
    ],
)
def test_query_selects_overlapping_and_matching_rows(history, query, expected):
    yard = SightingSource.from_label("Back Yard")
    add_records(
        history, make_record("Ada", 100, 900), make_record("Grace", 200, 210, yard), make_record("Zoë Quux", 600, 610)
    )
    assert [row[0] for row in list_rows(history, **query)] == expected
    assert [record.name for record in history.read_latest_sightings(HistoryQuery(**query), 9)] == expected[::-1]


def test_pages_neither_skip_nor_repeat_rows_of_equal_time(history, monkeypatch):
    monkeypatch.setattr(store, "_PAGE_ROW_COUNT", 2)
    expected = [(name, start, start + 1) for start in (10, 20, 30) for name in ("Ada", "Grace", "Zoë Quux")]
    add_records(history, *(make_record(*row) for row in expected))
    assert list_rows(history) == expected


@pytest.mark.parametrize(
    ("interval", "expected"),
    [((10, 50), []), ((30, 50), [(10, 30)]), ((20, 30), [(10, 20), (30, 50)]), ((60, 70), [(10, 50)])],
)
def test_withdrawal_subtracts_interval_from_live_row(history, interval, expected):
    add_records(history, make_record("Ada", 10, 50))
    with history.open_writer() as writer:
        writer.withdraw_sighting(make_record("Ada", *interval))
    assert [row[1:] for row in list_rows(history)] == expected


def test_withdrawal_removes_whole_row_of_file(history):
    add_records(history, make_record("Ada", 10, 50, CLIP))
    with history.open_writer() as writer:
        writer.withdraw_sighting(make_record("Ada", 20, 21, CLIP))
    assert list_rows(history) == []


def test_row_is_reassigned_and_deleted(history):
    first, second = add_records(history, make_record("Zoë Quux", 1, 2), make_record("Zoë Quux", 10, 20))
    history.reassign_sighting(first, "grace")
    history.delete_sighting(second)
    assert list_rows(history) == [("Grace", 1, 2)]
    assert b"Quux" not in history.path.read_bytes()
    with pytest.raises(ElfieError, match="nobody called 'Alan'"):
        history.reassign_sighting(first, "Alan")


def test_sightings_expire_after_retention_and_crops_after_seven_days(history, now):
    starts = [now - day_count * SECONDS_PER_DAY for day_count in (31, 29, 6)]
    ids = add_records(history, *(make_record("Ada", start, start + 1) for start in starts), crop=b"crop")
    history.delete_expired()
    assert [row[1] for row in list_rows(history)] == starts[1:]
    assert list(history.read_crops(ids)) == ids[2:]
    assert history.count_expired(7) == 1
    history.set_retention_days(7)
    assert ([row[1] for row in list_rows(history)], history.read_retention_days()) == (starts[2:], 7)


def test_clear_erases_names_and_keeps_retention(history, now):
    history.set_retention_days(90)
    add_records(history, make_record("Zoë Quux", now, now), crop=b"a crop")
    history.clear()
    assert not any(text in history.path.read_bytes() for text in (b"Quux", b"a crop", b"Door"))
    assert history.read_retention_days() == 90
