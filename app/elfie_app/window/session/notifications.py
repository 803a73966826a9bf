"""Notifications for the user, and the formatting of exceptions as messages."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass

from PyQt6.QtCore import QObject, pyqtSignal

from elfie.errors import ElfieError
from elfie.media.redaction import redact_secrets

log = logging.getLogger(__name__)

# Library messages start with a lowercase word or with a file name, which must not be capitalized.
_FIRST_WORD = re.compile(r"^[a-z]+ ")


@dataclass(frozen=True)
class NotificationAction:
    """A notification's button."""

    text: str
    callback: Callable[[], object]


@dataclass(frozen=True)
class Notification:
    """`text` is one or two lines. `details` opens in a dialog on request. `topic` lets it be withdrawn."""

    text: str
    is_warning: bool = False
    action: NotificationAction | None = None
    details: str = ""
    topic: str = ""


class Notifier(QObject):
    """Carries messages from models and commands to the banner and the status bar."""

    notified = pyqtSignal(Notification)
    withdrawn = pyqtSignal(str)
    """Emitted with the topic of notifications that no longer apply."""
    confirmed = pyqtSignal(str)
    job_started = pyqtSignal(object)

    def show_warning(self, text: str) -> None:
        self.notified.emit(Notification(text, is_warning=True))


def log_and_format_error(error: BaseException) -> str:
    """Log `error` and return a one-line message with secrets redacted."""
    if isinstance(error, ElfieError | OSError):
        log.warning("%s", error)
        return _FIRST_WORD.sub(lambda word: word[0].capitalize(), redact_secrets(str(error)))
    log.error("Unexpected error", exc_info=error)
    summary = f"{type(error).__name__}: {error}".splitlines()[0]
    return redact_secrets(f"Something went wrong ({summary}). Help › Show Log has the details.")
