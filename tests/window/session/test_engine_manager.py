import threading
from dataclasses import replace

import pytest

from elfie.errors import ElfieError
from elfie.networks import model_files
from elfie_app.window.session import engine_manager
from elfie_app.window.session.source_spec import make_default_camera_spec, make_demo_spec
from tests.window.fakes import MAPLE, render_face


@pytest.fixture
def download(monkeypatch):
    """A fake download that blocks until `unblocked` is set, and fails unless `should_succeed`."""

    class FakeDownload:
        unblocked, call_count, should_succeed, has_succeeded = threading.Event(), 0, False, False

        def fetch_model_files(self, directory, progress):
            self.call_count += 1
            while not self.unblocked.wait(0.01):
                progress(1, 2)
            if not self.should_succeed:
                raise ElfieError("cannot download the networks")
            self.has_succeeded = True

    download = FakeDownload()
    monkeypatch.setattr(model_files, "fetch_model_files", download.fetch_model_files)
    return download


def test_video_is_displayed_while_engine_loads(launch_window, monkeypatch, builtin):
    unblocked = threading.Event()
    monkeypatch.setattr(engine_manager, "preload_engine", lambda *_: unblocked.wait(30) and builtin)
    app = launch_window()
    app.wait_until(lambda: app.displayed_frame and app.displayed_frame.frame.index > 3 and app.get_job_text())
    assert app.get_face_title() == "Getting ready…"
    unblocked.set()
    app.wait_until(lambda: app.frame_model.latest_update and not app.get_job_text())


def test_auto_uses_builtin_during_download_and_neural_afterwards(
    launch_window, camera, enrolled_gallery, download, builtin, monkeypatch
):
    load = engine_manager.preload_engine
    monkeypatch.setattr(
        engine_manager,
        "preload_engine",
        lambda *arguments: replace(builtin, name="neural") if download.has_succeeded else load(*arguments),
    )
    camera.image = render_face(MAPLE)
    app = launch_window(engine="auto")
    app.wait_until_named("Maple")
    app.wait_until(lambda: "Downloading" in app.get_job_text())
    assert app.get_engine_text() == "Engine: Built-in"
    download.should_succeed = True
    download.unblocked.set()
    app.wait_until(lambda: app.get_engine_text() == "Engine: Neural")
    app.wait_until_named("Maple")
    assert app.get_notification_text() == ""


def test_failed_download_is_reported_once(launch_window, download):
    download.unblocked.set()
    app = launch_window(engine="auto")
    app.wait_until(lambda: "could not be downloaded" in app.get_notification_text())
    app.banner.dismiss_notification()
    app.session.open_source(make_default_camera_spec(""))
    app.wait_until(lambda: app.frame_model.latest_update)
    assert (download.call_count, app.get_notification_text()) == (1, "")


def test_missing_neural_models_offer_builtin_engine(launch_window, download):
    download.unblocked.set()
    app = launch_window(engine="neural")
    app.wait_until(lambda: "Cannot download" in app.get_notification_text())
    app.click(app.banner.action_button)
    app.wait_until(lambda: app.frame_model.latest_update)


def test_demo_downloads_nothing_and_creates_no_user_gallery(launch_window, download, gallery):
    app = launch_window(make_demo_spec(), engine="auto")
    app.wait_until(app.get_recognized_names)
    assert download.call_count == 0
    assert not gallery.path.exists()
