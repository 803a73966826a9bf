from typing import NamedTuple

import cv2
import pytest

from elfie_app.cli import main
from tests.media.fakes import write_video


class CommandResult(NamedTuple):
    status: int
    stdout: list[str]
    stderr: list[str]


@pytest.fixture
def elfie(capfd, tmp_path, monkeypatch):
    """A function that runs a command in-process, with `tmp_path` as working directory and an isolated gallery."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ELFIE_GALLERY", str(tmp_path / "people.elfie"))
    monkeypatch.setenv("ELFIE_MODELS", str(tmp_path / "models"))

    def run_elfie(*arguments):
        status = main([str(argument) for argument in arguments])
        stdout, stderr = capfd.readouterr()
        return CommandResult(status, stdout.splitlines(), stderr.splitlines())

    return run_elfie


@pytest.fixture(scope="session")
def photo_directory(tmp_path_factory):
    """A directory with a subdirectory of photos for each of two synthetic people."""
    from elfie.demo.source import render_photo

    directory = tmp_path_factory.mktemp("photos")
    for identity_index, name in enumerate(("Ada", "Zoë 李")):
        (directory / name).mkdir()
        for yaw in (0, -20, 20):
            cv2.imencode(".png", render_photo(identity_index, yaw))[1].tofile(directory / name / f"{yaw}.png")
    return directory


@pytest.fixture(scope="session")
def clip_frames():
    """Two seconds of Ada turning her head, at 10 frames per second."""
    from elfie.demo.source import render_photo

    return [render_photo(0, yaw) for yaw in range(-10, 10)]


@pytest.fixture
def clip_path(tmp_path, clip_frames):
    return write_video(tmp_path / "clip.avi", clip_frames)
