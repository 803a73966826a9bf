"""Galleries without real faces, and sighting records."""

import time

import numpy as np

from elfie import Gallery, Result, Status, TrackedFace
from elfie.faces.face import Face, Portrait
from elfie.geometry import Box
from elfie.history.records import SightingRecord, SightingSource
from elfie.history.store import HistoryQuery

CAMERA = SightingSource.from_label("Door")
CLIP = SightingSource.from_label("clip.mp4", is_live=False)


def add_people(gallery, *names):
    for name in names:
        image = np.random.default_rng(list(name.encode())).integers(0, 255, (16, 16, 3), np.uint8)
        face = Face(np.array([[8.0, 0, 8], [0, 8, 8]]), np.zeros((5, 2)), 0, 0, 1)
        gallery.add(name, [Portrait(image, face, 100)])
    return gallery


def make_gallery(*names):
    return add_people(Gallery(), *names)


def make_record(name, start, end, source=CAMERA, probability=0.99):
    return SightingRecord(name, source, start, end, probability, start if source.is_live else time.time())


def add_records(history, *records, crop=None):
    with history.open_writer() as writer:
        return [writer.add_sighting(record, crop) for record in records]


def list_rows(history, **query):
    return [(record.name, record.start, record.end) for record in history.iterate_sightings(HistoryQuery(**query))]


def make_face(name, track=1, **fields):
    status, posterior = (Status.NAMED, {name: 0.99}) if name else (Status.UNKNOWN, {})
    return TrackedFace(track, Box(0, 0, 9, 9), 0, 0, name, status, posterior, 0.01 if name else 0.98, **fields)


def make_result(seconds, *faces):
    return Result(0, seconds, faces)
