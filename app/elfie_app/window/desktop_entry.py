"""A launcher in the applications menu of a Linux desktop."""

import re
import shutil
import sys
from pathlib import Path

import platformdirs

from elfie_app.window.theme.icons import APP_ICON_PATH

_ENTRY_TEMPLATE = """[Desktop Entry]
Type=Application
Name=Elfie
GenericName=Face recognition
Comment=Enroll a person from a few photos and name them in live video
Exec={python} -P -m elfie_app.window
Icon=elfie
Terminal=false
Categories=AudioVideo;Video;
StartupWMClass=Elfie
"""


def install_launcher() -> Path:
    """Install the desktop entry and return its path. It runs `sys.executable`, which may not be on PATH."""
    data_directory = platformdirs.user_data_path()
    icon_path, entry_path = (
        data_directory / "icons/hicolor/scalable/apps/elfie.svg",
        data_directory / "applications/elfie.desktop",
    )
    for path in (icon_path, entry_path):
        path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(APP_ICON_PATH, icon_path)
    entry_path.write_text(_ENTRY_TEMPLATE.format(python=_quote_exec_argument(sys.executable)), encoding="utf-8")
    return entry_path


def _quote_exec_argument(argument: str) -> str:
    """Escape `argument` for the Exec key: first for double quotes, then as a string value."""
    escaped = re.sub(r'(["`$\\])', r"\\\1", argument)
    return '"' + escaped.replace("\\", "\\\\").replace("%", "%%") + '"'
