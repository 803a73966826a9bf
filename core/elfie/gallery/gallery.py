"""The enrolled people, stored in one SQLite file."""

# Otherwise `inspect.signature` fails on the names that are imported only for type checking.
from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from elfie.array_types import Image
from elfie.errors import ElfieError
from elfie.faces.face import Portrait
from elfie.filesystem import resolve_gallery_path
from elfie.gallery.changes import GalleryChange, read_photo_owner, record_change, revert_change, set_photo_owner
from elfie.gallery.database import open_read_transaction, open_write_transaction, vacuum_database
from elfie.gallery.history_database import get_history_path
from elfie.gallery.import_export import export_gallery, import_gallery
from elfie.gallery.names import get_name_key, normalize_name
from elfie.gallery.records import compute_digest, encode_portrait, insert_records, read_portraits
from elfie.gallery.results import AddedPhoto, EnrollmentResult
from elfie.gallery.revision import RevisionMonitor
from elfie.gallery.template_cache import TemplateCache
from elfie.identity.templates import TemplateSet
from elfie.progress import ProgressCallback, scale_progress

if TYPE_CHECKING:
    from elfie.engines.engine import Engine
    from elfie.identity.features import FaceFeatures

type PhotoInput = str | os.PathLike[str] | Image

_SOURCE_DIGEST_QUERY = "SELECT origin FROM photos WHERE person = ?"


@dataclass(frozen=True)
class Person:
    """`id` stays the same when the person is renamed, and is never reused."""

    id: int
    name: str
    photo_count: int


@dataclass(frozen=True)
class Photo:
    id: int
    portrait: Portrait


class NewPhoto(NamedTuple):
    """`source_digest` identifies the photo that `portrait` was cropped from, whichever engine cropped it."""

    portrait: Portrait
    source_digest: bytes | None = None


