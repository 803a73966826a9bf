import queue

import numpy as np
import pytest

from elfie.errors import ElfieError
from elfie.media.base import BlackFrames, Frame, FrameSource
from elfie_app.window.session import capture_thread
from elfie_app.window.session.capture_thread import CaptureThread, SourcePhase
from elfie_app.window.session.source_spec import NoCameraError, ReopenableSpec, SourceKind
from elfie_app.window.session.workers import list_running_threads


class FakeSource(FrameSource):
    """A source that blocks in `read` until the test calls `allow_reads`, or raises the errors that the test queues."""

    label, fps, mirrored = "Fake", 1e6, False

    def __init__(self, *, live):
        self.live, self.frame_count = live, None if live else 3
        self.open_count = self.close_count = self.next_index = 0
        self.open_errors, self.read_outcomes = [], queue.SimpleQueue()

    def allow_reads(self, count=1):
        for _ in range(count):
            self.read_outcomes.put(None)

    def __enter__(self):
        self.open_count += 1
        if self.open_errors:
            raise self.open_errors.pop(0)
        return self

    def __exit__(self, *_):
        self.close_count += 1

    def seek(self, index):
        self.next_index = index

    def read(self):
        if error := self.read_outcomes.get(timeout=30):
            raise error
        index = self.next_index
        if index == self.frame_count:
            return None
        self.next_index += 1
        return Frame(image=np.zeros((1, 1, 3), np.uint8), time=index / self.fps, index=index)


class CaptureHarness:
    def __init__(self, kind, open_errors):
        self.source = FakeSource(live=kind is SourceKind.CAMERA)
        self.source.open_errors = list(open_errors)
        self._frames, self._states = queue.SimpleQueue(), queue.SimpleQueue()
        spec = ReopenableSpec(kind, "Fake", lambda: self.source)
        self.thread = CaptureThread(spec, self._frames.put, self._states.put)

    def read_frame(self):
        self.source.allow_reads()
        return self._frames.get(timeout=30)

    def get_phases(self, count):
        return [self._states.get(timeout=30).phase for _ in range(count)]

    def stop_thread(self):
        """Stop the thread, wait for it and return the number of frames that the test has not read."""
        self.thread.stop()
        self.source.allow_reads()
        for thread in list_running_threads():
            thread.join(30)
        return self._frames.qsize()


@pytest.fixture
def start_capture(monkeypatch):
    monkeypatch.setattr(capture_thread, "RETRY_SECONDS", 0.001)
    harnesses = []

    def start_harness(kind, *open_errors):
        harnesses.append(CaptureHarness(kind, open_errors))
        return harnesses[-1]

    yield start_harness
    for harness in harnesses:
        harness.stop_thread()


def test_file_plays_to_end_and_restarts_in_new_segment(start_capture):
    capture = start_capture(SourceKind.FILE)
    frames = [capture.read_frame() for _ in range(3)]
    assert [(frame.frame.index, frame.segment_id) for frame in frames] == [
        (index, frames[0].segment_id) for index in range(3)
    ]
    capture.source.allow_reads()
    assert capture.get_phases(2) == [SourcePhase.PLAYING, SourcePhase.ENDED]
    capture.thread.set_paused(False)
    replayed = capture.read_frame()
    assert (replayed.frame.index, capture.get_phases(1)) == (0, [SourcePhase.PLAYING])
    assert replayed.segment_id != frames[0].segment_id


def test_steps_pause_and_only_a_seek_starts_new_segment(start_capture):
    capture = start_capture(SourceKind.FILE)
    for _ in range(3):
        last = capture.read_frame()
    capture.source.allow_reads()
    capture.get_phases(2)
    capture.thread.step_frames(-1)
    capture.source.allow_reads()
    previous = capture.read_frame()
    assert [frame.index for frame in previous.preroll] == [0]
    capture.thread.step_frames(1)
    following = capture.read_frame()
    assert (previous.frame.index, following.frame.index) == (1, 2)
    assert last.segment_id != previous.segment_id == following.segment_id
    assert capture.get_phases(1) == [SourcePhase.PAUSED]


@pytest.mark.parametrize(("requested_index", "expected_index"), [(-5, 0), (1, 1), (99, 2)])
def test_seek_is_clamped_to_file(start_capture, requested_index, expected_index):
    capture = start_capture(SourceKind.FILE)
    for _ in range(3):
        capture.read_frame()
    capture.source.allow_reads()
    capture.get_phases(2)
    capture.thread.seek(requested_index, is_scrubbing=True)
    assert capture.read_frame().frame.index == expected_index


def test_demo_loops_without_ending(start_capture):
    capture = start_capture(SourceKind.DEMO)
    for _ in range(3):
        capture.read_frame()
    capture.source.allow_reads()
    assert capture.read_frame().frame.index == 0


def test_file_that_fails_to_open_is_not_retried(start_capture):
    capture = start_capture(SourceKind.FILE, ElfieError("not a video"))
    assert capture.get_phases(1) == [SourcePhase.FAILED]
    for thread in list_running_threads():
        thread.join(30)
    assert capture.source.open_count == 1


def test_camera_is_retried_and_repeated_error_is_reported_once(start_capture):
    capture = start_capture(SourceKind.CAMERA, NoCameraError("none"), ElfieError("busy"), ElfieError("busy"))
    capture.read_frame()
    assert capture.get_phases(3) == [SourcePhase.NO_CAMERA, SourcePhase.RECONNECTING, SourcePhase.PLAYING]
    assert capture.source.open_count == 4


@pytest.mark.parametrize(
    ("error", "expected_phase", "expected_open_count"),
    [(BlackFrames("black"), SourcePhase.BLACK_FRAMES, 1), (ElfieError("disconnected"), SourcePhase.RECONNECTING, 2)],
)
def test_camera_recovers_from_read_error_in_new_segment(start_capture, error, expected_phase, expected_open_count):
    capture = start_capture(SourceKind.CAMERA)
    segment_id = capture.read_frame().segment_id
    capture.source.read_outcomes.put(error)
    assert capture.read_frame().segment_id != segment_id
    assert capture.get_phases(3) == [SourcePhase.PLAYING, expected_phase, SourcePhase.PLAYING]
    assert capture.source.open_count == expected_open_count


def test_stop_closes_source_and_discards_frame_being_read(start_capture):
    capture = start_capture(SourceKind.CAMERA)
    capture.read_frame()
    assert capture.stop_thread() == 0
    assert capture.source.close_count == 1
