import configparser
import os
import shlex
import sys
from pathlib import Path

from elfie_app.window.desktop_entry import install_launcher
from tests.subprocess_utils import linux_only


@linux_only
def test_launcher_runs_current_interpreter(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/opt/my env/python")
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(install_launcher())
    assert shlex.split(entry["Desktop Entry"]["Exec"]) == ["/opt/my env/python", "-P", "-m", "elfie_app.window"]
    assert list(Path(os.environ["XDG_DATA_HOME"]).rglob("apps/elfie.svg"))
