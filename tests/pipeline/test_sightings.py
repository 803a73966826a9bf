import json

import pytest

from elfie import Result, Status, TrackedFace
from elfie.geometry import Box
from elfie.pipeline import sightings
from elfie.pipeline.sightings import Event, Sighting, SightingLog
from tests.history.factories import make_face


def make_result(time, **people):
    box = Box(0, 0, 9, 9)
    named = [
        TrackedFace(1, box, 0, 0, name, Status.NAMED, {name: probability}, 1 - probability)
        for name, probability in people.items()
    ]
    return Result(0, time, (*named, TrackedFace(2, box, 0, 0, None, Status.CHECKING, {"Alan": 0.6}, 0.4)))


def test_only_gap_above_absence_timeout_splits_sighting():
    log = SightingLog()
    results = [
        make_result(0, Ada=0.96),
        make_result(1),
        make_result(1.5, Ada=0.99),
        make_result(2, Ada=0.97),
        make_result(4.5),
        make_result(5, Ada=0.95),
    ]
    assert [log.update(result) for result in results] == [
        [Event("arrived", "Ada", 0, 0.96)],
        [],
        [],
        [],
        [Event("left", "Ada", 2, 0.99)],
        [Event("arrived", "Ada", 5, 0.95)],
    ]
    assert log.sightings == (Sighting("Ada", 0, 2, 0.99), Sighting("Ada", 5, 5, 0.95))


def test_finish_emits_each_departure_once():
    log = SightingLog()
    log.update(make_result(0, Ada=0.96, Grace=0.98))
    assert [(event.kind, event.name) for event in log.finish() + log.finish()] == [("left", "Ada"), ("left", "Grace")]


@pytest.mark.parametrize("jump", [-1, 3600])
def test_time_discontinuity_starts_new_sighting(jump):
    log = SightingLog()
    log.update(make_result(10, Ada=0.96))
    assert [event.kind for event in log.update(make_result(10 + jump, Ada=0.96))] == ["left", "arrived"]


def test_oldest_sightings_are_evicted(monkeypatch):
    monkeypatch.setattr(sightings, "MAX_SIGHTING_COUNT", 3)
    log = SightingLog()
    for minute in range(10):
        log.update(make_result(60 * minute, Ada=0.96))
    assert [sighting.start / 60 for sighting in log.sightings] == [6, 7, 8, 9]


@pytest.mark.parametrize(("requires_motion", "expected_times"), [(True, [2]), (False, [0])])
def test_still_face_arrives_only_if_motion_is_not_required(requires_motion, expected_times):
    log = SightingLog(requires_motion=requires_motion)
    results = [Result(0, time, (make_face("Ada", has_moved=time >= 2),)) for time in range(4)]
    assert [event.time for result in results for event in log.update(result)] == expected_times


def test_visitor_event_has_number_and_no_name():
    faces = (make_face(None, track=4), make_face(None, track=5))
    [event] = SightingLog().update(Result(0, 1.5, faces), {4: 7})
    expected = {"event": "arrived", "name": None, "visitor": 7, "time": 1.5, "probability": 0.98, "source": "a.mp4"}
    assert json.loads(event.to_json("a.mp4", has_visitor_field=True)) == expected
