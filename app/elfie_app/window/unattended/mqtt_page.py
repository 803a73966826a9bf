"""The MQTT page of the settings dialog."""

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QKeyEvent
from PyQt6.QtWidgets import QLineEdit, QWidget

from elfie.errors import ElfieError
from elfie_app.window.session.mqtt_controller import MqttController
from elfie_app.window.session.notifications import log_and_format_error
from elfie_app.window.widgets.factories import (
    STRETCH,
    create_button,
    create_column,
    create_label,
    create_row,
    set_style_kind,
)


class MqttSettingsPage(QWidget):
    """Unlike the other pages it applies changes on Connect, so that no password goes to a half-typed address."""

    def __init__(self, controller: MqttController) -> None:
        super().__init__()
        self._controller, config = controller, controller.config
        self.url_field, self.password_field, self.ca_field = QLineEdit(), QLineEdit(), QLineEdit()
        self.url_field.setText(config.url if config else "")
        self.ca_field.setText(config.ca_file if config else "")
        self.password_field.setEchoMode(QLineEdit.EchoMode.Password)
        text = "Sends arrivals, departures and who is present to a broker, such as Home Assistant's. No pictures."
        layout = create_column(create_label(text, "caption", wrap=True), 5, spacing=5, margins=(0, 4, 0, 0))
        for field, name, placeholder in (
            (self.url_field, "Broker", "mqtt://user@homeassistant.local, or mqtts:// for TLS"),
            (self.password_field, "Password", "Kept in the system keyring; leave empty to keep it"),
            (self.ca_field, "Certificate authority", "A PEM file, if the broker's certificate is a private one"),
        ):
            field.setAccessibleName(name)
            field.setPlaceholderText(placeholder)
            layout.addLayout(create_column(create_label(name, "strong"), field, 5, spacing=5))
        self.status_label = create_label(kind="caption", wrap=True)
        self.connect_button = create_button("Connect", self._connect)
        self.disable_button = create_button("Turn Off", controller.disable)
        row = create_row(self.connect_button, self.disable_button, 4, self.status_label)
        row.setStretch(3, 1)
        layout.addLayout(create_column(row, STRETCH))
        self.setLayout(layout)
        controller.changed.connect(self._update_status)
        self._update_status()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        """Connect on Enter, which would otherwise close the dialog and discard the fields."""
        if event and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._connect()
        else:
            super().keyPressEvent(event)

    def _connect(self) -> None:
        controller = self._controller
        try:
            controller.connect_to(self.url_field.text(), self.password_field.text(), self.ca_field.text().strip())
        except ElfieError as error:
            self._set_status(log_and_format_error(error), is_error=True)
        else:
            self.password_field.clear()
            self.url_field.setText(controller.config.url if controller.config else "")

    def _update_status(self) -> None:
        controller = self._controller
        status = "Connected" if controller.is_connected else "Connecting…" if controller.is_enabled else "Off"
        self._set_status(controller.error_message or status, is_error=bool(controller.error_message))
        self.disable_button.setEnabled(controller.is_enabled)

    def _set_status(self, text: str, *, is_error: bool) -> None:
        self.status_label.setText(text)
        set_style_kind(self.status_label, "error" if is_error else "caption")
