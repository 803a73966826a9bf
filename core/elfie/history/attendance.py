"""The daily table: who was present on each local day, from when to when, and for how long."""

import json
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date

from elfie.formatting import format_timestamp
from elfie.gallery.names import get_name_key
from elfie.history.store import History, HistoryQuery, build_condition
from elfie.history.times import ONE_DAY, get_day_start

CSV_HEADER = ("date", "name", "present", "first_in", "last_out", "seconds")


@dataclass(frozen=True, slots=True)
class Attendance:
    """One person on one day. `intervals` are disjoint (start, end) pairs in seconds since the epoch, in order."""

    day: date
    name: str
    intervals: Sequence[Sequence[float]] = ()

    @property
    def is_present(self) -> bool:
        return bool(self.intervals)

    @property
    def first_in(self) -> float:
        return self.intervals[0][0]

    @property
    def last_out(self) -> float:
        return self.intervals[-1][1]

    @property
    def present_seconds(self) -> float:
        return sum([end - start for start, end in self.intervals], 0.0)

    def to_csv_row(self) -> list[object]:
        """Return the values for `CSV_HEADER`."""
        times = [format_timestamp(self.first_in), format_timestamp(self.last_out)] if self.is_present else [None, None]
        return [self.day.isoformat(), self.name, self.is_present, *times, round(self.present_seconds, 3)]

    def to_json(self) -> str:
        return json.dumps(dict(zip(CSV_HEADER, self.to_csv_row(), strict=True)))


def compute_attendance(history: History, query: HistoryQuery) -> list[Attendance]:
    """Return a row for each selected person on each day, ordered by day and name. `query.text` matches names only.

    Days run from the history's first live sighting to today, within `query`. Sightings in files are not counted.
    """
    names = {get_name_key(name): name for name in history.read_enrolled_names()}
    with history.open_read_transaction() as connection:
        subjects = connection.execute("SELECT id, key, name FROM subjects").fetchall()
        first_row = connection.execute("SELECT time FROM sightings WHERE is_live ORDER BY time LIMIT 1").fetchone()
    if first_row is None or query.since > time.time() or query.until <= first_row[0]:
        return []
    names |= {key: name for _, key, name in subjects}
    subject_ids = {key: subject_id for subject_id, key, _ in subjects}
    selected = [
        (subject_ids.get(key, 0), name)
        for key, name in sorted(names.items())
        if query.is_name_selected(name) and query.is_text_in(name)
    ]
    rows: list[Attendance] = []
    day, until = date.fromtimestamp(max(query.since, first_row[0])), min(query.until, time.time())
    while (day_start := get_day_start(day)) < until:
        day_query = replace(
            query, since=max(day_start, query.since), until=min(get_day_start(day + ONE_DAY), query.until), text=""
        )
        # One transaction per day, so that a long range blocks no writer.
        with history.open_read_transaction() as connection:
            intervals = _read_intervals(connection, day_query)
        rows += [Attendance(day, name, intervals.get(subject_id, ())) for subject_id, name in selected]
        day += ONE_DAY
    return rows


def _read_intervals(connection: sqlite3.Connection, query: HistoryQuery) -> dict[int, list[list[float]]]:
    """Return the union of each subject's live sightings, clipped to the range of `query`."""
    condition, parameters = build_condition(connection, query)
    statement = f"""
        SELECT subject, max(start, :since), min(end, :until) FROM sightings
        WHERE {condition} AND is_live AND (end > :since OR start = :since) ORDER BY time
    """
    rows: Iterable[tuple[int, float, float]] = connection.execute(statement, parameters)
    intervals_by_subject: dict[int, list[list[float]]] = defaultdict(list)
    for subject_id, start, end in rows:
        intervals = intervals_by_subject[subject_id]
        if not intervals or start > intervals[-1][1]:
            intervals.append([start, end])
        elif end > intervals[-1][1]:
            intervals[-1][1] = end
    return intervals_by_subject
