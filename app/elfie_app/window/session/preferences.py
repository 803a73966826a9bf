"""The settings that persist in window.ini."""

import os
from collections.abc import Callable, Iterable
from functools import partial

from PyQt6.QtCore import QByteArray, QSettings, QTimer

from elfie.filesystem import USER_DIRECTORIES
from elfie.media.redaction import redact_secrets


class Preferences:
    """Users may edit the file, so no value is trusted to be valid."""

    def __init__(self, show_warning: Callable[[str], object]) -> None:
        self._show_warning = show_warning
        path = USER_DIRECTORIES.user_config_path / "window.ini"
        self._settings = QSettings(str(path), QSettings.Format.IniFormat)

    def get_text(self, key: str) -> str:
        value = self._settings.value(key)
        return value if isinstance(value, str) else ""

    def get_option[Option: str](
        self, key: str, options: Iterable[Option], default: Option, *, fallback: Option | None = None
    ) -> Option:
        """Return the option saved under `key`, ignoring case, or `default` if there is none.

        For any other value, show a warning and return `fallback`, or `default` if that is None.
        """
        value = self._settings.value(key)
        if not value:
            return default
        options_by_name = {option.casefold(): option for option in options}
        if option := options_by_name.get(str(value).strip().casefold()):
            return option
        fallback = fallback or default
        problem = f"{key} is {value!r}, which is not one of {', '.join(options_by_name)}"
        message = f"In {self._settings.fileName()}, {problem}. Elfie is using {fallback}."
        # Deferred, since options are read before the banner exists.
        QTimer.singleShot(0, partial(self._show_warning, message))
        return fallback

    def is_enabled(self, key: str, *, default: bool = False) -> bool:
        """Return whether `key` is "on". An invalid value reads as off."""
        return self.get_option(key, ("on", "off"), "on" if default else "off", fallback="off") == "on"

    def set_enabled(self, key: str, is_enabled: bool) -> None:
        self.set_value(key, "on" if is_enabled else "off")

    def get_raw_text(self, key: str) -> str:
        return os.fsdecode(self.get_bytes(key).data()) or self.get_text(key)

    def set_raw_text(self, key: str, text: str) -> None:
        """Save a path or an address that has no secret, which the redaction in `set_value` could alter."""
        self.set_value(key, QByteArray(os.fsencode(text)))

    def get_bytes(self, key: str) -> QByteArray:
        value = self._settings.value(key)
        return value if isinstance(value, QByteArray) else QByteArray()

    def set_value(self, key: str, value: str | QByteArray) -> None:
        self._settings.setValue(key, redact_secrets(str(value)) if isinstance(value, str) else value)

    def save(self) -> None:
        self._settings.sync()
