import pytest
from keyring.backends import null

from elfie.credentials import KeyringError, delete_secret, load_secret, store_secret


def test_secret_is_stored_loaded_and_deleted(keyring_secrets):
    store_secret("stream", "hunter2")
    assert (load_secret("stream"), load_secret("other")) == ("hunter2", None)
    delete_secret("stream")
    delete_secret("stream")
    assert keyring_secrets == {}


def test_missing_keyring_raises():
    with pytest.raises(KeyringError, match="missing or locked"):
        store_secret("stream", "hunter2")


def test_disabled_keyring_raises(monkeypatch):
    monkeypatch.setattr("keyring.core.get_keyring", null.Keyring)
    with pytest.raises(KeyringError, match="disabled"):
        store_secret("stream", "hunter2")
