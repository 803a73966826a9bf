"""Factories for styled labels, buttons and layouts. `kind` selects a variant in the style sheet."""

from collections.abc import Callable

from PyQt6.QtCore import QRectF, QSize, Qt
from PyQt6.QtGui import QAction, QFont, QPainter
from PyQt6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from elfie_app.window.formatting import escape_label
from elfie_app.window.qt_utils import assert_not_none
from elfie_app.window.theme.colors import get_colors
from elfie_app.window.theme.fonts import create_font
from elfie_app.window.theme.icons import paint_icon, set_icon
from elfie_app.window.widgets.painting import ALIGN_LEFT, Canvas, paint_text

STRETCH = None
LayoutItem = QWidget | QLayout | int | None
"""An item of a row or column: a widget, a layout, a spacing in pixels, or STRETCH."""
Margins = int | tuple[int, int, int, int]

_LABEL_FONTS = {"title": (1.3, True), "strong": (1.0, True), "caption": (0.9, False)}


def create_label(text: str = "", kind: str = "body", *, wrap: bool = False, is_centered: bool = False) -> QLabel:
    """Create a plain-text label. By default QLabel would render a name that looks like HTML."""
    result = QLabel()
    result.setTextFormat(Qt.TextFormat.PlainText)
    result.setText(text)
    result.setWordWrap(wrap)
    result.setProperty("kind", kind)
    scale, bold = _LABEL_FONTS.get(kind, (1.0, False))
    result.setFont(create_font(scale, bold=bold))
    if is_centered:
        result.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return result


def create_button(
    text: str, clicked: Callable[[], object], kind: str = "plain", icon: str | None = None
) -> QPushButton:
    result = QPushButton((" " if icon else "") + escape_label(text, 48))  # Qt leaves no gap after an icon
    result.setProperty("kind", kind)
    result.setAutoDefault(False)
    result.clicked.connect(lambda: clicked())
    if icon:
        set_icon(result, icon, "on_accent" if kind == "primary" else "text")
    return result


def create_icon_button(icon: str, name: str, clicked: Callable[[], object] | None = None) -> QToolButton:
    result = QToolButton()
    set_icon(result, icon, "muted")
    result.setAccessibleName(name)
    result.setToolTip(name)
    if clicked:
        result.clicked.connect(lambda: clicked())
    return result


def create_action_button(action: QAction) -> QToolButton:
    result = QToolButton()
    result.setDefaultAction(action)
    result.setIconSize(QSize(20, 20))
    return result


def create_row(*items: LayoutItem, spacing: int = 8, margins: Margins = 0) -> QHBoxLayout:
    return _fill_layout(QHBoxLayout(), items, spacing, margins)


def create_column(*items: LayoutItem, spacing: int = 8, margins: Margins = 0) -> QVBoxLayout:
    return _fill_layout(QVBoxLayout(), items, spacing, margins)


def create_frame(kind: str, layout: QLayout) -> QFrame:
    result = QFrame()
    result.setProperty("kind", kind)
    result.setLayout(layout)
    return result


def set_style_kind(widget: QWidget, kind: str) -> None:
    """Set the `kind` property of `widget` and reapply the style sheet."""
    if widget.property("kind") != kind:
        widget.setProperty("kind", kind)
        assert_not_none(widget.style()).unpolish(widget)
        assert_not_none(widget.style()).polish(widget)


def _fill_layout[Layout: QBoxLayout](
    layout: Layout, items: tuple[LayoutItem, ...], spacing: int, margins: Margins
) -> Layout:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    for item in items:
        if isinstance(item, QWidget):
            layout.addWidget(item)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        elif item is STRETCH:
            layout.addStretch(1)
        else:
            layout.addSpacing(item)
    return layout


class IconWidget(Canvas):
    """A widget that paints one icon."""

    def __init__(self, name: str, role: str, size: int) -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self.set_icon(name, role)

    def set_icon(self, name: str, role: str) -> None:
        self._name, self._role = name, role
        self.update()

    def paint(self, painter: QPainter) -> None:
        paint_icon(painter, self._name, getattr(get_colors(), self._role), QRectF(self.rect()))


class ElidedLabel(Canvas):
    """A one-line label that elides its text and never triggers a relayout."""

    def __init__(self, font: QFont, role: str = "text", align: Qt.AlignmentFlag = ALIGN_LEFT) -> None:
        super().__init__()
        self.text = ""
        self._role, self._align = role, align
        self.setFont(font)
        self.setFixedHeight(self.fontMetrics().height() + 2)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def set_text(self, text: str) -> None:
        if text != self.text:
            self.text = text
            self.setAccessibleName(text)
            self.update()

    def paint(self, painter: QPainter) -> None:
        paint_text(painter, QRectF(self.rect()), self.text, getattr(get_colors(), self._role), self._align)


class EmptyState(QFrame):
    """A placeholder for an empty view: an icon, a title, a detail text and optional `buttons`."""

    def __init__(self, *buttons: QWidget, kind: str = "plain") -> None:
        super().__init__()
        self.setProperty("kind", kind)
        self._role = "on_video_muted" if kind == "video" else "subtle"
        self._icon = IconWidget("info", self._role, 44 if kind == "video" else 36)
        self.title = create_label(kind="title" if kind == "video" else "strong", wrap=True, is_centered=True)
        self.detail = create_label(kind="muted", wrap=True, is_centered=True)
        button_row = create_row(STRETCH, *buttons, STRETCH)
        items = (STRETCH, create_row(self._icon), self.title, self.detail, 6, button_row, STRETCH)
        self.setLayout(create_column(*items, margins=(28, 8, 28, 8)))

    def set_content(self, icon: str, title: str, detail: str = "") -> None:
        self._icon.set_icon(icon, self._role)
        self.title.setText(title)
        self.detail.setText(detail)
