"""The controls of the settings dialog."""

from collections.abc import Callable, Mapping

from PyQt6.QtWidgets import QCheckBox, QWidget

from elfie_app.window.widgets.dialogs import create_combo_box
from elfie_app.window.widgets.factories import create_column, create_label


class ToggleSetting(QWidget):
    """A check box with a description."""

    def __init__(self, name: str, description: str, is_checked: bool, on_change: Callable[[bool], object]) -> None:
        super().__init__()
        self.check_box = QCheckBox(name)
        self.check_box.setChecked(is_checked)
        self.check_box.toggled.connect(on_change)
        label = create_label(description, "caption", wrap=True)
        self.setLayout(create_column(self.check_box, label, spacing=3, margins=(0, 4, 0, 0)))
        label.setVisible(bool(description))


class ChoiceSetting(QWidget):
    """A combo box with a description of the selected option."""

    def __init__[Value](
        self,
        name: str,
        descriptions: Mapping[Value, tuple[str, str]],
        current: Value,
        on_change: Callable[[Value], object],
    ) -> None:
        super().__init__()
        values = list(descriptions)
        self.combo_box = create_combo_box(name, [title for title, _ in descriptions.values()])
        self.combo_box.setCurrentIndex(values.index(current))
        description_label = create_label(descriptions[current][1], "caption")
        description_label.setMinimumWidth(
            max(description_label.fontMetrics().horizontalAdvance(text) for _, text in descriptions.values()) + 4
        )
        self.setLayout(
            create_column(
                create_label(name, "strong"), self.combo_box, description_label, spacing=5, margins=(0, 4, 0, 0)
            )
        )
        description_label.setVisible(bool(description_label.text()))
        self.combo_box.currentIndexChanged.connect(
            lambda index: description_label.setText(descriptions[values[index]][1])
        )
        self.combo_box.currentIndexChanged.connect(lambda index: on_change(values[index]))
