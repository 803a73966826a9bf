import io
import shutil

import cv2
import numpy as np
import pytest

BUILTIN_OPTIONS = ("--engine", "builtin")


@pytest.fixture
def people_directory(photo_directory, tmp_path):
    return shutil.copytree(photo_directory, tmp_path / "people")


def get_error_lines(result):
    return [line for line in result.stderr if not line.startswith("elfie: warning:")]


def test_directory_enrollment_ignores_other_files_and_is_idempotent(elfie, people_directory):
    for other_file in (".DS_Store", "Ada/Thumbs.db", "Ada/._0.png", "Ada/notes.txt"):
        (people_directory / other_file).write_text("not a photo")
    first = elfie("enroll", "--from", people_directory, *BUILTIN_OPTIONS)
    assert (first.status, first.stdout, get_error_lines(first)) == (
        0,
        ["Ada: 3 photos added", "Zoë 李: 3 photos added"],
        [],
    )
    second = elfie("enroll", " ADA ", people_directory / "Ada", "--engine", "elf")
    assert second == (0, ["Ada: 0 photos added, 3 already there"], [])


def test_invalid_photos_are_reported_and_valid_photos_are_enrolled(elfie, people_directory, tmp_path):
    ada, zoe = (
        cv2.imdecode(np.fromfile(directory / "0.png", np.uint8), 1) for directory in sorted(people_directory.iterdir())
    )
    cv2.imwrite("pair.png", np.hstack([zoe, zoe]))
    cv2.imwrite("blank.png", np.full_like(ada, 128))
    (tmp_path / "empty.jpg").touch()
    result = elfie(
        "enroll", "Ada", "empty.jpg", "blank.png", "pair.png", people_directory / "Ada" / "0.png", *BUILTIN_OPTIONS
    )
    assert (result.status, result.stdout) == (1, ["Ada: 1 photo added, 3 skipped"])
    assert get_error_lines(result) == [
        "elfie: empty.jpg: the file is empty",
        "elfie: blank.png: no face found",
        "elfie: pair.png: 2 faces and no clear subject; crop the photo to one of them",
    ]


def test_duplicate_person_produces_a_warning(elfie, people_directory):
    elfie("enroll", "Ada", people_directory / "Ada", *BUILTIN_OPTIONS)
    status, _, stderr = elfie("enroll", "Lovelace", people_directory / "Ada", *BUILTIN_OPTIONS)
    assert status == 0
    assert any("Lovelace looks like Ada" in line for line in stderr)


def test_invalid_name_does_not_stop_the_batch(elfie, people_directory):
    (people_directory / "Ada").rename(people_directory / ("A" * 201))
    result = elfie("enroll", "--from", people_directory, *BUILTIN_OPTIONS)
    assert (result.status, result.stdout) == (1, ["Zoë 李: 3 photos added"])
    assert "too long" in result.stderr[0]


def test_from_with_one_person_directory_suggests_the_correct_command(elfie, people_directory):
    status, _, (line,) = elfie("enroll", "--from", people_directory / "Ada")
    assert (status, "elfie enroll NAME" in line) == (1, True)


def test_corrupt_model_file_is_reported(elfie, people_directory, tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "face_detection_yunet_2023mar.onnx").write_text("oops")
    status, _, (line,) = elfie("enroll", "--from", people_directory, "--engine", "neural")
    assert (status, "face_detection_yunet_2023mar.onnx: corrupt" in line) == (1, True)


@pytest.mark.usefixtures("strict_clustering")
def test_photos_of_two_people_are_enrolled_only_with_force(elfie, people_directory):
    photos = [directory / f"{yaw}.png" for directory in people_directory.iterdir() for yaw in (0, 20)]
    status, stdout, stderr = elfie("enroll", "Ada", *photos, *BUILTIN_OPTIONS)
    assert (status, stdout) == (1, ["Ada: 0 photos added, 4 skipped"])
    assert "show different people" in stderr[0]
    assert "--force" in stderr[-1]
    assert elfie("enroll", "Ada", *photos, "--force", *BUILTIN_OPTIONS)[:2] == (0, ["Ada: 4 photos added"])
    assert elfie("people", "check", *BUILTIN_OPTIONS)[:2] == (1, ["Ada: the photos show different people"])


def test_flat_directory_enrolls_one_person_per_file_name(elfie, people_directory, tmp_path):
    (tmp_path / "flat").mkdir()
    sources = {"Ada": "Ada/0", "Ada_2": "Ada/20", "Ada (3)": "Ada/-20", "Zoë": "Zoë 李/0", "IMG_1": "Zoë 李/20"}
    for stem, source in sources.items():
        shutil.copy(people_directory / f"{source}.png", tmp_path / "flat" / f"{stem}.png")
    result = elfie("enroll", "--from", "flat", *BUILTIN_OPTIONS)
    assert (result.status, result.stdout) == (1, ["Ada: 3 photos added", "Zoë: 1 photo added"])
    assert "IMG_1.png: the file is not named after a person" in result.stderr[0]
    assert elfie("people", "check", *BUILTIN_OPTIONS) == (0, [], [])


def test_merging_different_people_needs_confirmation_on_a_terminal(elfie, people_directory, monkeypatch):
    elfie("enroll", "--from", people_directory, *BUILTIN_OPTIONS)
    terminal = io.StringIO("n\n")
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", terminal)
    status, _, stderr = elfie("people", "merge", "Ada", "Zoë 李")
    assert (status, stderr[0]) == (1, "elfie: warning: Ada does not look like Zoë 李")
    assert len(elfie("people").stdout) == 2
