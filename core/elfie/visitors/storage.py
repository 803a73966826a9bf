"""Visitors in the history's file, for a user who has chosen to remember them."""

import io
import json
import sqlite3
import zipfile
from collections.abc import Sequence
from dataclasses import astuple

import numpy as np

from elfie.gallery.records import PhotoRecord
from elfie.history.records import SightingRecord, SightingSource
from elfie.history.store import History
from elfie.identity.templates import Template
from elfie.visitors.registry import Visitor, VisitorFace


class VisitorStorage:
    """Writes only the visitors that have changed since it last loaded or saved. Use it from one thread."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._saved: dict[int, Visitor] = {}

    def load_visitors(self) -> list[Visitor]:
        self._history.delete_expired()
        with self._history.open_read_transaction() as connection:
            rows = connection.execute("SELECT number, time, is_ignored, visits, face FROM visitors ORDER BY number")
            visitors = [_decode_visitor(*row) for row in rows]
        self._saved = {visitor.number: visitor for visitor in visitors}
        return visitors

    def save_visitors(self, visitors: Sequence[Visitor]) -> None:
        """Make the stored visitors equal to `visitors`."""
        current = {visitor.number: visitor for visitor in visitors}
        if current == self._saved:
            return
        with self._history.open_write_transaction() as connection:
            removed_numbers = self._saved.keys() - current.keys()
            connection.executemany("DELETE FROM visitors WHERE number = ?", [(number,) for number in removed_numbers])
            changed = (visitor for visitor in visitors if visitor is not self._saved.get(visitor.number))
            connection.executemany("REPLACE INTO visitors VALUES (?, ?, ?, ?, ?)", map(_encode_visitor, changed))
        self._saved = current

    def delete_faces(self) -> None:
        """Erase the stored visitors, and the crops of sightings."""
        self._history.delete_faces()
        self._saved = {}


def _encode_visitor(visitor: Visitor) -> tuple[object, ...]:
    face = visitor.face
    visits = [(astuple(item.source), item.start, item.end, item.probability, item.time) for item in visitor.visits]
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        summary = len(face.photos), face.quality_weight, face.engine_key, face.template.photo_count
        archive.writestr("summary", json.dumps([*summary, list(face.template.vectors)]))
        archive.writestr("thumbnail", face.thumbnail_jpeg)
        for name, vector in face.template.vectors.items():
            archive.writestr(f"vector/{name}", vector.astype("<f4").tobytes())
        for index, photo in enumerate(face.photos):
            archive.writestr(f"geometry/{index}", photo.geometry)
            archive.writestr(f"crop/{index}", photo.crop)
    return visitor.number, visitor.time, visitor.is_ignored, json.dumps(visits), buffer.getvalue()


def _decode_visitor(number: int, time: float, is_ignored: int, visits: str, face: bytes) -> Visitor:
    try:
        with zipfile.ZipFile(io.BytesIO(face)) as archive:
            read = archive.read
            photo_count, quality_weight, engine_key, template_count, names = json.loads(read("summary"))
            photos = tuple(
                PhotoRecord(b"", None, read(f"geometry/{index}"), read(f"crop/{index}")) for index in range(photo_count)
            )
            template = Template(template_count, {name: np.frombuffer(read(f"vector/{name}"), "<f4") for name in names})
            decoded_face = VisitorFace(photos, read("thumbnail"), quality_weight, template, engine_key)
        records = tuple(
            SightingRecord(None, SightingSource(*source), start, end, probability, visit_time, number)
            for source, start, end, probability, visit_time in json.loads(visits)
        )
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError) as error:
        raise sqlite3.DataError(f"visitor {number} cannot be decoded") from error
    return Visitor(number, decoded_face, time, records, bool(is_ignored))
