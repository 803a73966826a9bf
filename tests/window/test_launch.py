import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.subprocess_utils import ELFIE_COMMAND, get_command_output, linux_only, posix_only, run_command

BLOCKED_CAMERA_SCRIPT = """
import threading
from elfie.media import cameras
from elfie_app.window import launch
from elfie_app.window.session.engine_manager import EngineManager

cameras.list_cameras = threading.Event().wait
EngineManager.load_engine = lambda _: print("running", flush=True)
raise SystemExit(launch.run(source=None, gallery=None, engine=None, models=None))
"""


def run_elfie(*arguments, unset_variables=()):
    environment = {name: value for name, value in os.environ.items() if name not in unset_variables}
    return run_command([*ELFIE_COMMAND, *arguments], env=environment)


@linux_only
def test_missing_display_prints_one_line_with_alternative():
    completed = run_elfie(unset_variables=("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "XDG_SESSION_TYPE"))
    assert completed.returncode == 1
    [line] = completed.stderr.splitlines()
    assert "there is no display" in line
    assert "elfie identify" in line


def test_invalid_gallery_prints_one_line_with_file_name(tmp_path):
    (tmp_path / "notes.txt").write_text("These are my notes, and they are long enough to look at.")
    completed = run_elfie("--gallery", str(tmp_path / "notes.txt"))
    assert completed.returncode == 1
    [line] = completed.stderr.splitlines()
    assert "notes.txt" in line


@posix_only
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGHUP"])
def test_signal_exits_while_camera_driver_blocks(signal_name):
    with subprocess.Popen([sys.executable, "-c", BLOCKED_CAMERA_SCRIPT], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "running\n"
            process.send_signal(signal.Signals[signal_name])
            assert process.wait(30) == 0
        finally:
            process.kill()
    assert list(Path(os.environ["XDG_CONFIG_HOME"]).rglob("window.ini"))


def test_importing_main_window_does_not_load_numba_or_onnxruntime():
    script = "import sys, elfie_app.window.main_window; print(sorted({'numba', 'onnxruntime'} & set(sys.modules)))"
    assert get_command_output([sys.executable, "-c", script]).strip() == "[]"
