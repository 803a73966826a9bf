"""The tray icon and the desktop notifications that it shows."""

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction, QIcon
from PyQt6.QtWidgets import QSystemTrayIcon, QWidget

from elfie.history.times import format_time_of_day
from elfie_app.window.actions import Actions, bind_actions, create_menu
from elfie_app.window.session.arrival_alerts import ArrivalAlerts
from elfie_app.window.session.preferences import Preferences
from elfie_app.window.theme.icons import APP_ICON_PATH

_MAX_LISTED_NAME_COUNT = 3


class TrayIcon(QSystemTrayIcon):
    def __init__(self, window: QWidget, actions: Actions, alerts: ArrivalAlerts, preferences: Preferences) -> None:
        super().__init__(QIcon(str(APP_ICON_PATH)), window)
        self._window, self._preferences = window, preferences
        self.is_close_to_tray_enabled = preferences.is_enabled("close_to_tray")
        self.show_action = QAction("&Show Elfie", self)
        bind_actions({self.show_action: self.show_window})
        self.setContextMenu(create_menu("", window, [self.show_action, actions.show_history], [actions.quit]))
        self.setToolTip("Elfie")
        self.activated.connect(self._on_activated)
        self.messageClicked.connect(self.show_window)
        alerts.arrived.connect(self._on_arrived)
        # Qt adds the icon when a tray appears, which may be after a start at login.
        self.show()

    @property
    def should_hide_window(self) -> bool:
        """Whether closing the window hides it. Without a tray there would be no way to show it again."""
        return self.is_close_to_tray_enabled and self.isSystemTrayAvailable()

    def set_close_to_tray(self, is_enabled: bool) -> None:
        self.is_close_to_tray_enabled = is_enabled
        self._preferences.set_enabled("close_to_tray", is_enabled)

    def hide_window(self) -> None:
        self._window.hide()
        if not self._preferences.is_enabled("tray_notice_shown"):
            self._preferences.set_enabled("tray_notice_shown", True)
            self.showMessage("Elfie is still watching", "To stop it, choose Quit from this icon's menu.", self.icon())

    def show_window(self) -> None:
        self._window.setWindowState(self._window.windowState() & ~Qt.WindowState.WindowMinimized)
        self._window.show()
        self._window.raise_()
        self._window.activateWindow()

    def _on_activated(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason is QSystemTrayIcon.ActivationReason.Trigger:
            self.show_window()

    def _on_arrived(self, labels: list[str], timestamp: float) -> None:
        other_count = len(labels) - _MAX_LISTED_NAME_COUNT
        title = ", ".join(labels[:_MAX_LISTED_NAME_COUNT]) + (f" and {other_count} more" if other_count > 0 else "")
        # Names go in the title, which is plain text. Linux desktops interpret markup in the body.
        self.showMessage(title, f"Arrived at {format_time_of_day(timestamp)[:5]}", self.icon())
