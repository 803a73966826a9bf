"""Convert between portraits and rows of the `photos` table."""

import hashlib
import io
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import PIL.Image

from elfie.array_types import Image
from elfie.faces.face import Face, Portrait
from elfie.gallery.names import get_name_key

_MAX_CROP_SIDE = 1024  # pixels
_MIN_DIGEST_ROW_COUNT = 256
_GEOMETRY_DTYPE = np.dtype("<f8")


class PhotoRecord(NamedTuple):
    """`digest` identifies the crop. `source_digest` identifies the photo, which each engine crops differently."""

    digest: bytes
    source_digest: bytes | None
    geometry: bytes
    crop: bytes


def compute_digest(image: Image) -> bytes:
    """Return the SHA-256 of the shape of `image` and of evenly spaced rows, which suffice to distinguish photos."""
    rows = image[:: max(len(image) // _MIN_DIGEST_ROW_COUNT, 1)]
    return hashlib.sha256(repr(image.shape).encode() + rows.tobytes()).digest()


def encode_portrait(portrait: Portrait, source_digest: bytes | None = None) -> PhotoRecord:
    face = portrait.face
    values = [*face.affine.flat, *face.landmarks.flat, face.yaw, face.pitch, face.confidence, portrait.original_size]
    buffer = io.BytesIO()
    # Lossless, so that a template rebuilt later equals the one built now.
    PIL.Image.fromarray(portrait.image[:, :, ::-1]).save(buffer, "PNG", compress_level=1)
    return PhotoRecord(
        compute_digest(portrait.image), source_digest, np.array(values, _GEOMETRY_DTYPE).tobytes(), buffer.getvalue()
    )


def decode_portrait(geometry: bytes, crop: bytes) -> Portrait:
    """Decode untrusted column values. Raise `sqlite3.DataError` if either is invalid."""
    try:
        values = np.frombuffer(geometry, _GEOMETRY_DTYPE).astype(np.float64)
        yaw, pitch, confidence, original_size = values[16:].tolist()
        face = Face(values[:6].reshape(2, 3), values[6:16].reshape(5, 2), yaw, pitch, confidence)
        with PIL.Image.open(io.BytesIO(crop), formats=["PNG"]) as png:
            side = png.width
            if png.mode != "RGB" or not side == png.height <= _MAX_CROP_SIDE:
                raise ValueError(f"crop must be square RGB of at most {_MAX_CROP_SIDE} px, got {png.mode} {png.size}")
            image = np.asarray(png)[:, :, ::-1].copy()
    except (OSError, TypeError, ValueError, SyntaxError, PIL.Image.DecompressionBombError) as error:
        raise sqlite3.DataError("photos.crop or photos.geometry cannot be decoded") from error
    # NaN fails every one of these comparisons.
    is_in_range = (abs(values[:16]) <= 4 * side).all() and abs(yaw) <= 180 and abs(pitch) <= 180
    if not (is_in_range and face.size >= 1 and 0 < original_size < 1e6 and np.isfinite(confidence)):
        raise sqlite3.DataError(f"photos.geometry is out of range for a crop of {side} px")
    return Portrait(image, face, original_size)


def insert_records(connection: sqlite3.Connection, name: str, records: Iterable[PhotoRecord]) -> list[bool]:
    """Add `records` to the person `name`, who is created if necessary. Return for each whether it was inserted."""
    key = get_name_key(name)
    inserted_flags = []
    for record in records:
        statement = "INSERT INTO people (name, key) SELECT ?, ? WHERE NOT EXISTS (SELECT 1 FROM people WHERE key = ?)"
        connection.execute(statement, (name, key, key))
        statement = """
            INSERT INTO photos (person, digest, origin, geometry, crop)
            SELECT id, :digest, :source_digest, :geometry, :crop FROM people WHERE key = :key AND NOT EXISTS
                (SELECT 1 FROM photos WHERE person = people.id AND (digest = :digest OR origin = :source_digest))
        """
        inserted_flags.append(connection.execute(statement, {"key": key, **record._asdict()}).rowcount == 1)
    return inserted_flags


def read_portraits(connection: sqlite3.Connection, person_id: int) -> dict[int, Portrait]:
    """Return a person's portraits by photo id, oldest first."""
    rows = connection.execute("SELECT id, geometry, crop FROM photos WHERE person = ? ORDER BY id", (person_id,))
    return {photo_id: decode_portrait(geometry, crop) for photo_id, geometry, crop in rows}
