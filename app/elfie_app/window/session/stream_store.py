"""The last stream that the user opened: its redacted label in window.ini and, on request, its URL in the keyring."""

from collections.abc import Callable

from elfie.credentials import KeyringError, delete_secret, load_secret, store_secret
from elfie.media.redaction import MASK, redact_address
from elfie_app.window.session.notifications import Notifier
from elfie_app.window.session.preferences import Preferences
from elfie_app.window.session.workers import Job, Worker

_SECRET_NAME = "stream"


class StreamStore:
    """Accesses the keyring on a worker thread, and only if the user has asked to remember a stream."""

    def __init__(self, preferences: Preferences, notifier: Notifier) -> None:
        self._preferences, self._notifier = preferences, notifier
        self._worker = Worker("keyring", notifier.show_warning)
        # Version 0.1.0 saved the path and the query, which may contain a password.
        if saved_address := preferences.get_text("stream"):
            preferences.set_value("stream", redact_address(saved_address))

    @property
    def is_remembered(self) -> bool:
        return self._preferences.get_text("stream_in_keyring") == "on"

    @property
    def label(self) -> str:
        """The redacted address. It has no masked path unless the keyring holds the real one."""
        label = self._preferences.get_text("stream")
        return label if self.is_remembered else label.removesuffix(MASK)

    def save_url(self, url: str, *, should_remember: bool) -> None:
        """Make `url` the last stream. Unless `should_remember`, delete any earlier URL from the keyring."""
        was_remembered = self.is_remembered
        self._preferences.set_value("stream", redact_address(url))
        self._preferences.set_value("stream_in_keyring", "on" if should_remember else "off")
        job = Job(is_cancellable=False)
        if should_remember:
            self._worker.submit(lambda _: store_secret(_SECRET_NAME, url), None, self._on_store_failed, job)
        elif was_remembered:
            self._worker.submit(lambda _: delete_secret(_SECRET_NAME), job=job)

    def load_url(self, on_loaded: Callable[[str], object]) -> None:
        """Call `on_loaded` with the remembered URL, or show a warning if the keyring does not have it."""
        label = self.label
        self._worker.submit(lambda _: load_remembered_url(label), on_loaded)

    def close(self) -> None:
        self._worker.close()

    def _on_store_failed(self, message: str) -> None:
        self._preferences.set_value("stream_in_keyring", "off")
        self._notifier.show_warning(f"{message}, so the stream's address was not saved.")


def load_remembered_url(label: str) -> str:
    """Return the URL in the keyring, which may block. Raise `KeyringError` unless its redacted form is `label`."""
    url = load_secret(_SECRET_NAME)
    if url is None or redact_address(url) != label:
        raise KeyringError(f"the system keyring no longer has the address of {label}; enter it again")
    return url
