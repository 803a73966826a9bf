"""The dialog that asks for a stream's address."""

import re
from urllib.parse import quote

from PyQt6.QtWidgets import QCheckBox, QLineEdit, QWidget

from elfie.media.redaction import get_scheme, redact_address
from elfie.media.source_spec import TLS_SCHEMES, UNVERIFIED_TLS_SUFFIX
from elfie_app.window.widgets.dialogs import TextPromptDialog
from elfie_app.window.widgets.factories import create_row

_HINT = "The RTSP or HTTP address of a network camera."
_REMEMBERED_HINT = "Open the remembered stream, or enter another address."
_USER_INFORMATION_OR_PARAMETER = re.compile(r"[@?=]")


class StreamDialog(TextPromptDialog):
    """An address with user information or parameters is masked in its field, and shown redacted above it.

    If `is_remembered`, the initial `label` stands for the URL in the keyring.
    """

    def __init__(self, parent: QWidget, label: str, *, is_remembered: bool) -> None:
        user, password = QLineEdit(), QLineEdit()
        self_signed = QCheckBox("Accept a self-signed certificate, without checking it")
        remember = QCheckBox("Remember the address and password in the system keyring")
        super().__init__(
            parent, "Open a stream", _HINT, "Open", label, create_row(user, password), self_signed, remember
        )
        self.user_field, self.password_field = user, password
        self.self_signed_box, self.remember_box = self_signed, remember
        self._remembered_label = label if is_remembered else None
        for field, name in ((user, "User name"), (password, "Password")):
            field.setAccessibleName(name)
            field.setPlaceholderText(f"{name}, if any")
        password.setEchoMode(QLineEdit.EchoMode.Password)
        remember.setChecked(is_remembered)
        self.field.setPlaceholderText("rtsp://camera.local/live")
        self.field.textChanged.connect(self._on_address_changed)
        self._on_address_changed()

    def is_remembered_stream_selected(self) -> bool:
        return self.get_text() == self._remembered_label

    def get_url(self) -> str:
        url = self.get_text()
        if self.user_field.text() or self.password_field.text():
            user_info = ":".join(quote(field.text(), safe="") for field in (self.user_field, self.password_field))
            url = url.replace("://", f"://{user_info}@", 1)
        if self.self_signed_box.isChecked() and get_scheme(url) in TLS_SCHEMES:
            url = url.removesuffix(UNVERIFIED_TLS_SUFFIX) + UNVERIFIED_TLS_SUFFIX
        return url

    def _on_address_changed(self) -> None:
        address, is_remembered = self.get_text(), self.is_remembered_stream_selected()
        is_masked = _USER_INFORMATION_OR_PARAMETER.search(address) is not None
        self.field.setEchoMode(QLineEdit.EchoMode.Password if is_masked else QLineEdit.EchoMode.Normal)
        self.text.setText(_REMEMBERED_HINT if is_remembered else redact_address(address) if is_masked else _HINT)
        self.user_field.setDisabled(is_remembered)
        self.password_field.setDisabled(is_remembered)
        self.self_signed_box.setVisible(get_scheme(address) in TLS_SCHEMES and not is_remembered)
        self.confirm_button.setEnabled(bool(get_scheme(address)))
