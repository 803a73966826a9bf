"""Compressed thumbnails, for lists that hold many faces in memory."""

import cv2

from elfie.faces.face import Portrait
from elfie.faces.portrait import extract_thumbnail

_JPEG_QUALITY = 85


def encode_thumbnail(portrait: Portrait) -> bytes:
    """Return the thumbnail of `portrait` as a JPEG of about 4 kB."""
    return cv2.imencode(".jpg", extract_thumbnail(portrait), (cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY))[1].tobytes()
