"""Qt initialization that reports a startup failure and its fix instead of aborting."""

import ctypes
import logging
import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from elfie.errors import ElfieError

if TYPE_CHECKING:
    from PyQt6.QtWidgets import QApplication

log = logging.getLogger(__name__)

_DEBIAN_PACKAGES = (
    "libegl1 libgl1 libfontconfig1 libdbus-1-3 libglib2.0-0 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 "
    "libxcb-keysyms1 libxcb-shape0"
)
_HEADLESS_HINT = "run Elfie on a desktop, or use 'elfie identify', which needs no window"


def start_qt() -> QApplication:
    try:
        from PyQt6.QtCore import QLibraryInfo, QtMsgType, qInstallMessageHandler
        from PyQt6.QtWidgets import QApplication
    except ImportError as error:
        raise ElfieError(describe_missing_library(error)) from error

    def handle_message(message_type: QtMsgType, _: object, message: str | None) -> None:
        log.warning("Qt: %s", message)
        if message_type is QtMsgType.QtFatalMsg:
            # Qt aborts when this handler returns, and an exception cannot propagate through C++.
            plugin_directory = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath))
            print(
                f"Error: {message if has_started else _diagnose_startup_failure(plugin_directory)}",
                file=sys.stderr,
                flush=True,
            )
            os._exit(1)

    has_started = False
    qInstallMessageHandler(handle_message)
    app = QApplication(["Elfie"])
    has_started = True
    return app


def describe_missing_library(error: Exception) -> str:
    library = re.search(r"lib[\w.+-]+\.so[\d.]*(?=: cannot open)", str(error))
    if library is None:
        return f"Qt cannot be loaded ({error}); reinstall PyQt6"
    return f"the window needs the system library {library[0]}; on Debian or Ubuntu: sudo apt install {_DEBIAN_PACKAGES}"


def _diagnose_startup_failure(plugin_directory: Path) -> str:
    display, wayland = os.environ.get("DISPLAY"), os.environ.get("WAYLAND_DISPLAY")
    if sys.platform == "linux" and not (display or wayland):
        return f"there is no display (neither DISPLAY nor WAYLAND_DISPLAY is set); {_HEADLESS_HINT}"
    # Qt does not report which library a plugin lacks, but the dynamic loader does.
    for plugin in plugin_directory.glob("platforms/libqxcb.so" if display else "platforms/libqwayland*.so"):
        try:
            ctypes.CDLL(str(plugin))
        except OSError as error:
            return describe_missing_library(error)
    if platform := os.environ.get("QT_QPA_PLATFORM"):
        return f"Qt cannot start its platform {platform!r}; unset QT_QPA_PLATFORM, or {_HEADLESS_HINT}"
    return f"cannot connect to the display {display or wayland or ''}; {_HEADLESS_HINT}"
