"""The gallery's SQLite file: its schema and transactions.

Each transaction has its own connection, so SQLite's locks serialize threads as well as processes. The rollback journal
is used because a write-ahead log would retain deleted faces, and cannot be read on read-only media.
"""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath
from typing import NamedTuple
from urllib.parse import quote

from elfie.errors import ElfieError

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"ELFi")
LOCK_TIMEOUT_SECONDS = 30.0

_RENEW_REVISION_SQL = "UPDATE state SET revision = random();"
_INVALIDATE_SQL = """
    DELETE FROM templates WHERE person = {row}.person;
    UPDATE people SET edition = random() WHERE id = {row}.person;
"""
SCHEMA = (
    "CREATE TABLE state (revision INTEGER NOT NULL)",
    """CREATE TABLE people (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL,
        key TEXT NOT NULL UNIQUE,
        edition INTEGER NOT NULL DEFAULT 0
    )""",
    """CREATE TABLE photos (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
        digest BLOB NOT NULL,
        origin BLOB,
        geometry BLOB NOT NULL,
        crop BLOB NOT NULL,
        UNIQUE (person, digest),
        UNIQUE (person, origin)
    )""",
    """CREATE TABLE templates (
        person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
        engine TEXT NOT NULL,
        key TEXT NOT NULL,
        vector BLOB NOT NULL,
        PRIMARY KEY (person, engine)
    )""",
    f"CREATE TRIGGER person_changed AFTER UPDATE ON people BEGIN {_RENEW_REVISION_SQL} END",
    f"CREATE TRIGGER person_removed AFTER DELETE ON people BEGIN {_RENEW_REVISION_SQL} END",
    f"CREATE TRIGGER photo_added AFTER INSERT ON photos BEGIN {_INVALIDATE_SQL.format(row='new')} END",
    f"CREATE TRIGGER photo_moved AFTER UPDATE ON photos BEGIN {_INVALIDATE_SQL.format(row='new')} END",
    f"CREATE TRIGGER photo_removed AFTER DELETE ON photos BEGIN {_INVALIDATE_SQL.format(row='old')} END",
    "INSERT INTO state VALUES (0)",
)

_PRAGMAS = (
    "trusted_schema = OFF",
    "foreign_keys = ON",
    "secure_delete = ON",
    "temp_store = MEMORY",
    # A commit is the deletion of the journal, which only EXTRA flushes. On macOS, only F_FULLFSYNC reaches the disk.
    "synchronous = EXTRA",
    "fullfsync = ON",
)
_MAX_VALUE_BYTES = 16_000_000
_MESSAGES_BY_ERROR_CODE = {
    sqlite3.SQLITE_NOTADB: "not an Elfie {noun}",
    sqlite3.SQLITE_CORRUPT: "the {noun} is damaged",
    sqlite3.SQLITE_FULL: "the disk is full; the {noun} is unchanged",
    sqlite3.SQLITE_IOERR: "the disk failed or is full; the {noun} is unchanged",
    sqlite3.SQLITE_READONLY: "the {noun} is read-only",
    sqlite3.SQLITE_CANTOPEN: "the {noun} cannot be opened; check that it is a file, and its permissions",
    sqlite3.SQLITE_BUSY: "another program is keeping the {noun} busy; try again",
}
# Closing any descriptor of a file drops all of the process's locks on it, so creation must not overlap a transaction.
_creation_lock = threading.Lock()


class GalleryError(ElfieError):
    """The gallery's file, or its history's, cannot be read or written."""


class DatabaseKind(NamedTuple):
    """A file format. `noun` names it in error messages."""

    noun: str
    application_id: int
    format: int
    schema: Sequence[str]


GALLERY = DatabaseKind("gallery", APPLICATION_ID, FORMAT, SCHEMA)


