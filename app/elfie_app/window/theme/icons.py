"""SVG icons, rendered in the theme's colors at any device pixel ratio."""

from functools import cache

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QAction, QIcon, QPainter, QPixmap
from PyQt6.QtSvg import QSvgRenderer
from PyQt6.QtWidgets import QAbstractButton, QApplication

import elfie_resources
from elfie_app.window.theme.colors import get_colors

ICON_DIRECTORY = elfie_resources.RESOURCE_DIRECTORY / "icons"
APP_ICON_PATH = ICON_DIRECTORY / "elfie.svg"


def paint_icon(painter: QPainter, name: str, color: str, rect: QRectF) -> None:
    _load_svg(name, color).render(painter, rect)


def set_icon(target: QAbstractButton | QAction, name: str, role: str = "text") -> None:
    """Set the icon `name` on `target` in the color `role`, and register it for `update_icons`."""
    target.setProperty("icon_spec", f"{name} {role}")
    target.setIcon(_create_icon(name, getattr(get_colors(), role)))


def update_icons() -> None:
    for window in QApplication.topLevelWidgets():
        targets: list[QAbstractButton | QAction] = [
            *window.findChildren(QAbstractButton),
            *window.findChildren(QAction),
        ]
        for target in targets:
            if icon_spec := target.property("icon_spec"):
                set_icon(target, *icon_spec.split())


@cache
def _load_svg(name: str, color: str) -> QSvgRenderer:
    return QSvgRenderer((ICON_DIRECTORY / f"{name}.svg").read_bytes().replace(b"currentColor", color.encode()))


@cache
def _create_icon(name: str, color: str) -> QIcon:
    icon = QIcon()
    for size in (16, 20, 32, 40, 64):
        pixmap = QPixmap(size, size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            paint_icon(painter, name, color, QRectF(pixmap.rect()))
        icon.addPixmap(pixmap)
    return icon
