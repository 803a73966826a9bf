"""Prompts, which do not block the event loop, and file dialogs."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QComboBox, QDialog, QFileDialog, QLayout, QLineEdit, QPlainTextEdit, QWidget

from elfie_app.window.widgets.factories import (
    STRETCH,
    LayoutItem,
    create_button,
    create_column,
    create_label,
    create_row,
    set_style_kind,
)


class PromptDialog(QDialog):
    """A title, a text, optional `fields` and buttons. If `confirm_text` is None there is no Cancel button."""

    def __init__(
        self, parent: QWidget, title: str, text: str, confirm_text: str | None = None, *fields: LayoutItem
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Elfie")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.heading = create_label(title, "title", wrap=True)
        self.text = create_label(text, "muted", wrap=True)
        self.confirm_button = create_button(confirm_text or "Done", self.accept, "primary")
        self.confirm_button.setDefault(True)
        self.cancel_button = create_button("Cancel", self.reject)
        buttons = create_row(STRETCH, self.cancel_button, self.confirm_button)
        layout = create_column(self.heading, self.text, *fields, 8, buttons, spacing=10, margins=22)
        layout.addStrut(400)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        self.text.setHidden(not text)
        self.cancel_button.setHidden(confirm_text is None)

    def open_with_callback(self, callback: Callable[[], object]) -> None:
        self.accepted.connect(callback)
        self.open()

    def open_as_destructive(self, callback: Callable[[], object]) -> None:
        """Open with a red confirm button and Cancel as the default, for a `callback` that deletes data."""
        set_style_kind(self.confirm_button, "danger")
        self.cancel_button.setDefault(True)
        self.cancel_button.setFocus()
        self.open_with_callback(callback)


class TextPromptDialog(PromptDialog):
    def __init__(
        self, parent: QWidget, title: str, text: str, confirm_text: str, initial_text: str, *extra_fields: LayoutItem
    ) -> None:
        field = QLineEdit(initial_text)
        super().__init__(parent, title, text, confirm_text, field, *extra_fields)
        self.field = field
        field.setAccessibleName(title)
        field.textChanged.connect(lambda value: self.confirm_button.setEnabled(bool(value.strip())))
        field.selectAll()
        field.setFocus()
        self.confirm_button.setEnabled(bool(initial_text))

    def get_text(self) -> str:
        return self.field.text().strip()


def show_text_dialog(parent: QWidget, title: str, text: str) -> None:
    view = QPlainTextEdit(text)
    view.setReadOnly(True)
    view.setAccessibleName(title)
    view.setFixedSize(620, 200)
    PromptDialog(parent, title, "", None, view).open()


def create_combo_box(name: str, options: Sequence[str]) -> QComboBox:
    result = QComboBox()
    result.setAccessibleName(name)
    result.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    result.addItems(options)
    return result


def choose_file(parent: QWidget, title: str, name_filter: str) -> Path | None:
    path, _ = QFileDialog.getOpenFileName(parent, title, "", f"{name_filter};;All files (*)")
    return Path(path) if path else None


def choose_files(parent: QWidget, title: str, name_filter: str) -> list[Path]:
    paths, _ = QFileDialog.getOpenFileNames(parent, title, "", f"{name_filter};;All files (*)")
    return [Path(path) for path in paths]


def choose_directory(parent: QWidget, title: str) -> Path | None:
    path = QFileDialog.getExistingDirectory(parent, title)
    return Path(path) if path else None


def choose_output_path(parent: QWidget, title: str, default_name: str) -> Path | None:
    """Return the confirmed path unchanged: appending a suffix could overwrite another file."""
    suffix = Path(default_name).suffix
    path, _ = QFileDialog.getSaveFileName(parent, title, default_name, f"{suffix[1:].upper()} files (*{suffix})")
    return Path(path) if path else None
