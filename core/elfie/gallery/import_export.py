"""Copy names and portraits between galleries. Templates are not copied, but rebuilt where they are used."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from elfie.errors import ElfieError
from elfie.filesystem import atomic_write
from elfie.gallery.database import GalleryError, open_read_transaction, open_write_transaction
from elfie.gallery.names import normalize_name
from elfie.gallery.records import PhotoRecord, compute_digest, decode_portrait, insert_records
from elfie.progress import ProgressCallback

MAX_IMPORT_BYTES = 4_000_000_000

_DIGEST_BYTES = 32


def export_gallery(source_path: Path, target_path: Path) -> None:
    if target_path.exists() and source_path.exists() and target_path.samefile(source_path):
        raise ElfieError(f"{target_path}: this is the gallery itself; export to another file")
    with (
        atomic_write(target_path) as temporary_path,
        open_read_transaction(source_path) as source_connection,
        open_write_transaction(temporary_path) as target_connection,
    ):
        for name, record in _read_records(source_connection):
            insert_records(target_connection, name, [record])


def import_gallery(source_path: Path, target_path: Path, progress: ProgressCallback | None) -> int:
    """Validate every photo in `source_path`, then insert them. Return the number that were not stored already."""
    records = _read_untrusted_records(source_path, progress)
    with open_write_transaction(target_path) as connection:
        return sum(insert_records(connection, name, [record])[0] for name, record in records)


def _read_untrusted_records(path: Path, progress: ProgressCallback | None) -> list[tuple[str, PhotoRecord]]:
    if not path.is_file():
        raise GalleryError(f"{path}: no such file")
    file_size = path.stat().st_size
    if file_size == 0:
        raise GalleryError(f"{path}: the file is empty")
    if file_size > MAX_IMPORT_BYTES:
        raise GalleryError(f"{path}: too large to import (the limit is {MAX_IMPORT_BYTES // 10**9} GB)")
    records = []
    crop_byte_count = 0
    with open_read_transaction(path) as connection:
        # A query on a view that replaces a table might never terminate.
        if connection.execute("SELECT 1 FROM sqlite_master WHERE lower(type) = 'view'").fetchone():
            raise GalleryError(f"{path}: not an Elfie gallery")
        (photo_count,) = connection.execute("SELECT count(*) FROM photos").fetchone()
        for name, record in _read_records(connection):
            portrait = decode_portrait(record.geometry, record.crop)
            # Joins and generated columns could yield far more data than the file contains.
            crop_byte_count += len(record.crop)
            if crop_byte_count > file_size:
                raise sqlite3.DataError(f"photos.crop totals more than the file size ({file_size} bytes)")
            if not isinstance(name, str):
                raise sqlite3.DataError(f"people.name must be text, got {type(name).__name__}")
            try:
                normalized_name = normalize_name(name)
            except ElfieError as error:
                raise GalleryError(f"{path}: {error}") from error
            is_valid = isinstance(record.source_digest, bytes) and len(record.source_digest) == _DIGEST_BYTES
            digests = compute_digest(portrait.image), record.source_digest if is_valid else None
            records.append((normalized_name, PhotoRecord(*digests, record.geometry, record.crop)))
            if progress:
                progress(len(records), photo_count)
    return records


def _read_records(connection: sqlite3.Connection) -> Iterator[tuple[str, PhotoRecord]]:
    query = (
        "SELECT name, digest, origin, geometry, crop FROM photos JOIN people ON people.id = person ORDER BY photos.id"
    )
    for name, *values in connection.execute(query):
        yield name, PhotoRecord(*values)
