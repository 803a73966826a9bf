import errno
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import click
import cv2
import pytest

from elfie_app.cli import app, output
from elfie_app.cli.app import COMMANDS
from elfie_app.cli.output import print_result
from tests.subprocess_utils import build_python_command, get_command_output


def test_help_lists_commands_without_heavy_imports():
    code = """
        from elfie_app.cli import main
        assert main(["--help"]) == 0
        assert not {"av", "numpy", "cv2", "PyQt6"} & set(sys.modules)
    """
    command_list = get_command_output(build_python_command(code)).partition("Commands:")[2]
    assert [line.split()[0] for line in command_list.strip().splitlines()] == sorted(
        command.name for command in COMMANDS
    )


@pytest.mark.parametrize(
    "arguments",
    [
        "dance",
        "rtsp://ada:hunter2@camera/live",
        "ada:hunter2@camera/live",
        "camera/live?p=hunter2",
        "enroll",
        "enroll Ada",
        "enroll Ada a.jpg --from people",
        "identify",
        "identify a.mp4 --engine magic",
        "identify a.mp4 --seed -1",
        "identify a.mp4 b.mp4 --annotate out.mp4",
        "identify a.mp4 --annotate out.txt",
        "people rename Ada",
        "--gallery other.elfie people list",
    ],
)
def test_usage_error_prints_one_line_with_status_2(elfie, arguments):
    status, stdout, (line,) = elfie(*arguments.split())
    assert (status, stdout) == (2, [])
    assert line.endswith("--help'.")
    assert "hunter2" not in line


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("", {"source": None, "gallery": None, "engine": None}),
        ("--source 2 --gallery g --engine elf", {"source": "2", "gallery": Path("g"), "engine": "elf"}),
        ("demo", {"source": None, "gallery": None, "engine": None, "demo": True}),
    ],
)
def test_window_receives_options_and_returns_status(elfie, monkeypatch, arguments, expected):
    calls = []
    launch = SimpleNamespace(run=lambda **options: calls.append(options) or 1)
    monkeypatch.setitem(sys.modules, "elfie_app.window.launch", launch)
    assert elfie(*arguments.split()).status == 1
    assert calls == [expected | {"models": None}]


def test_cameras_lists_devices_or_reports_none(elfie, monkeypatch):
    devices = []
    monkeypatch.setattr(cv2.videoio_registry, "enumerateDevices", lambda backend: devices)
    assert elfie("cameras") == (0, [], ["elfie: no camera found; 'elfie demo' needs none"])
    devices += [SimpleNamespace(cam_idx=2, cam_name="USB"), SimpleNamespace(cam_idx=0, cam_name="USB")]
    assert elfie("cameras") == (0, ["0\tUSB", "2\tUSB (2)"], [])


def test_traceback_omits_password(elfie, monkeypatch):
    def raise_error(backend):
        raise RuntimeError("rtsp://ada:" + "hunter2@camera")

    monkeypatch.setattr(cv2.videoio_registry, "enumerateDevices", raise_error)
    status, _, stderr = elfie("cameras")
    assert (status, stderr[-1]) == (1, "RuntimeError: rtsp://camera")


def test_windows_expands_wildcards_but_not_variables(elfie, monkeypatch, tmp_path):
    received = []
    monkeypatch.setattr(app.elfie, "main", lambda arguments, **_: received.extend(arguments))
    monkeypatch.setattr(app, "sys", SimpleNamespace(platform="win32", stdout=None, argv=["elfie", "*.jpg", "[a].png"]))
    monkeypatch.setenv("WORD", "expanded")
    app.sys.argv.append("rtsp://ada:$WORD%WORD%*@camera//live?a=1")
    for name in ("b.jpg", "a.jpg", "[a].png", "a.png"):
        (tmp_path / name).touch()
    assert app.main() == 0
    assert received == ["a.jpg", "b.jpg", "[a].png", "rtsp://ada:$WORD%WORD%*@camera//live?a=1"]


@pytest.mark.parametrize(("platform", "expected_error"), [("win32", click.exceptions.Exit), ("linux", OSError)])
def test_einval_is_closed_pipe_only_on_windows(monkeypatch, platform, expected_error):
    def raise_einval(text):
        raise OSError(errno.EINVAL, "Invalid argument")

    with Path(os.devnull).open("w") as file:
        stdout = SimpleNamespace(write=raise_einval, isatty=lambda: False, fileno=file.fileno)
        monkeypatch.setattr(output, "sys", SimpleNamespace(platform=platform, stdout=stdout))
        with pytest.raises(expected_error):
            print_result("line")
