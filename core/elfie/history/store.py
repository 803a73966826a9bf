"""The stored sightings of one gallery."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from elfie.errors import ElfieError
from elfie.gallery.database import open_read_transaction, open_write_transaction, vacuum_database
from elfie.gallery.history_database import (
    HISTORY,
    SIGHTING_COLUMNS,
    delete_unused_subjects,
    find_subject_id,
    get_history_path,
    insert_subject,
)
from elfie.gallery.names import get_name_key
from elfie.history.records import SightingRecord, SightingSource
from elfie.history.times import SECONDS_PER_DAY
from elfie.pipeline.sightings import ABSENCE_SECONDS

FACE_RETENTION_DAYS = 7
"""The retention of stored visitors and crops."""

_PAGE_ROW_COUNT = 5000
_SELECT_SQL = (
    f"SELECT sightings.id, name, {SIGHTING_COLUMNS} FROM sightings CROSS JOIN subjects ON subjects.id = subject"
)
_OLD_SIGHTINGS_SQL = "sightings WHERE time < ? AND (NOT is_live OR end < ?)"
# The longest sighting bounds how early one that overlaps `since` can start, so that the index on time applies.
_MAX_DURATION_SQL = "SELECT ifnull(max(end - start), 0) FROM sightings WHERE is_live"


@dataclass(frozen=True)
class HistoryQuery:
    """Selects the sightings that overlap [`since`, `until`), in seconds since the epoch.

    `name` selects one person. `text` must occur in the name or the source's label.
    """

    since: float = 0.0
    until: float = float("inf")
    name: str | None = None
    text: str = ""

    def is_name_selected(self, name: str) -> bool:
        return self.name is None or get_name_key(name) == get_name_key(self.name)

    def is_text_in(self, text: str) -> bool:
        return get_name_key(self.text) in get_name_key(text)


class History:
    """Any number of threads and processes may use one history at once. The first write creates its file."""

    def __init__(self, gallery_path: Path) -> None:
        self.gallery_path, self.path = gallery_path, get_history_path(gallery_path)

    def open_read_transaction(self) -> AbstractContextManager[sqlite3.Connection]:
        return open_read_transaction(self.path, kind=HISTORY)

    def open_write_transaction(self) -> AbstractContextManager[sqlite3.Connection]:
        return open_write_transaction(self.path, kind=HISTORY)

    @contextmanager
    def open_writer(self) -> Iterator[HistoryWriter]:
        """Yield a writer whose changes are committed together."""
        with self.open_write_transaction() as connection:
            # Read under the history's lock, which an edit of the gallery needs too.
            yield HistoryWriter(connection, {get_name_key(name): name for name in self.read_enrolled_names()})

    def read_enrolled_names(self) -> list[str]:
        with open_read_transaction(self.gallery_path) as connection:
            return [name for (name,) in connection.execute("SELECT name FROM people ORDER BY key")]

    def read_names(self) -> list[str]:
        """Return the names that have sightings."""
        with self.open_read_transaction() as connection:
            return [name for (name,) in connection.execute("SELECT name FROM subjects ORDER BY key")]

    def read_latest_sightings(self, query: HistoryQuery, max_count: int) -> list[SightingRecord]:
        """Return at most `max_count` sightings, newest first."""
        with self.open_read_transaction() as connection:
            condition, parameters = build_condition(connection, query)
            statement = f"{_SELECT_SQL} WHERE {condition} ORDER BY time DESC, sightings.id DESC LIMIT {max_count:d}"
            return [_decode_row(row) for row in connection.execute(statement, parameters)]

    def iterate_sightings(self, query: HistoryQuery) -> Iterator[SightingRecord]:
        """Yield the sightings, oldest first. They are read in pages, so that a slow consumer blocks no writer."""
        cursor: dict[str, Any] = {"id": 0}
        while True:
            with self.open_read_transaction() as connection:
                condition, parameters = build_condition(connection, query)
                statement = f"""
                    {_SELECT_SQL} WHERE {condition} AND (time > :min_time OR sightings.id > :id)
                    ORDER BY time, sightings.id LIMIT {_PAGE_ROW_COUNT}
                """
                records = [_decode_row(row) for row in connection.execute(statement, parameters | cursor)]
            yield from records
            if len(records) < _PAGE_ROW_COUNT:
                return
            cursor = {"min_time": records[-1].time, "id": records[-1].id}

    def read_crops(self, ids: list[int]) -> dict[int, bytes]:
        """Return the stored JPEG crops of the sightings `ids`."""
        with self.open_read_transaction() as connection:
            query = "SELECT sighting, jpeg FROM crops WHERE sighting IN (SELECT value FROM json_each(?))"
            return dict(connection.execute(query, (str(ids),)).fetchall())

    def reassign_sighting(self, sighting_id: int, name: str) -> None:
        with self.open_writer() as writer:
            writer.reassign_sighting(sighting_id, name)

    def delete_sighting(self, sighting_id: int) -> None:
        self._erase_rows([("DELETE FROM sightings WHERE id = ?", (sighting_id,))])

    def clear(self) -> None:
        """Erase every sighting and crop."""
        statements = ("DELETE FROM crops", "DELETE FROM sightings", "UPDATE settings SET clear_count = clear_count + 1")
        self._erase_rows([(statement, ()) for statement in statements])

    def delete_faces(self) -> None:
        """Erase the stored visitors and crops."""
        self._erase_rows([("DELETE FROM crops", ()), ("DELETE FROM visitors", ())])

    def read_retention_days(self) -> int:
        with self.open_read_transaction() as connection:
            return int(connection.execute("SELECT retention_days FROM settings").fetchone()[0])

    def set_retention_days(self, day_count: int) -> None:
        """Set the retention for every program that uses this history, and erase what has expired."""
        if day_count < 1:
            raise ElfieError(f"day_count must be at least 1, got {day_count}")
        with self.open_write_transaction() as connection:
            connection.execute("UPDATE settings SET retention_days = ?", (day_count,))
        self.delete_expired()

    def count_expired(self, retention_days: int) -> int:
        """Return the number of sightings that a retention of `retention_days` would erase."""
        with self.open_read_transaction() as connection:
            cutoff = time.time() - retention_days * SECONDS_PER_DAY
            return int(connection.execute(f"SELECT count(*) FROM {_OLD_SIGHTINGS_SQL}", (cutoff,) * 2).fetchone()[0])

    def delete_expired(self) -> None:
        now = time.time()
        sighting_cutoff = now - self.read_retention_days() * SECONDS_PER_DAY
        face_cutoff = now - FACE_RETENTION_DAYS * SECONDS_PER_DAY
        selections = [
            (_OLD_SIGHTINGS_SQL, (sighting_cutoff,) * 2),
            ("crops WHERE (SELECT time FROM sightings WHERE id = sighting) < ?", (face_cutoff,)),
            ("visitors WHERE time < ?", (face_cutoff,)),
        ]
        with self.open_read_transaction() as connection:
            statements = [
                (f"DELETE FROM {rows}", parameters)
                for rows, parameters in selections
                if connection.execute(f"SELECT 1 FROM {rows}", parameters).fetchone()
            ]
        self._erase_rows(statements)

    def _erase_rows(self, statements: list[tuple[str, tuple[float, ...]]]) -> None:
        """Execute `statements`, and rewrite the file if they deleted a name or a face."""
        if not statements or not self.path.exists():
            return
        count_query = "SELECT (SELECT count(*) FROM crops) + (SELECT count(*) FROM visitors)"
        with self.open_write_transaction() as connection:
            (face_count,) = connection.execute(count_query).fetchone()
            for statement, parameters in statements:
                connection.execute(statement, parameters)
            needs_vacuum = (
                delete_unused_subjects(connection) or connection.execute(count_query).fetchone()[0] < face_count
            )
        if needs_vacuum:
            vacuum_database(self.path)


class HistoryWriter:
    """The changes of one transaction. `names_by_key` holds the enrolled people."""

    def __init__(self, connection: sqlite3.Connection, names_by_key: dict[str, str]) -> None:
        self._connection, self._names_by_key = connection, names_by_key

    def add_sighting(self, record: SightingRecord, crop: bytes | None = None) -> int | None:
        """Store `record` and return its row id, or None if the person is not enrolled.

        Contiguous rows of that person are merged with it, so storing a sighting twice adds nothing.
        """
        connection = self._connection
        name = self._names_by_key.get(get_name_key(record.name or ""))
        if name is None:
            return None
        subject_id = insert_subject(connection, name)
        rows = self._read_overlapping(subject_id, record, ABSENCE_SECONDS)
        for row in rows:
            record = record.merge(row)
        connection.executemany("DELETE FROM sightings WHERE id = ?", [(row.id,) for row in rows[1:]])
        row_id = self._save_row(subject_id, replace(record, id=rows[0].id if rows else None))
        if crop is not None:
            connection.execute("INSERT OR IGNORE INTO crops VALUES (?, ?)", (row_id, crop))
        return row_id

    def withdraw_sighting(self, record: SightingRecord) -> None:
        """Remove the interval of `record` from its person's rows.

        A file's rows are removed whole, since their other parts come from earlier replays of the same face.
        """
        connection = self._connection
        subject_id = find_subject_id(connection, record.name or "")
        if subject_id is None:
            return
        for row in self._read_overlapping(subject_id, record, 0.0):
            if row.source.is_live and row.end > record.end:
                self._save_row(subject_id, replace(row, start=record.end, time=record.end, id=None))
            if row.source.is_live and row.start < record.start:
                self._save_row(subject_id, replace(row, end=record.start))
            else:
                connection.execute("DELETE FROM sightings WHERE id = ?", (row.id,))
        delete_unused_subjects(connection)

    def reassign_sighting(self, sighting_id: int, name: str) -> None:
        if get_name_key(name) not in self._names_by_key:
            raise ElfieError(f"nobody called {name!r} is enrolled")
        subject_id = insert_subject(self._connection, self._names_by_key[get_name_key(name)])
        self._connection.execute("UPDATE sightings SET subject = ? WHERE id = ?", (subject_id, sighting_id))
        delete_unused_subjects(self._connection)

    def _read_overlapping(self, subject_id: int, record: SightingRecord, gap_seconds: float) -> list[SightingRecord]:
        query = f"{_SELECT_SQL} WHERE subject = ? AND source_key = ? AND end >= ? AND start <= ? ORDER BY end"
        parameters = subject_id, record.source.key, record.start - gap_seconds, record.end + gap_seconds
        return [_decode_row(row) for row in self._connection.execute(query, parameters)]

    def _save_row(self, subject_id: int, record: SightingRecord) -> int:
        statement = f"""
            INSERT INTO sightings (id, subject, {SIGHTING_COLUMNS}) VALUES (?{", ?" * 8}) ON CONFLICT (id) DO UPDATE
            SET start = excluded.start, end = excluded.end, probability = excluded.probability, time = excluded.time
            RETURNING id
        """
        source = record.source
        values = source.label, source.key, source.is_live, record.start, record.end, record.probability, record.time
        return int(self._connection.execute(statement, (record.id, subject_id, *values)).fetchall()[0][0])


def build_condition(connection: sqlite3.Connection, query: HistoryQuery) -> tuple[str, dict[str, Any]]:
    """Return an SQL condition on the `sightings` table for `query`, and its named parameters."""
    (max_duration,) = connection.execute(_MAX_DURATION_SQL).fetchone()
    parameters: dict[str, Any] = {"since": query.since, "until": query.until, "min_time": query.since - max_duration}
    condition = "time >= :min_time AND time < :until AND iif(is_live, end, time) >= :since"
    # The unary plus keeps SQLite on the index that gives the rows in order.
    if query.name is not None:
        condition += " AND +subject = :subject"
        parameters["subject"] = find_subject_id(connection, query.name)
    if text := get_name_key(query.text):
        condition += """
            AND (+subject IN (SELECT id FROM subjects WHERE instr(key, :text))
                OR instr(lower(source), lower(:raw_text)))
        """
        parameters |= {"text": text, "raw_text": query.text.strip()}
    return condition, parameters


def _decode_row(row: tuple[Any, ...]) -> SightingRecord:
    row_id, name, label, key, is_live, start, end, probability, timestamp = row
    return SightingRecord(
        name, SightingSource(label, bool(is_live), key), start, end, probability, timestamp, id=row_id
    )
