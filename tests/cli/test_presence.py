import itertools
import json
import shutil
import time
from datetime import datetime

import pytest

from elfie import Gallery
from elfie.demo.source import UNKNOWN_INDEX, render_photo
from elfie.media import reconnect
from elfie_app.cli import identify_runner
from tests.media.fakes import make_mjpeg_handler, serve_http, write_video
from tests.mqtt.broker import get_payloads, wait_until


@pytest.fixture(scope="module")
def gallery_path(photo_directory, builtin, tmp_path_factory):
    gallery = Gallery(tmp_path_factory.mktemp("gallery") / "people.elfie", engine=builtin)
    gallery.enroll("Ada", photo_directory / "Ada")
    return gallery.path


@pytest.fixture
def identify(elfie, gallery_path, tmp_path):
    shutil.copy(gallery_path, tmp_path / "people.elfie")
    return lambda *arguments: elfie("identify", *arguments, "--engine", "builtin")


def parse_lines(lines):
    return [json.loads(line) for line in lines]


def test_sightings_are_stored_only_with_record_and_only_once(identify, elfie, clip_path, tmp_path):
    assert identify(clip_path, "--events").status == 0
    assert not list(tmp_path.glob("*history*"))
    for _ in range(2):
        status, stdout, _ = identify(clip_path, "--record")
    [row] = parse_lines(elfie("history", "--format", "json").stdout)
    assert (status, len(stdout), row["name"], row["end"], row["source"]) == (0, 20, "Ada", 1.9, "clip.avi")


def test_unwritable_history_fails_before_first_frame(identify, clip_path, tmp_path):
    (tmp_path / "people.elfie-history").mkdir()
    status, stdout, [message] = identify(clip_path, "--record")
    assert (status, stdout, "people.elfie-history" in message) == (1, [], True)


def test_visitor_keeps_number_across_sources(identify, clip_path, tmp_path):
    path = write_video(tmp_path / "unknown.avi", [render_photo(UNKNOWN_INDEX, yaw) for yaw in range(-10, 10)], fps=4)
    events = parse_lines(identify(path, clip_path, path, "--events", "--visitors").stdout)
    arrivals = [(event["name"], event["visitor"]) for event in events if event["event"] == "arrived"]
    assert arrivals == [(None, 1), ("Ada", None), (None, 1)]
    assert identify(path, "--events").stdout == []


def test_reconnect_reports_departure_and_continues(identify, clip_frames, monkeypatch):
    lines, handler = [], make_mjpeg_handler(clip_frames * 2, interval=0.04)
    request_indices = itertools.count()

    def handle_request(request, stop_event):
        request.send_error(503) if next(request_indices) == 0 else handler(request, stop_event)

    def interrupt_at_second_arrival(line):
        lines.append(line)
        if len(lines) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(reconnect, "RETRY_SECONDS", 0.01)
    monkeypatch.setattr(identify_runner, "print_result", interrupt_at_second_arrival)
    start_time = time.time()
    with serve_http(handle_request) as host:
        status, _, stderr = identify(f"http://{host}/", "--events", "--reconnect")
    events = parse_lines(lines)
    assert (status, [event["event"] for event in events]) == (130, ["arrived", "left"] * 2)
    assert list(events[0]) == ["event", "name", "time", "probability", "source", "timestamp", "track"]
    timestamps = [start_time, *(datetime.fromisoformat(event["timestamp"]).timestamp() for event in events)]
    assert [*timestamps, time.time()] == pytest.approx(sorted([*timestamps, time.time()]), abs=0.01)
    assert [line.rpartition(" ")[2] for line in stderr if line] == ["retrying", "connected"] * 2


def test_events_reach_broker(identify, clip_path, broker):
    broker.start()
    with broker.subscribe() as messages:
        assert identify(clip_path, "--events", "--mqtt", f"{broker.url}/door").status == 0
        wait_until(lambda: ("door/status", "offline") in messages)
    assert [event["event"] for event in parse_lines(get_payloads(messages, "door/event"))] == ["arrived", "left"]
    assert get_payloads(messages, "door/person/Ada")[-2:] == ["ON", "OFF"]


def test_recognition_completes_while_broker_is_down(identify, clip_path, broker):
    status, stdout, [warning] = identify(clip_path, "--events", "--mqtt", broker.url.replace("//", "//ada:hunter2@"))
    assert (status, len(stdout), "cannot connect" in warning, "hunter2" in warning) == (1, 2, True, False)


@pytest.mark.parametrize("arguments", [["--visitors"], ["--mqtt", "localhost"]])
def test_invalid_option_is_usage_error(identify, clip_path, arguments):
    assert identify(clip_path, *arguments).status == 2