class Gallery:
    """People and their photos. Any number of threads and processes may use one gallery at once.

    The file is created by the first enrollment. Each change is atomic, and on disk when its method returns. Names are
    matched without regard to case, spacing or Unicode form. `engine` and `models` select the engine that enrolls
    photos; the people can then be recognized with any engine.
    """

    def __init__(
        self, path: str | Path | None = None, *, engine: Engine | str = "auto", models: Path | None = None
    ) -> None:
        self.path = resolve_gallery_path(path)
        self.models = models
        self._engine = engine
        self._engine_lock = threading.Lock()
        self._template_cache = TemplateCache(self.path)
        self._revision_monitor = RevisionMonitor(self.path)

    @property
    def engine(self) -> Engine:
        """The engine, loaded on first use, which may download the networks."""
        with self._engine_lock:
            if isinstance(self._engine, str):
                from elfie.engines.loader import load_engine

                self._engine = load_engine(self._engine, self.models)
            return self._engine

    @engine.setter
    def engine(self, engine: Engine | str) -> None:
        self._engine = engine

    @property
    def revision(self) -> int:
        """A number that differs after any change to people or photos, by any process. It never waits for a writer."""
        return self._revision_monitor.get_revision()

    def people(self) -> list[Person]:
        """Return every person, ordered by name."""
        query = "SELECT id, name, (SELECT count(*) FROM photos WHERE person = people.id) FROM people ORDER BY key"
        with open_read_transaction(self.path) as connection:
            return [Person(*row) for row in connection.execute(query)]

    def photos(self, name: str) -> list[Photo]:
        """Return a person's photos, oldest first."""
        with open_read_transaction(self.path) as connection:
            return [Photo(*item) for item in read_portraits(connection, _get_person_id(connection, name)).items()]

    def enroll(
        self,
        name: str,
        photos: PhotoInput | Iterable[PhotoInput],
        progress: ProgressCallback | None = None,
        *,
        force: bool = False,
    ) -> EnrollmentResult:
        """Add photos to a new or existing person: BGR arrays, or paths of photos, directories or videos.

        The result lists unusable photos. Those that show another person are skipped too, unless `force` is set.
        """
        # Imported here because they load OpenCV, which listing a gallery does not need.
        from elfie.gallery.analysis import analyze_portrait
        from elfie.gallery.enrollment import normalize_inputs, select_photos
        from elfie.gallery.validation import validate_enrollment

        name = normalize_name(name)
        inputs, notes = normalize_inputs(photos)
        with open_read_transaction(self.path) as connection:
            person_id, name = _find_person(connection, name) or (0, name)
            stored_portraits = read_portraits(connection, person_id).values()
            stored_digests = {row[0] for row in connection.execute(_SOURCE_DIGEST_QUERY, (person_id,))}
        engine = self.engine
        stored = [analyze_portrait(engine, portrait) for portrait in stored_portraits]
        selection = select_photos(engine, inputs, stored, stored_digests, progress)
        already_there, skipped = selection.already_there, selection.skipped
        if not selection.selected:
            return EnrollmentResult(name, (), tuple(already_there), tuple(skipped), notes=tuple(notes))
        # The callback is still called while templates are built, so that it can cancel.
        templates = self.load_templates(engine, scale_progress(progress, len(inputs), len(inputs), len(inputs)))
        validation = validate_enrollment(engine, templates, name, stored, [photo.face for photo in selection.selected])
        accepted = [photo for photo in selection.selected if force or photo.face not in validation.outliers]
        rejected = [photo for photo in selection.selected if not force and photo.face in validation.outliers]
        reason = validation.describe_outliers(name)
        skipped += [f"{photo.analysis.label}: {reason}" for photo in rejected]
        faces = [*stored, *(photo.face for photo in accepted)]
        inserted_flags = self._insert_photos(
            name,
            [NewPhoto(photo.face.portrait, photo.analysis.source_digest) for photo in accepted],
            {compute_digest(face.portrait.image): face.features for face in faces},
        )
        added = []
        for (analysis, face), is_inserted in zip(accepted, inserted_flags, strict=True):
            if is_inserted:
                is_outlier = face in validation.outliers
                added.append(
                    AddedPhoto(
                        analysis.label, face.portrait, face.quality_issues, is_outlier, analysis.rotation_degrees
                    )
                )
            else:
                already_there.append(analysis.label)
        duplicate_name = validation.duplicate_name if added else None
        return EnrollmentResult(
            name, tuple(added), tuple(already_there), tuple(skipped), len(rejected), duplicate_name, tuple(notes)
        )

    def add(
        self, name: str, portraits: Sequence[Portrait], source_digests: Sequence[bytes | None] | None = None
    ) -> int:
        """Add portraits to a new or existing person, and return the number that were not stored already.

        `source_digests` has the `NewPhoto.source_digest` of each portrait.
        """
        photos = list(map(NewPhoto, portraits, source_digests or [None] * len(portraits), strict=True))
        return sum(self._insert_photos(normalize_name(name), photos, {}))

    def update_person(
        self,
        person_id: int,
        name: str,
        added: Sequence[NewPhoto] = (),
        removed_ids: Collection[int] = (),
        moved: Mapping[int, str] | None = None,
    ) -> GalleryChange:
        """Rename a person and remove, move and add photos, in one transaction. `moved` maps photo ids to names.

        Removals come first, so a photo can be replaced by another crop of the same source. At least one must remain.
        """
        name = normalize_name(name)
        records = [encode_portrait(*photo) for photo in added]
        with open_write_transaction(self.path) as connection, record_change(connection, self.path, person_id) as change:
            if not _has_photos(connection, person_id):
                raise ElfieError(f"{name!r} is no longer in the gallery")
            _set_name(connection, person_id, name)
            parameters = [(photo_id, person_id) for photo_id in removed_ids]
            connection.executemany("DELETE FROM photos WHERE id = ? AND person = ?", parameters)
            for photo_id, target_name in (moved or {}).items():
                if read_photo_owner(connection, photo_id) == person_id:
                    set_photo_owner(connection, photo_id, _get_person_id(connection, target_name))
            insert_records(connection, name, records)
            if not _has_photos(connection, person_id):
                raise ElfieError(f"{name!r} needs at least one photo")
        if change.previous_names or change.previous_owners:
            self._purge_deleted_data()
        if change.added_photo_ids or change.previous_owners:
            self._rebuild_template(person_id, {})
        return change

    def _insert_photos(
        self, name: str, photos: Sequence[NewPhoto], features_by_digest: Mapping[bytes, FaceFeatures]
    ) -> list[bool]:
        """Return for each of `photos` whether it was inserted, that is, not stored already."""
        records = [encode_portrait(*photo) for photo in photos]
        if not records:
            return []
        with open_write_transaction(self.path) as connection:
            inserted_flags = insert_records(connection, name, records)
            person_id = _get_person_id(connection, name)
        if any(inserted_flags):
            self._rebuild_template(person_id, features_by_digest)
        return inserted_flags

    def _rebuild_template(self, person_id: int, features_by_digest: Mapping[bytes, FaceFeatures]) -> None:
        """Build the template now if the engine is loaded. Otherwise `load_templates` will."""
        engine = self._engine
        if not isinstance(engine, str):
            self._template_cache.rebuild_template(engine, person_id, features_by_digest)

    def rename(self, old: str, new: str) -> GalleryChange:
        """Rename the person `old`. Raise `ElfieError` if another person is named `new`."""
        new = normalize_name(new)
        with self._edit_person(partial(_get_person_id, name=old)) as (connection, person_id, change):
            _set_name(connection, person_id, new)
        return change

    def merge(self, source: str, into: str) -> GalleryChange:
        """Move all photos and sightings of `source` to `into`, and delete `source`."""
        with self._edit_person(partial(_get_person_id, name=source)) as (connection, person_id, change):
            target_id = _get_person_id(connection, into)
            if target_id == person_id:
                raise ElfieError(f"{source!r} and {into!r} are the same person already")
            change.target_id = target_id
            connection.execute("UPDATE OR IGNORE photos SET person = ? WHERE person = ?", (target_id, person_id))
            connection.execute("DELETE FROM people WHERE id = ?", (person_id,))
        return change

    def remove(self, name: str) -> GalleryChange:
        """Delete a person, with their photos, templates and sightings."""
        with self._edit_person(partial(_get_person_id, name=name)) as (connection, person_id, change):
            connection.execute("DELETE FROM people WHERE id = ?", (person_id,))
        return change

    def remove_photo(self, photo_id: int) -> GalleryChange:
        """Delete a photo and the templates built from it. Deleting the last photo deletes the person."""
        with self._edit_person(partial(_get_owner_id, photo_id=photo_id)) as (connection, _, change):
            connection.execute("DELETE FROM photos WHERE id = ?", (photo_id,))
        return change

    def move_photo(self, photo_id: int, name: str) -> GalleryChange:
        """Move a photo to the enrolled person `name`. Moving the last photo deletes its former owner."""
        with self._edit_person(partial(_get_owner_id, photo_id=photo_id)) as (connection, _, change):
            change.target_id = _get_person_id(connection, name)
            set_photo_owner(connection, photo_id, change.target_id)
        return change

    def undo(self, change: GalleryChange) -> None:
        """Revert the edit that returned `change`. A name that has since been taken is restored with a suffix."""
        with open_write_transaction(self.path) as connection:
            revert_change(connection, self.path, change)
        self._purge_deleted_data()

    @contextmanager
    def _edit_person(
        self, get_person_id: Callable[[sqlite3.Connection], int]
    ) -> Iterator[tuple[sqlite3.Connection, int, GalleryChange]]:
        """Yield a write transaction, the person's id and the change being recorded, then purge the deleted data."""
        # Looked up first, so that a mistyped path does not create an empty gallery.
        with open_read_transaction(self.path) as connection:
            get_person_id(connection)
        with open_write_transaction(self.path) as connection:
            person_id = get_person_id(connection)
            with record_change(connection, self.path, person_id) as change:
                yield connection, person_id, change
        self._purge_deleted_data()

    def _purge_deleted_data(self) -> None:
        self._template_cache.clear_cache()
        vacuum_database(self.path)
        vacuum_database(get_history_path(self.path))

    def export_to(self, path: str | Path) -> None:
        """Write all people to a new gallery file, which replaces any file at `path`."""
        export_gallery(self.path, Path(path))

    def import_from(self, path: str | Path, progress: ProgressCallback | None = None) -> int:
        """Add the people in another gallery, merging those of equal name. Return the number of photos added."""
        return import_gallery(Path(path), self.path, progress)

    def load_templates(self, engine: Engine, progress: ProgressCallback | None = None) -> TemplateSet:
        """Return every person's template, ordered by name. `progress` counts those that must be built first."""
        return self._template_cache.load_templates(engine, progress)

    def close(self) -> None:
        """Drop the templates held in memory. The file is open only during a call."""
        self._template_cache.clear_cache()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()


