"""Applies the light or dark theme to the application, by default according to the system setting."""

from dataclasses import asdict
from enum import StrEnum
from string import Template

from PyQt6.QtCore import QObject, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QPalette
from PyQt6.QtWidgets import QApplication

import elfie_resources
from elfie_app.window.qt_utils import assert_not_none
from elfie_app.window.theme.colors import DARK, LIGHT, ColorScheme, set_colors
from elfie_app.window.theme.icons import ICON_DIRECTORY, update_icons


class Appearance(StrEnum):
    SYSTEM = "system"
    LIGHT = "light"
    DARK = "dark"


_SCHEMES = {
    Appearance.SYSTEM: Qt.ColorScheme.Unknown,
    Appearance.LIGHT: Qt.ColorScheme.Light,
    Appearance.DARK: Qt.ColorScheme.Dark,
}


class ThemeManager(QObject):
    changed = pyqtSignal()

    def __init__(self, app: QApplication, appearance: Appearance) -> None:
        super().__init__()
        self._app = app
        self._hints = assert_not_none(app.styleHints())
        self._colors: ColorScheme | None = None
        self.set_appearance(appearance)
        self._hints.colorSchemeChanged.connect(self._apply_scheme)

    def set_appearance(self, appearance: Appearance) -> None:
        self.appearance = appearance
        self._hints.setColorScheme(_SCHEMES[appearance])  # for the title bar and the system's own dialogs
        self._apply_scheme(self._hints.colorScheme())

    def _apply_scheme(self, system_scheme: Qt.ColorScheme) -> None:
        scheme = system_scheme if self.appearance is Appearance.SYSTEM else _SCHEMES[self.appearance]
        colors = DARK if scheme is Qt.ColorScheme.Dark else LIGHT
        if colors is self._colors:
            return
        self._colors = colors
        set_colors(colors)
        self._app.setPalette(_create_palette(colors))
        style_sheet = Template((elfie_resources.RESOURCE_DIRECTORY / "style.qss").read_text(encoding="utf-8"))
        self._app.setStyleSheet(style_sheet.substitute(asdict(colors), icons=ICON_DIRECTORY.as_posix()))
        update_icons()
        self.changed.emit()


def _create_palette(colors: ColorScheme) -> QPalette:
    """Create the palette for widgets that the style sheet does not cover, such as Qt's file dialog."""
    role = QPalette.ColorRole
    palette = QPalette(QColor(colors.control), QColor(colors.window))
    for roles, color in (
        ((role.Base,), colors.surface),
        ((role.AlternateBase,), colors.window),
        ((role.Text, role.WindowText, role.ButtonText), colors.text),
        ((role.PlaceholderText,), colors.muted),
        ((role.Highlight, role.Accent), colors.accent),
        ((role.HighlightedText,), colors.on_accent),
    ):
        for color_role in roles:
            palette.setColor(color_role, QColor(color))
    return palette
