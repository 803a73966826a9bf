import numpy as np
import pytest

from elfie.media import cameras, live
from elfie_app.window.logging_setup import get_log_path
from elfie_app.window.session import source_controller
from tests.window.fakes import MAPLE, render_face


def test_missing_camera_is_reported_and_opened_when_connected(launch_window, camera):
    camera.is_connected = False
    app = launch_window()
    app.wait_until(lambda: "No camera found" in app.get_source_error_text())
    assert app.demo_button.isVisible()
    camera.is_connected = True
    app.wait_until(lambda: app.displayed_frame and not app.get_source_error_text())


def disconnect_camera(camera):
    camera.is_connected = False


def send_black_frames(camera):
    camera.image = np.zeros_like(camera.image)


def freeze_frames(camera):
    camera.has_noise, camera.open_error = False, "the picture has frozen"


def block_reads(camera):
    camera.unblocked.clear()


@pytest.mark.parametrize(
    ("fault", "expected_text"),
    [
        (disconnect_camera, "plugged"),
        (send_black_frames, "black"),
        (freeze_frames, "frozen"),
        (block_reads, "stopped sending"),
    ],
)
def test_camera_fault_shows_reason_clears_faces_and_recovers(
    launch_window, camera, enrolled_gallery, monkeypatch, fault, expected_text
):
    camera.image = render_face(MAPLE)
    monkeypatch.setattr(cameras, "FREEZE_TIMEOUT_SECONDS", 0.1)
    monkeypatch.setattr(live, "BLACK_TIMEOUT_SECONDS", 0.1)
    app = launch_window()
    app.wait_until_named("Maple")
    monkeypatch.setattr(source_controller, "STALL_TIMEOUT_SECONDS", 0.3)
    fault(camera)
    app.wait_until(lambda: expected_text in app.get_source_error_text())
    assert app.frame_model.faces == ()
    app.wait_until(lambda: app.get_face_title() != "Maple")

    camera.image, camera.is_connected, camera.has_noise, camera.open_error = render_face(MAPLE), True, True, None
    camera.index += fault is disconnect_camera
    camera.unblocked.set()
    app.wait_until(lambda: app.get_recognized_names() == ["Maple"] and not app.get_source_error_text())


def test_busy_camera_is_retried_and_logged_once(launch_window, camera):
    camera.open_error = "the camera is busy"
    app = launch_window()
    app.wait_until(lambda: "the camera is busy" in app.get_source_error_text())
    app.qtbot.wait(200)
    camera.open_error = None
    app.wait_until(lambda: app.displayed_frame)
    assert get_log_path().read_text().count("the camera is busy") == 1
