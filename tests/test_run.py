"""run.py, with fake subprocesses."""

import platform
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import run


@pytest.mark.parametrize(
    ("system", "machine", "version", "expected"),
    [
        ("darwin", "x86_64", "15.1", "Intel Macs"),
        ("darwin", "arm64", "14.7.1", "need macOS 15.0 or later, and this system has 14.7.1"),
        ("darwin", "arm64", "26", None),
        ("linux", "x86_64", "2.31", "need glibc 2.34"),
        ("linux", "x86_64", "2.34", None),
        ("linux", "aarch64", "2.36", "need glibc 2.39"),
        ("linux", "armv7l", "2.41", "only for x86-64 and ARM64"),
        ("win32", "ARM64", "", None),
    ],
)
def test_unsupported_platform_is_named(monkeypatch, system, machine, version, expected):
    monkeypatch.setattr(run, "sys", SimpleNamespace(platform=system))
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "mac_ver", lambda: (version,))
    monkeypatch.setattr(platform, "libc_ver", lambda: ("glibc", version))
    problem = run.describe_unsupported_platform()
    assert expected in problem if expected else not problem


@pytest.mark.parametrize("can_download", [True, False])
def test_missing_python_is_obtained_with_uv(monkeypatch, tmp_path, can_download):
    commands = []

    def run_fake_step(command):
        commands.append(command)
        if "--target" in command:
            directory = Path(command[command.index("--target") + 1], "bin")
            directory.mkdir()
            (directory / ("uv.exe" if run.IS_WINDOWS else "uv")).touch(0o700)
        return command[0] == sys.executable or (can_download and Path(command[0]).stem == "uv")

    monkeypatch.setattr(run, "PYTHON_VERSION", "3.99")
    monkeypatch.setattr(run, "run_step", run_fake_step)
    monkeypatch.setenv("PATH", str(tmp_path))
    if can_download:
        run.create_environment()
    else:
        with pytest.raises(SystemExit, match=r"needs Python 3\.99.*Install it"):
            run.create_environment()
    assert commands[-1][1:] == ["venv", "--no-project", "--clear", "--python", "3.99", str(run.VENV_DIRECTORY)]


@pytest.mark.parametrize(
    ("line", "expected"), [("version = 3.14.2", True), ("version_info = 3.14", True), ("version = 3.15.0", False)]
)
def test_environment_is_reused_only_for_required_version(monkeypatch, tmp_path, line, expected):
    monkeypatch.setattr(run, "VENV_DIRECTORY", tmp_path)
    monkeypatch.setattr(run, "PYTHON_VERSION", "3.14")
    run.get_executable("python").parent.mkdir()
    run.get_executable("python").touch()
    (tmp_path / "pyvenv.cfg").write_text(f"home = /usr/bin\n{line}\n")
    assert run.has_environment() == expected
