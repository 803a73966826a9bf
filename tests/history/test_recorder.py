import queue
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

from elfie import ElfieError
from elfie.history import monitor, recorder
from elfie.history.monitor import PresenceMonitor
from elfie.history.recorder import HistoryRecorder
from tests.history.factories import CAMERA, list_rows, make_face, make_record, make_result


@pytest.fixture
def manual_recorder(history, monkeypatch):
    """A recorder that commits only on request."""
    monkeypatch.setattr(HistoryRecorder, "_run", lambda _: None)
    return HistoryRecorder(history, print)


def record_frames(manual_recorder, presence_monitor, results):
    for result in results:
        presence_monitor.update(result)
        for record in presence_monitor.get_frame_records().values():
            manual_recorder.add_sighting(record)
        manual_recorder.commit()


def get_durations(history):
    return [(name, round(end - start, 3)) for name, start, end in list_rows(history)]


def test_rejection_withdraws_only_intervals_of_that_track(history, manual_recorder):
    presence_monitor = PresenceMonitor(CAMERA)
    frames = [(0, 1), (1.5, 1), (3, 2), (4, 2), (9, 2), (10, 2)]
    record_frames(manual_recorder, presence_monitor, [make_result(t, make_face("Ada", track)) for t, track in frames])
    assert get_durations(history) == [("Ada", 4), ("Ada", 1)]
    events, records = presence_monitor.withdraw(2, "Ada")
    for record in records:
        manual_recorder.withdraw_sighting(record)
    record_frames(manual_recorder, presence_monitor, [make_result(10.1, make_face("Ada", 2))])
    assert ([event.kind for event in events], get_durations(history)) == (["left"], [("Ada", 3)])


def test_suspend_ends_sighting_and_shifts_later_timestamps(monkeypatch):
    clock = SimpleNamespace(time=lambda: 1000.0, monotonic=lambda: 5.0)
    monkeypatch.setattr(monitor, "time", clock)
    presence_monitor = PresenceMonitor(CAMERA, time_origin=5.0)
    events = presence_monitor.update(make_result(0, make_face("Ada")))
    clock.time = lambda: 4600.0
    events += presence_monitor.update(make_result(1, make_face("Ada")))
    assert [(event.kind, event.timestamp) for event in events] == [("arrived", 1000), ("left", 1000), ("arrived", 4601)]


def test_crops_reach_disk_only_when_enabled(history, manual_recorder):
    for start in (0, 10):
        manual_recorder.add_sighting(make_record("Ada", start, start), b"crop")
        manual_recorder.commit()
        manual_recorder.should_store_crops = True
    assert history.read_crops([1, 2]) == {2: b"crop"}


def test_failed_commit_is_retried(history, manual_recorder):
    history.path.mkdir()
    manual_recorder.add_sighting(make_record("Ada", 0, 1))
    with pytest.raises(ElfieError):
        manual_recorder.commit()
    history.path.rmdir()
    manual_recorder.add_sighting(make_record("Ada", 2, 3))
    manual_recorder.commit()
    assert list_rows(history) == [("Ada", 0, 3)]


def test_locked_history_does_not_block_caller(history, now, monkeypatch):
    monkeypatch.setattr(recorder, "COMMIT_INTERVAL_SECONDS", 0.01)
    errors, is_writing, open_writer = queue.SimpleQueue(), threading.Event(), history.open_writer
    monkeypatch.setattr(history, "open_writer", lambda: (is_writing.set(), open_writer())[1])
    with HistoryRecorder(history, errors.put) as active, history.open_write_transaction():
        active.add_sighting(make_record("Ada", now, now))
        assert is_writing.wait(30)
        active.add_sighting(make_record("Ada", now + 1, now + 1))
    assert (list_rows(history), errors.empty()) == ([("Ada", now, now + 1)], True)


def test_sighting_in_progress_survives_crash(history, now):
    program = f"""
import os, pathlib, threading
from elfie.history.recorder import HistoryRecorder
from elfie.history.records import SightingRecord, SightingSource
from elfie.history.store import History
recorder = HistoryRecorder(History(pathlib.Path({str(history.gallery_path)!r})), print, lambda _: os._exit(9))
recorder.add_sighting(SightingRecord("Ada", SightingSource.from_label("Door"), {now}, {now + 5}, 0.99, {now}))
threading.Event().wait()
"""
    assert subprocess.run([sys.executable, "-c", program], timeout=60, check=False).returncode == 9
    assert list_rows(history) == [("Ada", now, now + 5)]
