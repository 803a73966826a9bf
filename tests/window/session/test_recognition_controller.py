import time

from elfie.gallery.gallery import Gallery
from elfie.pipeline.recognizer import Recognizer
from elfie_app.window.logging_setup import get_log_path
from tests.window.fakes import MAPLE, render_face


def test_template_build_shows_progress_and_can_be_cancelled_and_resumed(
    launch_window, camera, enrolled_gallery, monkeypatch
):
    def load_until_cancelled(_gallery, _engine, progress):
        while True:
            progress(1, 4)
            time.sleep(0.01)

    camera.image = render_face(MAPLE)
    with monkeypatch.context() as patch:
        patch.setattr(Gallery, "load_templates", load_until_cancelled)
        app = launch_window()
        app.wait_until(lambda: app.get_job_progress() == (1, 4))
        app.cancel_job()
        app.wait_until(
            lambda: "Recognition is off" in app.get_notification_text() and app.get_face_title() == "Recognition is off"
        )
    app.click(app.banner.action_button)
    app.wait_until_named("Maple")


def test_recognition_error_is_shown_logged_and_retried(launch_window, camera, enrolled_gallery, monkeypatch):
    camera.image = render_face(MAPLE)
    app = launch_window()
    app.wait_until_named("Maple")
    with monkeypatch.context() as patch:
        patch.setattr(Recognizer, "update", lambda *_: 1 / 0)
        app.wait_until(lambda: "ZeroDivisionError" in app.get_notification_text())
        assert app.get_recognized_names() == []
    assert "Traceback" in get_log_path().read_text()
    app.wait_until_named("Maple")
