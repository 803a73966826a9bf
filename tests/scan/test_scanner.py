import os
import threading
from dataclasses import replace

import cv2
import pytest

from elfie import Gallery
from elfie.errors import Cancelled
from elfie.media.sources import open_source
from elfie.scan.chunks import plan_chunks
from elfie.scan.config import ScanConfig
from elfie.scan.scanner import Scanner
from tests.media.fakes import write_video
from tests.synthetic_frames import make_background, render_cached_photo, render_frame

FPS = 10
SHORT_CHUNKS = ScanConfig(min_chunk_seconds=2)


def render_appearance(identity_index, seconds):
    if identity_index is None:
        return [make_background()] * round(seconds * FPS)
    return [render_frame((identity_index, 300 + index, 240)) for index in range(round(seconds * FPS))]


@pytest.fixture(scope="module")
def gallery(builtin, tmp_path_factory):
    with Gallery(tmp_path_factory.mktemp("scan") / "people.elfie", engine=builtin) as gallery:
        for identity_index, name in enumerate(("Ada", "Ben")):
            gallery.enroll(name, [render_cached_photo(identity_index, yaw) for yaw in (0, -20, 20)])
        yield gallery


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """Ada from 0 to 3 s, Ben from 4 to 5.2 s, and Ada again from 6 to 8 s."""
    script = [(0, 3), (None, 1), (1, 1.2), (None, 0.8), (0, 2)]
    frames = [frame for step in script for frame in render_appearance(*step)]
    return write_video(tmp_path_factory.mktemp("scan") / "door.avi", frames, FPS)


def list_intervals(report):
    return [(item.name or item.visitor, item.start, item.end) for item in report.sightings]


@pytest.mark.parametrize("config", [ScanConfig(), SHORT_CHUNKS], ids=["one chunk", "several chunks"])
def test_each_appearance_is_one_sighting(gallery, video, config):
    report = Scanner(gallery, gallery.engine, config=config).scan_recording(video)
    expected = [("Ada", 0, 3), ("Ben", 4, 5.2), ("Ada", 6, 8)]
    assert list_intervals(report) == [
        (name, pytest.approx(start, abs=0.45), pytest.approx(end, abs=0.25)) for name, start, end in expected
    ]
    assert {item.source.label for item in report.sightings} == {"door.avi"}
    assert report.error_messages == ()


def test_chunks_overlap_and_cover_the_recording(video):
    with open_source(video) as source:
        chunks = plan_chunks(source, SHORT_CHUNKS)
    assert len(chunks) >= 3
    assert (chunks[0].start, chunks[-1].end) == (0, float("inf"))
    assert [chunk.end for chunk in chunks[:-1]] == pytest.approx([chunk.start + 0.6 for chunk in chunks[1:]])


def test_result_does_not_depend_on_the_core_count(gallery, video, monkeypatch):
    results = []
    for core_count in (1, 4):
        monkeypatch.setattr(os, "process_cpu_count", lambda core_count=core_count: core_count)
        report = Scanner(gallery, gallery.engine, config=SHORT_CHUNKS).scan_recording(video)
        results.append([replace(item, time=0) for item in report.sightings])
    assert results[0] == results[1] != []


def test_visitor_keeps_one_number_across_chunks_and_recordings(builtin, video, tmp_path):
    scanner = Scanner(Gallery(tmp_path / "empty.elfie", engine=builtin), builtin, config=SHORT_CHUNKS)
    for _ in range(2):
        report = scanner.scan_recording(video)
        assert [(item.name, item.visitor) for item in report.sightings] == [(None, 1), (None, 2), (None, 1)]
    assert report.sightings[0].start == 0
    assert all(jpeg.startswith(b"\xff\xd8") for jpeg in report.visitor_thumbnails.values())


def test_cancellation_keeps_a_partial_report_and_ends_the_threads(gallery, video):
    scanner, thread_count, calls = Scanner(gallery, gallery.engine, config=SHORT_CHUNKS), threading.active_count(), []

    def cancel_late(completed_count, total_count):
        calls.append((completed_count, total_count))
        if completed_count > 0.9 * total_count:
            raise Cancelled

    with pytest.raises(Cancelled):
        scanner.scan_recording(video, cancel_late)
    assert scanner.report.sightings[0].name == "Ada"
    assert calls == sorted(calls)
    assert threading.active_count() == thread_count


def test_truncated_video_gives_its_sightings_and_one_error(gallery, video, tmp_path):
    path = tmp_path / "cut.avi"
    path.write_bytes(video.read_bytes()[: video.stat().st_size * 7 // 10])
    report = Scanner(gallery, gallery.engine, config=SHORT_CHUNKS).scan_recording(path)
    assert [item.name for item in report.sightings] == ["Ada", "Ben"]
    assert sum("cut short" in message for message in report.error_messages) == 1


def test_damaged_image_in_a_directory_is_reported_and_skipped(gallery, tmp_path):
    for index, frame in enumerate(render_appearance(0, 2)):
        cv2.imwrite(str(tmp_path / f"{index:02}.jpg"), frame)
    (tmp_path / "00.jpg").write_bytes(b"not a picture")
    report = Scanner(gallery, gallery.engine).scan_recording(tmp_path)
    assert [item.name for item in report.sightings] == ["Ada"]
    assert ["00.jpg" in message for message in report.error_messages] == [True]
