import csv
import json
from dataclasses import replace

import numpy as np
import pytest

from elfie.formatting import TRACK_LIMIT_MESSAGE
from elfie.media.sources import open_source
from elfie.pipeline.recognizer import Recognizer
from tests.media.fakes import write_video

BUILTIN_ENGINE_OPTION = ("--engine", "builtin")


@pytest.fixture
def enrolled_elfie(elfie, photo_directory):
    assert elfie("enroll", "--from", photo_directory, *BUILTIN_ENGINE_OPTION).status == 0
    return lambda *arguments: elfie(*arguments, *BUILTIN_ENGINE_OPTION)


def test_scan_prints_each_format_and_stores_nothing(enrolled_elfie, clip_path, tmp_path):
    [sighting] = map(json.loads, enrolled_elfie("scan", clip_path, "--format", "json").stdout)
    assert list(sighting) == ["name", "visitor", "start", "end", "probability", "source"]
    assert (sighting["name"], sighting["visitor"], sighting["source"]) == ("Ada", None, "clip.avi")
    assert sighting["start"] < 0.5 < 1.5 < sighting["end"]
    rows = list(csv.DictReader(enrolled_elfie("scan", clip_path, clip_path, "--format", "csv").stdout))
    assert [(row["name"], float(row["end"])) for row in rows] == [("Ada", sighting["end"])] * 2
    header, row = enrolled_elfie("scan", clip_path).stdout
    assert (header.split()[:3], row.split()[:3]) == (["who", "start", "end"], ["Ada", "0:00", "0:01"])
    assert not list(tmp_path.glob("*history*"))


def test_scan_numbers_an_unenrolled_person(elfie, clip_path):
    result = elfie("scan", clip_path, *BUILTIN_ENGINE_OPTION)
    assert result.stdout[1].startswith("Visitor 1  0:00")
    assert "nobody is enrolled" in result.stderr[0]


def test_unreadable_video_fails_and_the_others_are_scanned(enrolled_elfie, clip_path):
    result = enrolled_elfie("scan", "missing.mp4", clip_path, "0", "--format", "json")
    assert (result.status, len(result.stdout)) == (1, 1)
    assert result.stderr == ["elfie: missing.mp4: no such file or folder", "elfie: 0: no such file or folder"]


@pytest.mark.parametrize("command", ["scan", "identify"])
def test_track_limit_is_reported_once(enrolled_elfie, clip_path, monkeypatch, command):
    update = Recognizer.update
    monkeypatch.setattr(
        Recognizer, "update", lambda *arguments: replace(update(*arguments), is_track_limit_reached=True)
    )
    assert enrolled_elfie(command, clip_path).stderr == [f"elfie: warning: {TRACK_LIMIT_MESSAGE}"]


@pytest.mark.parametrize(("mode", "is_face_visible"), [("unknown", True), ("all", False)])
def test_blur_hides_a_named_face_only_in_all_mode(enrolled_elfie, tmp_path, clip_frames, mode, is_face_visible):
    # In the other frames the built-in detector has a false alarm, which hides the face too.
    clip_frames = clip_frames[9:13] + clip_frames[12:8:-1]
    clip_path = write_video(tmp_path / "frontal.avi", clip_frames)
    result = enrolled_elfie("identify", clip_path, "--annotate", "out.mp4", "--blur", mode)
    assert (result.status, ["elfie models" in line for line in result.stderr]) == (0, [True])
    with open_source("out.mp4") as source:
        images = [frame.image for frame in source]
    assert len(images) == len(clip_frames)
    for image, original in list(zip(images, clip_frames, strict=True))[5 * is_face_visible :]:
        contrast_ratio = np.ptp(image[160:240, 165:235, 1]) / np.ptp(original[160:240, 165:235, 1])
        assert contrast_ratio > 0.8 if is_face_visible else contrast_ratio < 0.3


def test_blur_requires_annotate(elfie, clip_path):
    result = elfie("identify", clip_path, "--blur", "all")
    assert (result.status, result.stdout) == (2, [])
    assert "--blur needs --annotate" in result.stderr[0]
