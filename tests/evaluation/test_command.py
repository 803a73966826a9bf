"""`elfie evaluate`, end to end."""

import json
import os
import shutil
import signal
import tempfile
from functools import partial
from html.parser import HTMLParser
from pathlib import Path

import cv2
import numpy as np
import pytest

from elfie.demo.source import render_photo
from elfie.evaluation.predictions import RecognizerMethod
from tests.media.fakes import write_video
from tests.subprocess_utils import posix_only


class ParsedHtml(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def evaluate(elfie, dataset_directory, tmp_path, monkeypatch):
    """A function that evaluates a copy of the dataset and asserts that no gallery file remains."""
    shutil.copytree(dataset_directory, tmp_path, dirs_exist_ok=True)
    (temporary_directory := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary_directory))

    def run_command(*options, photos="photos", clips="clips"):
        result = elfie("evaluate", photos, clips, "--output", "out", "--engine", "builtin", *options)
        assert not list(temporary_directory.iterdir())
        assert not Path(os.environ["ELFIE_GALLERY"]).exists()
        return result

    return run_command


def read_report():
    return json.loads(Path("out/report.json").read_text())


def test_report_ranks_enrolled_people_first_and_has_no_external_resources(evaluate):
    status, stdout, stderr = evaluate("--strictness", "relaxed", "--seed", 3)
    assert (status, stderr, stdout[-1]) == (0, [], f"report: {Path('out/report.html')}")
    report = read_report()
    assert [report[key] for key in ("engine", "strictness", "seed", "people", "photos")] == [
        "builtin",
        "relaxed",
        3,
        3,
        9,
    ]
    assert [report["figures"][key] for key in ("rank1", "wrong", "frames")] == [1, 0, 30]
    assert report["figures"]["named"] > 0.8
    assert (report["strangers"], report["experiments"]) == (["visitor"], [])
    page = ParsedHtml("out/report.html")
    assert page.tags.count("svg") == 5 + len(report["clips"])
    assert not {"script", "img", "image", "link"} & set(page.tags)
    assert not {"src", "href"} & page.attributes


def test_report_is_deterministic_for_a_seed(evaluate):
    def get_clip_reports(seed):
        evaluate("--seed", seed)
        return read_report()["clips"]

    assert get_clip_reports(1) == get_clip_reports(1) != get_clip_reports(2)


def test_mislabeled_clip_is_misidentified_and_names_are_escaped(evaluate):
    markup_name = "<img src=x> & Zoë"
    Path("photos/Maple").rename(Path("photos", markup_name))
    Path("clips/Cedar").rename("clips/CEDAR")
    assert evaluate().status == 0
    report = read_report()
    assert {clip["clip"]: (clip["person"], clip["wrong_names"]) for clip in report["clips"]} == {
        "CEDAR/turn.avi": ("Cedar", []),
        "Maple/turn.avi": (None, [markup_name]),
        "visitor/turn.avi": (None, []),
    }
    assert report["suggestion"]["strictness"] == "strict"
    page = ParsedHtml("out/report.html")
    assert f"taken for {markup_name}" in page.text
    assert "img" not in page.tags


def test_invalid_inputs_are_reported_and_valid_inputs_are_evaluated(evaluate):
    Path("photos/Maple/bad.jpg").write_text("not a photo")
    Path("clips/Maple/bad.mp4").write_text("not a video")
    Path("clips/Maple/notes.txt").write_text("by the door")
    for name in ("valid", "damaged"):
        Path("clips/Willow", name).mkdir(parents=True)
        cv2.imwrite(f"clips/Willow/{name}/1.png", render_photo(2))
    Path("clips/Willow/damaged/2.png").write_text("not a frame")
    write_video(Path("clips/Willow/empty room.avi"), [np.full((120, 160, 3), 90, np.uint8)] * 3)
    status, _, stderr = evaluate()
    report = read_report()
    assert status == 1
    assert [Path(line.split(":")[0]).name for line in report["failures"]] == ["bad.jpg", "bad.mp4", "2.png"]
    assert len(stderr) == 4
    assert "notes.txt: passed over" in report["notes"][0]
    ranks = {clip["clip"]: clip["rank"] for clip in report["clips"] if clip["person"] == "Willow"}
    assert ranks == {"Willow/valid": 1, "Willow/empty room.avi": None}
    assert all(line in ParsedHtml("out/report.html").text for line in report["failures"])


def test_report_omits_ranks_without_enrolled_clips(evaluate):
    shutil.rmtree("clips/Maple")
    shutil.rmtree("clips/Cedar")
    assert evaluate().stdout[1] == "rank-1 –, rank-2 –"
    assert "Cumulative" not in ParsedHtml("out/report.html").text


@pytest.mark.parametrize(
    ("photos", "clips", "expected_text"),
    [
        ("missing", "clips", "missing: No such file"),
        ("photos", "clips/Maple", "a folder of clips for each person"),
        ("clips", "photos", "nobody could be enrolled"),
        ("photos", "photos", "no clip that can be read"),
    ],
)
def test_invalid_directory_fails_with_a_specific_error(evaluate, photos, clips, expected_text):
    status, stdout, stderr = evaluate(photos=photos, clips=clips)
    assert (status, stdout) == (1, [])
    assert expected_text in stderr[-1]
    assert not Path("out/report.html").exists()


@posix_only
@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGHUP"])
def test_signal_deletes_the_temporary_gallery(evaluate, monkeypatch, request, signal_name):
    number = signal.Signals[signal_name]
    # The test run itself may ignore SIGHUP, as under nohup.
    request.addfinalizer(partial(signal.signal, number, signal.signal(number, lambda *_: None)))

    def raise_interrupt(*_):
        assert list(Path("temporary").rglob("*.elfie"))
        signal.raise_signal(number)

    monkeypatch.setattr(RecognizerMethod, "predict_frame", raise_interrupt)
    assert evaluate().status == 130


def test_papers_option_skips_only_the_neural_experiment_without_networks(evaluate):
    status, _, stderr = evaluate("--papers")
    assert status == 0
    assert len(stderr) == 1
    assert "the experiment on neural is left out" in stderr[0]
    tables = {table["experiment"]: table["rows"] for table in read_report()["experiments"]}
    assert {name: len(rows) for name, rows in tables.items()} == {"elf": 6, "local": 12, "builtin": 3}
    text = ParsedHtml("out/report.html").text
    for name, rows in tables.items():
        for row in rows:
            assert row["figures"]["frame_rank1"] >= 0.8, row["method"]
            assert row["figures"]["stranger_clips"] == (name == "builtin")
            assert row["method"] in text
