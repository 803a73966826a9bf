import os
import shutil
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

SHARED_DIRECTORY = Path(__file__).resolve().parents[2] / "shared"

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(scope="session", autouse=True)
def _isolate_environment(tmp_path_factory):
    """Isolate tests from the model hub, the user's models and the user's keyring."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
        patch.setenv("ELFIE_MODELS", str(tmp_path_factory.mktemp("no-models")))
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def _restore_ignored_signals():
    """Child processes inherit signals that `nohup` or a background shell ignores, but not a handler."""
    for name in ("SIGINT", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(autouse=True)
def _isolate_home_directory(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    for kind in ("DATA", "CONFIG", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
    for variable in ("ELFIE_MQTT_PASSWORD", "ELFIE_MQTT_CA_FILE"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("ELFIE_GALLERY", str(home / "people.elfie"))


@pytest.fixture(scope="session")
def shared():
    if not (SHARED_DIRECTORY / "data").is_dir():
        pytest.skip("needs the real faces in ../shared, which are not part of the project")
    return SHARED_DIRECTORY


@pytest.fixture(scope="session")
def builtin():
    from elfie.engines.loader import load_engine

    return load_engine("builtin")


@pytest.fixture(scope="session")
def neural(shared):
    from elfie.engines.loader import load_engine

    return load_engine("neural", shared / "models", download=False)


@pytest.fixture(params=["builtin", "neural"])
def engine(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def keyring_secrets(monkeypatch):
    """The contents of an in-memory keyring that replaces the system's, as {(service, name): secret}."""
    secrets = {}
    backend = SimpleNamespace(
        get_password=lambda *key: secrets.get(key),
        set_password=lambda service, name, secret: secrets.update({(service, name): secret}),
        delete_password=lambda *key: secrets.pop(key),
    )
    monkeypatch.setattr("keyring.core.get_keyring", lambda: backend)
    return secrets


@pytest.fixture(scope="session")
def certificate_path(tmp_path_factory):
    """A PEM file with a self-signed certificate for 127.0.0.1, and its key."""
    if not shutil.which("openssl"):
        pytest.skip("needs the openssl program to make a certificate")
    path = tmp_path_factory.mktemp("tls") / "server.pem"
    arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=camera -keyout - -out -"
    command = ["openssl", *arguments.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    path.write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
    return path


@pytest.fixture
def broker(tmp_path):
    """A Mosquitto broker that the test must start."""
    from tests.mqtt.broker import Broker

    broker = Broker(tmp_path)
    yield broker
    broker.stop()


@pytest.fixture
def strict_clustering(monkeypatch):
    """Let `builtin` tell the synthetic people apart: its evidence against a match rarely reaches the default."""
    monkeypatch.setattr("elfie.gallery.clustering.NON_MATCH_LOG_RATIO", 0.0)
