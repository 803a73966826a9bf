"""A prompt for one of the enrolled people."""

from collections.abc import Callable, Sequence

from PyQt6.QtWidgets import QWidget

from elfie_app.window.widgets.dialogs import PromptDialog, create_combo_box


class PersonPicker(PromptDialog):
    def __init__(self, parent: QWidget, title: str, text: str, confirm_text: str, names: Sequence[str]) -> None:
        name_box = create_combo_box("Person", names)
        super().__init__(parent, title, text, confirm_text, name_box)
        self.name_box = name_box
        # No default, so that Enter cannot confirm a person who was never chosen.
        name_box.setPlaceholderText("Choose a person")
        name_box.setCurrentIndex(-1)
        name_box.setFocus()
        self.confirm_button.setEnabled(False)
        name_box.currentIndexChanged.connect(lambda index: self.confirm_button.setEnabled(index >= 0))

    def open_with_name_callback(self, callback: Callable[[str], object]) -> None:
        self.open_with_callback(lambda: callback(self.name_box.currentText()))
