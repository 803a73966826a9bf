from dataclasses import replace

import numpy as np
import pytest

from elfie import Gallery, Recognizer
from elfie.demo.source import render_photo
from elfie.history.store import History
from elfie.media.sources import open_source
from elfie.visitors.matcher import VisitorMatcher
from elfie.visitors.registry import VisitorRegistry
from elfie.visitors.storage import VisitorStorage
from tests.history.factories import make_record


@pytest.fixture
def gallery(builtin):
    return Gallery(engine=builtin)


def render_clip(*identity_indices):
    return [np.hstack([render_photo(index, yaw) for index in identity_indices]) for yaw in range(0, 16, 2)]


def match_frames(gallery, registry, frames, fps=5, **options):
    """Return the last frame's visitor numbers, from left to right."""
    recognizer = Recognizer(gallery)
    matcher = VisitorMatcher(recognizer, registry, **options)
    for index, frame in enumerate(frames):
        result = recognizer.update(frame, index / fps)
        numbers = matcher.update(result).numbers
    return [numbers.get(face.track) for face in sorted(result.faces, key=lambda face: face.box.x)]


def test_visitors_keep_numbers_across_tracks(gallery):
    registry = VisitorRegistry()
    clips = [(0,), (1,), (0,), (1, 0)]
    assert [match_frames(gallery, registry, render_clip(*clip)) for clip in clips] == [[1], [2], [1], [2, 1]]


def test_two_faces_in_one_frame_are_two_visitors(gallery):
    registry = VisitorRegistry()
    match_frames(gallery, registry, render_clip(0))
    assert sorted(match_frames(gallery, registry, render_clip(0, 0))) == [1, 2]


def test_still_face_is_no_visitor_if_motion_is_required(gallery):
    frames = [render_photo(0)] * 8
    assert match_frames(gallery, VisitorRegistry(), frames, requires_motion=True) == [None]
    assert match_frames(gallery, VisitorRegistry(), frames) == [1]


def test_new_visitor_is_withdrawn_when_track_is_named(gallery):
    registry, recognizer, corrections = VisitorRegistry(), Recognizer(gallery), {}
    matcher = VisitorMatcher(recognizer, registry)
    for index, frame in enumerate(render_clip(0) + render_clip(0)[::-1]):
        if index == 8:
            assert len(registry.get_visitors()) == 1
            gallery.enroll("Ada", [render_photo(0, yaw) for yaw in (0, -20, 20)])
        corrections |= matcher.update(recognizer.update(frame, index / 5)).corrections
    assert (corrections, registry.get_visitors()) == ({1: None}, [])


def test_least_recently_seen_visitor_is_evicted(gallery):
    registry = VisitorRegistry(max_count=2)
    numbers = [match_frames(gallery, registry, render_clip(index))[0] for index in (0, 1, 0, 2)]
    assert (numbers, [visitor.number for visitor in registry.get_visitors()]) == ([1, 2, 1, 3], [1, 3])


@pytest.mark.parametrize("is_engine_changed", [False, True])
def test_stored_visitor_is_matched_and_expires(gallery, is_engine_changed):
    registry, history = VisitorRegistry(), History(gallery.path)
    match_frames(gallery, registry, render_clip(1))
    match_frames(gallery, registry, render_clip(0))
    registry.add_visit(visit := replace(make_record(None, 5.0, 6.0), visitor=2))
    first, second = registry.get_visitors()
    if is_engine_changed:
        second = replace(second, face=replace(second.face, engine_key="other", template=first.face.template))
    VisitorStorage(history).save_visitors([replace(first, time=first.time - 8 * 86_400), second])
    [loaded] = VisitorStorage(history).load_visitors()
    (registry := VisitorRegistry()).restore_visitors([loaded])
    assert (loaded.visits, match_frames(gallery, registry, render_clip(0))) == ((visit,), [2])


def test_real_people_are_reidentified_in_another_clip(neural, shared):
    gallery, registry = Gallery(engine=neural), VisitorRegistry()
    directories = sorted(next(iter(sorted((shared / "data/people").iterdir()))).iterdir())[:3]
    numbers = []
    for clip_index in (0, 1):
        for directory in directories:
            with open_source(sorted(directory.glob("**/*.mp4"))[clip_index]) as source:
                numbers += match_frames(gallery, registry, (frame.image for frame in source), source.fps)
    assert numbers == [1, 2, 3] * 2
