"""Changes to the gallery, and rejections, apply to a live track in the next frame."""

from itertools import count

import pytest

from elfie import Gallery, Recognizer, Status
from tests.synthetic_frames import render_cached_photo, render_frame


class LiveTrack:
    def __init__(self, gallery):
        self.gallery, self.recognizer, self._frame_indices = gallery, Recognizer(gallery), count()
        self.number = [self.update_face() for _ in range(3)][-1].track

    def update_face(self):
        (face,) = self.recognizer.update(render_frame((0, 320, 240)), next(self._frame_indices) / 15).faces
        return face

    def enroll_face(self, name):
        self.gallery.add(name, self.recognizer.best_portraits(self.number))
        assert self.update_face().name == name


@pytest.fixture
def track(builtin):
    with Gallery(engine=builtin) as gallery:
        yield LiveTrack(gallery)


def test_face_is_unknown_with_empty_gallery(track):
    face = track.update_face()
    assert (face.status, face.unknown) == (Status.UNKNOWN, 1)


def test_rename_changes_live_name(track):
    track.enroll_face("Ada")
    track.gallery.rename("Ada", "Grace")
    assert track.update_face().name == "Grace"


def test_rejection_ignores_case_and_survives_rename(track):
    track.enroll_face("Ada")
    track.recognizer.reject(track.number, "ada")
    assert track.update_face().name is None
    track.gallery.rename("Ada", "Grace")
    assert track.update_face().name is None


def test_reload_reports_progress_to_constructor_callback(builtin, tmp_path):
    with Gallery(tmp_path / "other.elfie", engine=builtin) as other, Gallery(engine=builtin) as gallery:
        other.enroll("Ada", [render_cached_photo(0)])
        reports = []
        recognizer = Recognizer(gallery, progress=lambda *report: reports.append(report))
        gallery.import_from(other.path)
        recognizer.update(render_frame(), 0)
    assert reports == [(1, 1)]


def test_remove_clears_posterior(track):
    track.enroll_face("Ada")
    track.gallery.remove("Ada")
    assert track.update_face().posterior == {}
