"""Window startup, the event loop and process shutdown.

Imports are deferred so that Qt is checked before its first use and the camera opens while the widgets load.
"""

import os
import signal
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

from elfie.errors import ElfieError
from elfie.filesystem import delete_pending_writes
from elfie_app.signals import list_termination_signals
from elfie_app.window.logging_setup import log_to_file
from elfie_app.window.qt_startup import start_qt

if TYPE_CHECKING:
    from PyQt6.QtWidgets import QApplication

    from elfie_app.window.main_window import MainWindow
    from elfie_app.window.session.session import Session

_SHUTDOWN_TIMEOUT_SECONDS = 0.4
_SIGNAL_POLL_MILLISECONDS = 200
_GIL_SWITCH_INTERVAL_SECONDS = 0.00025


def run(
    *, source: str | None, gallery: Path | None, engine: str | None, models: Path | None, demo: bool = False
) -> int:
    """Show the window until it is closed. Raises ElfieError if Qt or the gallery cannot be opened."""
    with log_to_file():
        app = start_qt()
        from elfie_app.window.session import source_spec
        from elfie_app.window.session.session import Session

        spec = source_spec.make_demo_spec() if demo else source_spec.make_source_spec(source) if source else None
        return run_event_loop(app, open_window(app, Session(spec, gallery, engine, models)))


def main() -> int:
    """Run the window without a terminal, showing a startup error in a message box."""
    try:
        return run(source=sys.argv[1] if sys.argv[1:] else None, gallery=None, engine=None, models=None)
    except ElfieError as error:
        print(f"Error: {error}", file=sys.stderr)
        if not isinstance(error.__cause__, ImportError):
            _show_startup_error(str(error))
        return 1


def open_window(app: QApplication, session: Session) -> MainWindow:
    from PyQt6.QtCore import QTimer
    from PyQt6.QtGui import QIcon

    from elfie_app.window.main_window import MainWindow
    from elfie_app.window.theme.icons import APP_ICON_PATH
    from elfie_app.window.theme.manager import Appearance, ThemeManager

    app.setApplicationName("Elfie")
    app.setDesktopFileName("elfie")
    app.setWindowIcon(QIcon(str(APP_ICON_PATH)))
    app.setStyle("Fusion")
    window = MainWindow(
        session, ThemeManager(app, session.preferences.get_option("appearance", Appearance, Appearance.SYSTEM))
    )
    window.show()
    QTimer.singleShot(0, session.engines.load_engine)
    return window


def run_event_loop(app: QApplication, window: MainWindow) -> int:
    """Run until the window closes or a termination signal arrives, and return the exit status."""
    from PyQt6.QtCore import QTimer

    from elfie_app.window.session.notifications import log_and_format_error

    session = window.session
    # PyQt aborts on an exception in a slot unless there is a hook.
    sys.excepthook = lambda _, error, __: session.notifier.show_warning(log_and_format_error(error))
    # The GUI thread acquires the GIL many times per frame, and may wait one switch interval each time.
    sys.setswitchinterval(_GIL_SWITCH_INTERVAL_SECONDS)
    for signal_number in list_termination_signals():
        signal.signal(signal_number, lambda *_: QTimer.singleShot(0, window.close))
    signal_timer = QTimer(window)  # Python runs signal handlers only while it executes bytecode
    signal_timer.timeout.connect(lambda: None)
    signal_timer.start(_SIGNAL_POLL_MILLISECONDS)
    # Closing a window that is hidden in the tray does not count as closing the last window.
    window.closed.connect(lambda: app.exit(0))
    exit_status = app.exec()
    sys.excepthook = sys.__excepthook__
    _shut_down(session, exit_status)
    return exit_status


def _shut_down(session: Session, exit_status: int) -> None:
    from elfie_app.window.session.workers import list_running_threads

    deadline = time.monotonic() + _SHUTDOWN_TIMEOUT_SECONDS
    for thread in list_running_threads():
        thread.join(max(deadline - time.monotonic(), 0))
    session.galleries.release_files()
    if list_running_threads():
        # A thread blocked in a driver or on the network would block or crash interpreter shutdown. SQLite recovers.
        delete_pending_writes()
        os._exit(exit_status)


def _show_startup_error(message: str) -> None:
    from PyQt6.QtCore import Qt
    from PyQt6.QtWidgets import QMessageBox

    box = QMessageBox(QMessageBox.Icon.Critical, "Elfie cannot start", message)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.exec()
