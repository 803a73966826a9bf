import shutil
import threading
import time

import pytest
from PyQt6.QtCore import QEvent

from elfie.filesystem import get_default_gallery_path
from elfie.gallery.gallery import Gallery
from elfie.history import recorder
from elfie.history.store import History
from elfie.media import cameras
from elfie_app.window.launch import open_window
from elfie_app.window.logging_setup import log_to_file
from elfie_app.window.session import capture_thread, recognition_thread, visitors_model
from elfie_app.window.session.session import Session
from tests.window.driver import Driver
from tests.window.fakes import CEDAR, MAPLE, FakeCamera, render_face


@pytest.fixture(autouse=True)
def _thread_leak_check():
    existing_threads = set(threading.enumerate())
    yield
    # A thread that is finishing may still start another, which cannot be joined until it runs.
    deadline = time.monotonic() + 10
    while (new_threads := set(threading.enumerate()) - existing_threads) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert [thread.name for thread in new_threads] == []


@pytest.fixture
def fake_cameras(monkeypatch):
    """The fake cameras that replace the system's."""
    fake_cameras = [FakeCamera()]
    monkeypatch.setattr(
        cameras, "list_cameras", lambda: [device.info for device in fake_cameras if device.is_connected]
    )
    monkeypatch.setattr(
        cameras,
        "open_camera",
        lambda requested: next(device for device in fake_cameras if device.info == requested).open(),
    )
    yield fake_cameras
    for device in fake_cameras:
        device.unblocked.set()


@pytest.fixture
def camera(fake_cameras):
    return fake_cameras[0]


@pytest.fixture(scope="session")
def _gallery_file(builtin, tmp_path_factory):
    with Gallery(tmp_path_factory.mktemp("people") / "two.elfie", engine=builtin) as gallery:
        for name, identity_index in (("Maple", MAPLE), ("Cedar", CEDAR)):
            gallery.enroll(name, [render_face(identity_index, yaw) for yaw in (0, -20, 20)])
        return gallery.path


@pytest.fixture
def gallery(builtin):
    """A second connection to the user's gallery."""
    return Gallery(engine=builtin)


@pytest.fixture
def history(gallery):
    return History(gallery.path)


@pytest.fixture
def moving_camera(camera):
    """A camera whose faces move, as a sighting requires."""
    camera.is_moving = True
    return camera


@pytest.fixture
def enrolled_gallery(_gallery_file, gallery):
    """The user's gallery with Maple and Cedar enrolled."""
    shutil.copy(_gallery_file, get_default_gallery_path())
    return gallery


@pytest.fixture
def launch_window(qapp, qtbot, monkeypatch, fake_cameras, builtin):
    """A function that opens the real window and returns its Driver."""
    monkeypatch.setattr(capture_thread, "RETRY_SECONDS", 0.05)
    monkeypatch.setattr(recognition_thread, "RETRY_SECONDS", 0.05)
    monkeypatch.setattr(recorder, "COMMIT_INTERVAL_SECONDS", 0.05)
    monkeypatch.setattr(visitors_model, "REFRESH_MILLISECONDS", 50)
    windows = []

    def launch(spec=None, engine="builtin", models=None):
        windows.append(open_window(qapp, Session(spec, None, engine, models)))
        return Driver(windows[-1], qtbot, monkeypatch)

    with log_to_file():
        yield launch
        for window in windows:
            window.close()
            window.session.galleries.release_files()
            window.deleteLater()
        qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
