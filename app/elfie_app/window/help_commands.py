"""The Help menu."""

import sys
from importlib.metadata import version

from PyQt6.QtCore import QObject, QUrl
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QMainWindow

from elfie_app.window.actions import Actions, bind_actions
from elfie_app.window.desktop_entry import install_launcher
from elfie_app.window.help_dialogs import ManualDialog, ShortcutsDialog, list_shortcuts
from elfie_app.window.logging_setup import get_log_path
from elfie_app.window.qt_utils import assert_not_none
from elfie_app.window.session.gallery_controller import GalleryController
from elfie_app.window.session.notifications import Notification, Notifier
from elfie_app.window.session.workers import Job
from elfie_app.window.widgets.dialogs import PromptDialog

_ABOUT_TEMPLATE = """Enroll a person from a few photos, and watch them being named in live video.

Faces stay on this computer, and only those you enroll are stored. Enroll only people who agree to it. \
Elfie is not a lock: a photo of you is recognized as you.

Gallery: {gallery}
Log: {log}

The window is built with PyQt6, which is licensed under the GPL, version 3."""


class HelpCommands(QObject):
    def __init__(self, window: QMainWindow, actions: Actions, galleries: GalleryController, notifier: Notifier) -> None:
        super().__init__(window)
        self._window, self._galleries, self._notifier = window, galleries, notifier
        actions.install_launcher.setVisible(sys.platform == "linux")
        bind_actions(
            {
                actions.show_manual: self._show_manual,
                actions.show_shortcuts: self._show_shortcuts,
                actions.install_launcher: self._install_launcher,
                actions.show_log: self._show_log,
                actions.about: self._show_about,
            }
        )

    def _show_manual(self) -> None:
        dialog = self._window.findChild(ManualDialog) or ManualDialog(self._window)
        dialog.show()
        dialog.activateWindow()

    def _show_shortcuts(self) -> None:
        ShortcutsDialog(self._window, list_shortcuts(assert_not_none(self._window.menuBar()))).open()

    def _install_launcher(self) -> None:
        self._galleries.submit_job(
            Job(is_cancellable=False),
            lambda *_: install_launcher(),
            lambda _: self._notifier.confirmed.emit("Elfie is now in your applications menu"),
        )

    def _show_log(self) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(str(get_log_path()))):
            self._notifier.notified.emit(Notification(f"The log is in {get_log_path()}"))

    def _show_about(self) -> None:
        text = _ABOUT_TEMPLATE.format(gallery=self._galleries.gallery.path, log=get_log_path())
        PromptDialog(self._window, f"Elfie {version('elfie')}", text).open()