def _find_person(connection: sqlite3.Connection, name: str) -> tuple[int, str] | None:
    """Return the id and the stored spelling of the person `name`, or None."""
    key = get_name_key(normalize_name(name))
    row: tuple[int, str] | None = connection.execute("SELECT id, name FROM people WHERE key = ?", (key,)).fetchone()
    return row


def _get_person_id(connection: sqlite3.Connection, name: str) -> int:
    person = _find_person(connection, name)
    if person is None:
        raise ElfieError(f"nobody called {name!r} is enrolled")
    return person[0]


def _get_owner_id(connection: sqlite3.Connection, photo_id: int) -> int:
    person_id = read_photo_owner(connection, photo_id)
    if person_id is None:
        raise ElfieError(f"photo {photo_id} is no longer in the gallery")
    return person_id


def _has_photos(connection: sqlite3.Connection, person_id: int) -> bool:
    return connection.execute("SELECT 1 FROM photos WHERE person = ?", (person_id,)).fetchone() is not None


def _set_name(connection: sqlite3.Connection, person_id: int, name: str) -> None:
    existing_id, existing_name = _find_person(connection, name) or (person_id, name)
    if existing_id != person_id:
        raise ElfieError(f"{existing_name!r} is enrolled already; merge the two if they are one person")
    connection.execute("UPDATE people SET name = ?, key = ? WHERE id = ?", (name, get_name_key(name), person_id))