@contextmanager
def open_read_transaction(
    path: Path, timeout_seconds: float = LOCK_TIMEOUT_SECONDS, kind: DatabaseKind = GALLERY
) -> Iterator[sqlite3.Connection]:
    """Open a consistent read transaction on `path`. A missing or empty file reads as an empty database."""
    with translate_errors(path, kind):
        if path.exists():
            with _open_connection(path, timeout_seconds) as connection:
                connection.execute("BEGIN")
                if _has_schema(connection, path, kind):
                    yield connection
                    return
        with closing(sqlite3.connect(":memory:")) as connection:
            _create_schema(connection, kind)
            yield connection


@contextmanager
def open_write_transaction(
    path: Path, timeout_seconds: float = LOCK_TIMEOUT_SECONDS, kind: DatabaseKind = GALLERY
) -> Iterator[sqlite3.Connection]:
    """Open an atomic write transaction on `path`, waiting up to `timeout_seconds` for the lock.

    A missing file is created with mode 0600.
    """
    with translate_errors(path, kind):
        with _creation_lock:
            if not path.exists():
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                path.touch(mode=0o600)
        with _open_connection(path, timeout_seconds) as connection:
            connection.execute("BEGIN IMMEDIATE")
            if not _has_schema(connection, path, kind):
                path.chmod(0o600)
                _create_schema(connection, kind)
            yield connection
            connection.execute("COMMIT")


def vacuum_database(path: Path) -> None:
    """Rewrite the file after a deletion.

    `secure_delete` has zeroed the rows, but not the stale copies that SQLite leaves when it moves rows between pages.
    If the disk is too full for this, the deletion stays committed and the next vacuum removes its copies.
    """
    with suppress(sqlite3.DatabaseError), _open_connection(path, LOCK_TIMEOUT_SECONDS) as connection:
        # The temporary copy contains no deleted rows, and may be larger than memory.
        connection.execute("PRAGMA temp_store = FILE")
        connection.execute("VACUUM")


def make_database_uri(path: PurePath) -> str:
    """Return the SQLite URI of an absolute `path`. SQLite rejects a host, so a UNC path's server goes in the path."""
    posix_path = path.as_posix()
    return f"file://{quote(os.fsencode(posix_path if posix_path.startswith('/') else '/' + posix_path), safe='/:')}"


@contextmanager
def _open_connection(path: Path, timeout_seconds: float) -> Iterator[sqlite3.Connection]:
    uri = f"{make_database_uri(path.absolute())}?mode=rw"
    # Closing rolls back an uncommitted transaction.
    with closing(sqlite3.connect(uri, uri=True, timeout=timeout_seconds, isolation_level=None)) as connection:
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_VALUE_BYTES)
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
        yield connection


def _has_schema(connection: sqlite3.Connection, path: Path, kind: DatabaseKind) -> bool:
    """Return True for a database of `kind` and False for an empty file. Raise `GalleryError` for anything else."""
    (application_id,) = connection.execute("PRAGMA application_id").fetchone()
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if application_id == kind.application_id and version == kind.format:
        return True
    if application_id == kind.application_id and version > kind.format:
        raise GalleryError(
            f"{path}: this {kind.noun} comes from a newer version of Elfie (format {version}); please update"
        )
    if path.stat().st_size == 0:
        return False
    raise GalleryError(f"{path}: not an Elfie {kind.noun}")


def _create_schema(connection: sqlite3.Connection, kind: DatabaseKind) -> None:
    for statement in kind.schema:
        connection.execute(statement)
    connection.execute(f"PRAGMA application_id = {kind.application_id}")
    connection.execute(f"PRAGMA user_version = {kind.format}")


@contextmanager
def translate_errors(path: Path, kind: DatabaseKind) -> Iterator[None]:
    """Convert SQLite's and the file system's errors to a `GalleryError` that names `path`."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        template = _MESSAGES_BY_ERROR_CODE.get(primary_code, "the {noun} is damaged ({detail!r})")
        cause = template.format(noun=kind.noun, detail=str(error)[:100])
        raise GalleryError(f"{path}: {cause}") from error
    except UnicodeDecodeError as error:
        # SQLite's error message contains the corrupt bytes.
        raise GalleryError(f"{path}: the {kind.noun} is damaged") from error
    except OSError as error:
        raise GalleryError(f"{path}: {error.strerror}") from error
