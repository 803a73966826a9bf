"""Secrets in the system keyring: Keychain, Credential Locker or the Secret Service.

Each function may block on an unlock prompt, and raises `KeyringError` if the keyring is missing or locked.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from elfie.errors import ElfieError

_SERVICE = "elfie"


class KeyringError(ElfieError):
    """The system keyring cannot be used. There is no fallback to a file."""


def store_secret(name: str, secret: str) -> None:
    import keyring

    with _translate_errors():
        keyring.set_password(_SERVICE, name, secret)
    # A disabled keyring accepts the call and stores nothing.
    if load_secret(name) != secret:
        raise KeyringError("the system keyring is disabled")


def load_secret(name: str) -> str | None:
    import keyring

    with _translate_errors():
        return keyring.get_password(_SERVICE, name)


def delete_secret(name: str) -> None:
    """Delete the secret `name`, if there is one."""
    import keyring

    if load_secret(name) is not None:
        with _translate_errors():
            keyring.delete_password(_SERVICE, name)


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # Backends raise their platforms' own exceptions, whose messages may quote the secret.
        raise KeyringError(f"the system keyring is missing or locked ({type(error).__name__})") from None
