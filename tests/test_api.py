"""The released names, as literals. A failure here means that users' programs or stored data would break.

The keys of model.npz are in test_serialization.py, and those of report.json in evaluation/test_report_schema.py.
"""

import inspect
import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest

from elfie import ElfieError, Gallery, Recognizer, Result, Status, Strictness, TrackedFace
from elfie.demo.source import render_photo
from elfie.errors import Cancelled
from elfie.media.newest import NewestFrame
from elfie.media.photos import read_photo
from elfie.media.sources import BlackFrames, SourceError, open_source
from elfie.pipeline.annotate import annotate
from elfie.pipeline.sightings import SightingLog
from tests.media.fakes import serve_http, write_video

FPS = 10
FRAME_COUNT = 8


@pytest.fixture(scope="module")
def frames():
    return [render_photo(0, yaw) for yaw in range(FRAME_COUNT)]


@pytest.fixture(scope="module")
def video_path(tmp_path_factory, frames):
    return write_video(tmp_path_factory.mktemp("video") / "door.avi", frames, FPS)


@pytest.fixture(scope="module")
def photo_paths(tmp_path_factory):
    directory = tmp_path_factory.mktemp("people") / "Ada"
    directory.mkdir()
    for yaw in (0, -20, 20):
        cv2.imwrite(str(directory / f"{yaw}.png"), render_photo(0, yaw))
    return sorted(directory.iterdir())


@pytest.fixture(scope="module")
def gallery(tmp_path_factory, photo_paths):
    """Ada, from three photos. Tests must not modify it."""
    with Gallery(tmp_path_factory.mktemp("gallery") / "people.elfie", engine="builtin") as gallery:
        gallery.enroll("Ada", photo_paths)
        yield gallery


@pytest.fixture
def run_command(capfd):
    """A function that calls the `elfie` entry point and returns the exit status and the lines of stdout."""
    main = distribution("elfie").entry_points["elfie"].load()

    def run_command(*arguments):
        exit_status = main([str(argument) for argument in arguments])
        return exit_status, capfd.readouterr().out.splitlines()

    return run_command


def get_photo_counts(gallery):
    return {person.name: person.photo_count for person in gallery.people()}


@pytest.mark.parametrize("public_class", [Gallery, Recognizer])
def test_every_signature_can_be_inspected(public_class):
    methods = inspect.getmembers(public_class, inspect.isfunction)
    signatures = {name: inspect.signature(method) for name, method in methods}
    assert "engine" in signatures["__init__"].parameters


def test_exception_hierarchy():
    assert issubclass(BlackFrames, SourceError)
    assert issubclass(SourceError, ElfieError)
    assert issubclass(Cancelled, Exception)


def test_enum_members():
    assert [Status.NAMED, Status.CHECKING, Status.UNKNOWN] == ["named", "checking", "unknown"]
    assert [Strictness.RELAXED, Strictness.BALANCED, Strictness.STRICT] == ["relaxed", "balanced", "strict"]


def test_gallery_enroll_result(tmp_path, photo_paths):
    progress_calls = []
    with Gallery(path=tmp_path / "people.elfie", engine="builtin", models=tmp_path) as gallery:
        gallery.enroll("Ada", photo_paths[:1])
        result = gallery.enroll(
            name="Ada",
            photos=[photo_paths[0], read_photo(photo_paths[1]), tmp_path / "missing.png"],
            progress=lambda done, total: progress_calls.append((done, total)),
        )
        assert gallery.engine.notice is None
    assert (len(result.added), result.already_there) == (1, (str(photo_paths[0]),))
    [reason] = result.skipped
    assert "missing.png" in reason
    assert progress_calls[-1] == (3, 3)


def test_gallery_editing_methods(tmp_path, gallery):
    portraits = [photo.portrait for photo in gallery.photos(name="Ada")]
    with Gallery(tmp_path / "people.elfie") as edited:
        assert edited.add(name="Ada", portraits=portraits[:2]) == 2
        edited.add("Bea", portraits[2:])
        person_id, revision = edited.people()[0].id, edited.revision
        edited.rename(old="Ada", new="Cy")
        assert edited.revision != revision
        edited.merge(source="Bea", into="Cy")
        assert [(person.id, person.name, person.photo_count) for person in edited.people()] == [(person_id, "Cy", 3)]
        edited.remove_photo(photo_id=edited.photos("Cy")[0].id)
        edited.export_to(path=tmp_path / "export.elfie")
        edited.remove(name="Cy")
        assert get_photo_counts(edited) == {}
        edited.import_from(path=tmp_path / "export.elfie")
        assert get_photo_counts(edited) == {"Cy": 2}


def test_gallery_schema(gallery):
    with closing(sqlite3.connect(gallery.path)) as connection:
        columns = {
            table: [row[1] for row in connection.execute(f"PRAGMA table_info({table})")]
            for table in ("people", "photos", "templates", "state")
        }
        [(application_id, version)] = connection.execute("SELECT * FROM pragma_application_id, pragma_user_version")
        geometry_sizes = connection.execute("SELECT DISTINCT length(geometry) FROM photos").fetchall()
    assert (application_id.to_bytes(4), version, geometry_sizes) == (b"ELFi", 1, [(20 * 8,)])
    assert columns == {
        "people": ["id", "name", "key", "edition"],
        "photos": ["id", "person", "digest", "origin", "geometry", "crop"],
        "templates": ["person", "engine", "key", "vector"],
        "state": ["revision"],
    }


