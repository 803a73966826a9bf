"""Build each engine's templates on first use, and cache them in the gallery."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from elfie.gallery.database import GalleryError, open_read_transaction, open_write_transaction
from elfie.gallery.records import compute_digest, read_portraits
from elfie.identity.templates import Template, TemplateSet
from elfie.progress import ProgressCallback

if TYPE_CHECKING:
    from elfie.engines.engine import Engine
    from elfie.identity.features import FaceFeatures

_VECTOR_DTYPE = np.dtype("<f4")
_SAVE_BATCH_SIZE = 200
_SAVE_TIMEOUT_SECONDS = 1.0


class _CacheKey(NamedTuple):
    engine_name: str
    engine_key: str
    person_id: int
    edition: int


class TemplateCache:
    """A template is valid for one `edition` of a person's photos. No lock is held while one is built."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._unsaved: dict[_CacheKey, bytes] = {}

    def load_templates(self, engine: Engine, progress: ProgressCallback | None) -> TemplateSet:
        """Return every person's template, ordered by name. `progress` counts those that must be built."""
        query = """
            SELECT id, edition, name, vector FROM people
            LEFT JOIN templates ON person = id AND engine = ? AND templates.key = ? ORDER BY people.key
        """
        with open_read_transaction(self._path) as connection:
            rows = connection.execute(query, (engine.name, engine.key)).fetchall()
        blobs = {
            person_id: blob or self._unsaved.get(_CacheKey(engine.name, engine.key, person_id, edition))
            for person_id, edition, _, blob in rows
        }
        missing_ids = [person_id for person_id, blob in blobs.items() if blob is None]
        for start in range(0, len(missing_ids), _SAVE_BATCH_SIZE):
            entries: dict[_CacheKey, bytes] = {}
            try:
                for done_count, person_id in enumerate(missing_ids[start : start + _SAVE_BATCH_SIZE], start + 1):
                    entries |= self._build_entry(engine, person_id, {})
                    if progress:
                        progress(done_count, len(missing_ids))
            finally:
                self._save_entries(entries)
            blobs |= {key.person_id: blob for key, blob in entries.items()}
        # A person who was removed concurrently has no template.
        people = [(person_id, name, blob) for person_id, _, name, _ in rows if (blob := blobs[person_id])]
        return self._unpack_templates(people, engine.template_lengths)

    def rebuild_template(
        self, engine: Engine, person_id: int, features_by_digest: Mapping[bytes, FaceFeatures]
    ) -> None:
        """Build and save one template. `features_by_digest` holds features already extracted, by crop digest."""
        self._save_entries(self._build_entry(engine, person_id, features_by_digest))

    def clear_cache(self) -> None:
        self._unsaved.clear()

    def _build_entry(
        self, engine: Engine, person_id: int, features_by_digest: Mapping[bytes, FaceFeatures]
    ) -> dict[_CacheKey, bytes]:
        from elfie.faces.orientation import orient_portrait  # loads OpenCV, which listing a gallery does not need

        with open_read_transaction(self._path) as connection:
            row = connection.execute("SELECT edition FROM people WHERE id = ?", (person_id,)).fetchone()
            portraits = read_portraits(connection, person_id).values()
        if not portraits:
            return {}
        features = []
        for portrait in portraits:
            extracted = features_by_digest.get(compute_digest(portrait.image))
            if extracted is None:
                # `Gallery.add` and imports store crops unchecked, and a gallery may already hold inverted ones.
                extracted = engine.extract_features(orient_portrait(engine.detect_faces, engine.aligner, portrait))
            features.append(extracted)
        blob = _pack_template(engine.build_template(features), engine.template_lengths)
        return {_CacheKey(engine.name, engine.key, person_id, row[0]): blob}

    def _save_entries(self, entries: Mapping[_CacheKey, bytes]) -> None:
        if not entries:
            return
        statement = """
            INSERT OR REPLACE INTO templates SELECT id, :engine_name, :engine_key, :vector FROM people
            WHERE id = :person_id AND edition = :edition
        """
        try:
            with open_write_transaction(self._path, _SAVE_TIMEOUT_SECONDS) as connection:
                connection.executemany(statement, [{**key._asdict(), "vector": blob} for key, blob in entries.items()])
        except GalleryError:
            # The file is read-only, full or locked. Recognition works without the persistent cache.
            self._unsaved |= entries

    def _unpack_templates(self, people: Sequence[tuple[int, str, bytes]], lengths: Mapping[str, int]) -> TemplateSet:
        """Convert (person id, name, packed template) rows to a set."""
        offsets = np.cumsum([1, *lengths.values()])
        byte_count = offsets[-1] * _VECTOR_DTYPE.itemsize
        person_ids, names, blobs = zip(*people, strict=True) if people else ((), (), ())
        if any(not isinstance(blob, bytes) or len(blob) != byte_count for blob in blobs):
            raise GalleryError(f"{self._path}: the gallery is damaged (templates.vector must have {byte_count} bytes)")
        matrix = np.frombuffer(b"".join(blobs), _VECTOR_DTYPE).reshape(len(people), offsets[-1])
        photo_counts, *vectors = (block.copy() for block in np.split(matrix, offsets[:-1], axis=1))
        return TemplateSet(photo_counts[:, 0], dict(zip(lengths, vectors, strict=True)), list(person_ids), list(names))


def _pack_template(template: Template, lengths: Mapping[str, int]) -> bytes:
    """Return the stored layout: the photo count, then each vector in the order of `lengths`."""
    vectors = [template.vectors[matcher_name] for matcher_name in lengths]
    return np.concatenate([[template.photo_count], *vectors], dtype=_VECTOR_DTYPE).tobytes()
