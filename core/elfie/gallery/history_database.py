"""The history's SQLite file, which lies beside the gallery's, and how it follows edits of people.

It is a separate file so that recording never rewrites the gallery. People are identified by name, because ids are not
preserved when a gallery is replaced by its export.
"""

import sqlite3
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from elfie.gallery.database import DatabaseKind, open_read_transaction, translate_errors
from elfie.gallery.names import get_name_key

DEFAULT_RETENTION_DAYS = 30

_SCHEMA = (
    "CREATE TABLE settings (retention_days INTEGER NOT NULL, clear_count INTEGER NOT NULL)",
    "CREATE TABLE subjects (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, key TEXT NOT NULL UNIQUE)",
    """CREATE TABLE sightings (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        subject INTEGER NOT NULL REFERENCES subjects ON DELETE CASCADE,
        source TEXT NOT NULL,
        source_key INTEGER NOT NULL,
        is_live INTEGER NOT NULL,
        start REAL NOT NULL,
        end REAL NOT NULL,
        probability REAL NOT NULL,
        time REAL NOT NULL
    )""",
    "CREATE TABLE crops (sighting INTEGER PRIMARY KEY REFERENCES sightings ON DELETE CASCADE, jpeg BLOB NOT NULL)",
    """CREATE TABLE visitors (
        number INTEGER PRIMARY KEY,
        time REAL NOT NULL,
        is_ignored INTEGER NOT NULL,
        visits TEXT NOT NULL,
        face BLOB NOT NULL
    )""",
    "CREATE INDEX sightings_by_time ON sightings (time)",
    "CREATE INDEX sightings_by_subject ON sightings (subject, source_key, end)",
    "CREATE INDEX sightings_by_duration ON sightings (end - start) WHERE is_live",
    f"INSERT INTO settings VALUES ({DEFAULT_RETENTION_DAYS}, 0)",
)
HISTORY = DatabaseKind("history", int.from_bytes(b"ELFh"), 1, _SCHEMA)

SIGHTING_COLUMNS = "source, source_key, is_live, start, end, probability, time"


def get_history_path(gallery_path: Path) -> Path:
    return gallery_path.with_name(f"{gallery_path.name}-history")


def find_subject_id(connection: sqlite3.Connection, name: str) -> int | None:
    row = connection.execute("SELECT id FROM subjects WHERE key = ?", (get_name_key(name),)).fetchone()
    return None if row is None else int(row[0])


def insert_subject(connection: sqlite3.Connection, name: str) -> int:
    """Return the id of the subject `name`, inserting the row if necessary."""
    statement = "INSERT INTO subjects (name, key) VALUES (?, ?) RETURNING id"
    return find_subject_id(connection, name) or int(
        connection.execute(statement, (name, get_name_key(name))).fetchall()[0][0]
    )


def delete_unused_subjects(connection: sqlite3.Connection) -> int:
    statement = "DELETE FROM subjects WHERE NOT EXISTS (SELECT 1 FROM sightings WHERE subject = subjects.id)"
    return connection.execute(statement).rowcount


@dataclass
class HistoryChange:
    """The sightings that one person lost in an edit. It holds the only remaining copy of the deleted rows."""

    clear_count: int = 0
    moved_ids: list[int] = field(default_factory=list, repr=False)
    deleted_rows: list[tuple[Any, ...]] = field(default_factory=list, repr=False)
    deleted_crops: list[tuple[int, bytes]] = field(default_factory=list, repr=False)


class HistoryEditor:
    """Edits the history through the gallery's write `connection`, so that both files commit atomically.

    Create it before the first write, since it takes the history's lock. Without a history its methods do nothing.
    """

    def __init__(self, connection: sqlite3.Connection, gallery_path: Path) -> None:
        self._connection, self._path = connection, get_history_path(gallery_path)
        self.change = HistoryChange()
        # This validates the file, and rolls back the journal of a crashed writer.
        with open_read_transaction(self._path, kind=HISTORY):
            self._has_history = self._path.exists() and self._path.stat().st_size > 0
        if self._has_history:
            with translate_errors(self._path, HISTORY):
                connection.execute("ATTACH ? AS history", (str(self._path),))
                statement = "UPDATE settings SET clear_count = clear_count RETURNING clear_count"
                self.change.clear_count = connection.execute(statement).fetchall()[0][0]

    def rename_person(self, name: str, new_name: str) -> None:
        with translate_errors(self._path, HISTORY):
            if not (subject_id := self._find_subject_id(name)):
                return
            if find_subject_id(self._connection, new_name) in (None, subject_id):
                statement = "UPDATE subjects SET name = ?, key = ? WHERE id = ?"
                self._connection.execute(statement, (new_name, get_name_key(new_name), subject_id))
            else:
                self._move_sightings(subject_id, new_name)

    def merge_person(self, name: str, target_name: str) -> None:
        with translate_errors(self._path, HISTORY):
            if subject_id := self._find_subject_id(name):
                self.change.moved_ids = self._move_sightings(subject_id, target_name)

    def delete_person(self, name: str) -> None:
        connection, change = self._connection, self.change
        with translate_errors(self._path, HISTORY):
            if subject_id := self._find_subject_id(name):
                query = f"SELECT id, {SIGHTING_COLUMNS} FROM sightings WHERE subject = ?"
                change.deleted_rows = connection.execute(query, (subject_id,)).fetchall()
                query = "SELECT id, jpeg FROM crops JOIN sightings ON id = sighting WHERE subject = ?"
                change.deleted_crops = connection.execute(query, (subject_id,)).fetchall()
                connection.execute("DELETE FROM subjects WHERE id = ?", (subject_id,))

    def restore_person(self, name: str, change: HistoryChange) -> None:
        """Give the sightings in `change` back to `name`, unless the history has been cleared since."""
        connection = self._connection
        if not self._has_history or change.clear_count != self.change.clear_count:
            return
        with translate_errors(self._path, HISTORY):
            subject_id = insert_subject(connection, name)
            statement = "UPDATE sightings SET subject = ? WHERE id = ?"
            connection.executemany(statement, [(subject_id, row_id) for row_id in change.moved_ids])
            statement = f"INSERT OR IGNORE INTO sightings (subject, id, {SIGHTING_COLUMNS}) VALUES (?{', ?' * 8})"
            connection.executemany(statement, [(subject_id, *row) for row in change.deleted_rows])
            connection.executemany("INSERT OR IGNORE INTO crops VALUES (?, ?)", change.deleted_crops)
            delete_unused_subjects(connection)

    def _find_subject_id(self, name: str) -> int | None:
        return find_subject_id(self._connection, name) if self._has_history else None

    def _move_sightings(self, subject_id: int, target_name: str) -> list[int]:
        connection = self._connection
        statement = "UPDATE sightings SET subject = ? WHERE subject = ? RETURNING id"
        rows = connection.execute(statement, (insert_subject(connection, target_name), subject_id)).fetchall()
        connection.execute("DELETE FROM subjects WHERE id = ?", (subject_id,))
        return [row_id for (row_id,) in rows]
