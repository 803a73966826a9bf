"""Record edits in memory, and revert them."""

import itertools
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from elfie.errors import ElfieError
from elfie.gallery.history_database import HistoryChange, HistoryEditor
from elfie.gallery.names import MAX_NAME_LENGTH, get_name_key
from elfie.gallery.records import PhotoRecord


@dataclass
class GalleryChange:
    """What `Gallery.undo` needs to revert one edit. It holds the only remaining copy of the deleted photos.

    `deleted_names` and `previous_names` are keyed by person id. `previous_owners` maps the id of each moved or deleted
    photo to its former person id, and `deleted_photos` is keyed by photo id. `target_id` is the person who received
    the photos, and who gets the sightings too if their owner was deleted.
    """

    deleted_names: dict[int, str] = field(default_factory=dict)
    previous_names: dict[int, str] = field(default_factory=dict)
    previous_owners: dict[int, int] = field(default_factory=dict)
    deleted_photos: dict[int, PhotoRecord] = field(default_factory=dict, repr=False)
    added_photo_ids: list[int] = field(default_factory=list)
    target_id: int | None = None
    history: HistoryChange = field(default_factory=HistoryChange, repr=False)


@contextmanager
def record_change(connection: sqlite3.Connection, gallery_path: Path, person_id: int) -> Iterator[GalleryChange]:
    """Yield a change that, after the block, describes what it did to one person. Delete people left without photos."""
    history = HistoryEditor(connection, gallery_path)
    change = GalleryChange(history=history.change)
    name = _read_name(connection, person_id)
    query = "SELECT id, digest, origin, geometry, crop FROM photos WHERE person = ?"
    records = {photo_id: PhotoRecord(*values) for photo_id, *values in connection.execute(query, (person_id,))}
    yield change
    _delete_empty_people(connection, [person_id])
    new_name = _read_name(connection, person_id)
    if name is not None and name != new_name:
        (change.deleted_names if new_name is None else change.previous_names)[person_id] = name
        if new_name is not None:
            history.rename_person(name, new_name)
        elif change.target_id and (target_name := _read_name(connection, change.target_id)):
            history.merge_person(name, target_name)
        else:
            history.delete_person(name)
    for photo_id, record in records.items():
        owner_id = read_photo_owner(connection, photo_id)
        if owner_id != person_id:
            change.previous_owners[photo_id] = person_id
        if owner_id is None:
            change.deleted_photos[photo_id] = record
    rows = connection.execute("SELECT id FROM photos WHERE person = ?", (person_id,))
    change.added_photo_ids = [photo_id for (photo_id,) in rows if photo_id not in records]


def revert_change(connection: sqlite3.Connection, gallery_path: Path, change: GalleryChange) -> None:
    """Revert `change`, and keep any later edits. Ids are never reused, so the rows regain their own."""
    history = HistoryEditor(connection, gallery_path)
    for person_id in {*change.previous_names, *change.previous_owners.values()} - change.deleted_names.keys():
        if _read_name(connection, person_id) is None:
            raise ElfieError("this cannot be undone, because the person has since been deleted")
    # Owners are read first, because those who lose their last photo are deleted afterward.
    owner_ids = {
        read_photo_owner(connection, photo_id) for photo_id in (*change.previous_owners, *change.added_photo_ids)
    }
    connection.executemany("DELETE FROM photos WHERE id = ?", [(photo_id,) for photo_id in change.added_photo_ids])
    for person_id, name in (change.deleted_names | change.previous_names).items():
        name = _find_available_name(connection, name, person_id)
        if current_name := _read_name(connection, person_id):
            history.rename_person(current_name, name)
        else:
            history.restore_person(name, change.history)
        statement = """
            INSERT INTO people (id, name, key) VALUES (?, ?, ?)
            ON CONFLICT (id) DO UPDATE SET name = excluded.name, key = excluded.key
        """
        connection.execute(statement, (person_id, name, get_name_key(name)))
    for photo_id, person_id in change.previous_owners.items():
        if record := change.deleted_photos.get(photo_id):
            statement = "INSERT OR IGNORE INTO photos (id, person, digest, origin, geometry, crop) VALUES (?,?,?,?,?,?)"
            connection.execute(statement, (photo_id, person_id, *record))
        else:
            set_photo_owner(connection, photo_id, person_id)
    for name in _delete_empty_people(connection, {*owner_ids, *change.deleted_names}):
        history.delete_person(name)


def read_photo_owner(connection: sqlite3.Connection, photo_id: int) -> int | None:
    row = connection.execute("SELECT person FROM photos WHERE id = ?", (photo_id,)).fetchone()
    return None if row is None else int(row[0])


def set_photo_owner(connection: sqlite3.Connection, photo_id: int, person_id: int) -> None:
    """Move a photo to `person_id`, or delete it if that person has the same photo already."""
    previous_id = read_photo_owner(connection, photo_id)
    connection.execute("UPDATE OR IGNORE photos SET person = ? WHERE id = ?", (person_id, photo_id))
    connection.execute("DELETE FROM photos WHERE id = ? AND person != ?", (photo_id, person_id))
    # The schema's trigger invalidates only the new owner's templates.
    connection.execute("DELETE FROM templates WHERE person = ?", (previous_id,))
    connection.execute("UPDATE people SET edition = random() WHERE id = ?", (previous_id,))


def _read_name(connection: sqlite3.Connection, person_id: int) -> str | None:
    row = connection.execute("SELECT name FROM people WHERE id = ?", (person_id,)).fetchone()
    return None if row is None else str(row[0])


def _find_available_name(connection: sqlite3.Connection, name: str, person_id: int) -> str:
    """Return `name`, with a numeric suffix if another person has taken it."""
    candidate = name
    for number in itertools.count(2):
        query = "SELECT 1 FROM people WHERE key = ? AND id != ?"
        if not connection.execute(query, (get_name_key(candidate), person_id)).fetchone():
            break
        suffix = f" ({number})"
        candidate = name[: MAX_NAME_LENGTH - len(suffix)].rstrip() + suffix
    return candidate


def _delete_empty_people(connection: sqlite3.Connection, person_ids: Collection[int | None]) -> list[str]:
    """Delete those of `person_ids` who have no photo, and return their names."""
    statement = """
        DELETE FROM people WHERE id = ? AND NOT EXISTS (SELECT 1 FROM photos WHERE person = people.id) RETURNING name
    """
    return [name for person_id in person_ids for (name,) in connection.execute(statement, (person_id,)).fetchall()]