def test_recognizer_results_and_events(gallery, frames):
    recognizer = Recognizer(gallery=gallery, engine="builtin", strictness=Strictness.RELAXED, seed=1)
    assert recognizer.strictness is Strictness.RELAXED
    recognizer.strictness = Strictness.BALANCED
    results = [recognizer.update(frame=frame, time=index / FPS) for index, frame in enumerate(frames)]
    result = results[-1]
    [face] = result.faces
    assert (type(result), result.frame, result.time) == (Result, FRAME_COUNT - 1, (FRAME_COUNT - 1) / FPS)
    assert (type(face), face.name, face.status, len(face.box)) == (TrackedFace, "Ada", Status.NAMED, 4)
    assert face.posterior["Ada"] + face.unknown == pytest.approx(1)
    assert max(abs(face.yaw), abs(face.pitch)) < 30
    assert json.loads(result.to_json())["faces"][0]["track"] == face.track
    assert not np.array_equal(annotate(frame=frames[-1], result=result), frames[-1])
    assert [(event.name, event.kind) for event in SightingLog().update(result)] == [("Ada", "arrived")]

    assert recognizer.best_portraits(track=face.track)
    recognizer.reject(track=face.track, name="Ada")
    assert recognizer.update(frames[-1], FRAME_COUNT / FPS).faces[0].name is None
    recognizer.reset()
    assert recognizer.update(frames[0], 0).frame == 0


def test_source_methods(video_path, frames):
    with open_source(video_path) as source:
        frame = source.read()
        assert (frame.index, frame.time, frame.image.shape) == (0, 0, frames[0].shape)
        source.seek(index=FRAME_COUNT - 2)
        assert [frame.index for frame in source] == [FRAME_COUNT - 2, FRAME_COUNT - 1]
    with NewestFrame(open_source(video_path)) as source:
        assert [frame.index for frame in source][-1] == FRAME_COUNT - 1
    with pytest.raises(SourceError):
        open_source(video_path.with_name("missing.avi"))


@pytest.mark.parametrize(
    ("command", "expected_words"),
    [
        ("", "--source demo enroll identify people cameras models train evaluate"),
        ("demo", "demo"),
        ("cameras", "cameras"),
        ("enroll", "--from --gallery --models --engine auto neural builtin elf local"),
        ("identify", "--output --events --annotate --strictness --seed --gallery --models --engine"),
        ("people", "list rename merge remove export import"),
        ("people export", "--force --gallery"),
        ("models", "--check --models"),
        ("train", "--output --seed --models"),
        ("evaluate", "--output --papers --strictness --seed --engine --models"),
    ],
)
def test_commands_and_options(run_command, command, expected_words):
    exit_status, lines = run_command(*command.split(), "--help")
    assert exit_status == 0
    assert set(expected_words.split()) <= set(re.findall(r"[\w-]+", " ".join(lines)))


def test_enroll_and_people_output(run_command, photo_paths, tmp_path, monkeypatch):
    monkeypatch.setenv("ELFIE_GALLERY", str(tmp_path / "custom.elfie"))
    output = run_command("enroll", "Ada", *photo_paths[:2], tmp_path / "missing.png", "--engine", "builtin")
    assert output == (1, ["Ada: 2 photos added, 1 skipped"])
    assert run_command("people", "list", "--gallery", tmp_path / "custom.elfie") == (0, ["Ada\t2 photos"])
    assert run_command("people", "--no-such-option") == (2, [])


def test_json_lines_keys(run_command, gallery, video_path):
    arguments = ("identify", video_path, "--gallery", gallery.path, "--engine", "builtin")
    line = json.loads(run_command(*arguments)[1][-1])
    assert list(line) == ["frame", "time", "faces"]
    assert list(line["faces"][0]) == ["track", "box", "yaw", "name", "posterior", "unknown"]
    events = [json.loads(line) for line in run_command(*arguments, "--events")[1]]
    assert [event["event"] for event in events] == ["arrived", "left"]
    assert {tuple(event) for event in events} == {("event", "name", "time", "probability", "source")}


@pytest.mark.skipif(sys.platform != "linux", reason="the default paths come from XDG_DATA_HOME only on Linux")
def test_default_gallery_and_model_paths(run_command, photo_paths, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.delenv("ELFIE_GALLERY")
    monkeypatch.delenv("ELFIE_MODELS")
    run_command("enroll", "Ada", photo_paths[0], "--engine", "builtin")
    assert (tmp_path / "elfie/gallery.elfie").is_file()
    (tmp_path / "elfie/models").mkdir()
    (tmp_path / "elfie/models/face_detection_yunet_2023mar.onnx").write_text("not a network")
    assert "corrupt" in run_command("models", "--check")[1][0]
    monkeypatch.setenv("ELFIE_MODELS", str(tmp_path / "empty"))
    assert "missing" in run_command("models", "--check")[1][0]


@pytest.mark.parametrize(("offline_value", "is_request_expected"), [("0", True), ("1", False)])
def test_hub_environment_variables(tmp_path, monkeypatch, offline_value, is_request_expected):
    """Use a subprocess, because the hub library reads the variables on import."""
    requested_paths = []

    def send_not_found(request, _stopped):
        requested_paths.append(request.path)
        request.send_error(404)

    command = [sys.executable, "-c", "import sys; from elfie_app.cli import main; sys.exit(main(['models']))"]
    with serve_http(send_not_found) as address:
        monkeypatch.setenv("HF_ENDPOINT", f"http://{address}")
        monkeypatch.setenv("HF_HUB_OFFLINE", offline_value)
        monkeypatch.setenv("ELFIE_MODELS", str(tmp_path))
        monkeypatch.setenv("no_proxy", "*")
        assert subprocess.run(command, capture_output=True, check=False).returncode == 1
    assert bool(requested_paths) == is_request_expected


def test_window_entry_points():
    entry_point = distribution("elfie").entry_points["elfie-app"]
    assert callable(entry_point.load())
    assert Path(find_spec("elfie_app.window.__main__").origin).is_file()
