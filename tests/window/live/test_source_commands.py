import itertools
import os
from pathlib import Path

import pytest
from PyQt6.QtWidgets import QAbstractButton, QLabel, QLineEdit

from elfie_app.window.logging_setup import get_log_path
from elfie_app.window.session.source_spec import SourceKind
from tests.media.fakes import make_mjpeg_handler, make_numbered_frame, serve_http
from tests.window.fakes import FakeCamera
from tests.window.settings_file import get_settings_path, write_settings


def test_selected_camera_is_saved_by_name(launch_window, fake_cameras):
    first, second = fake_cameras[0], FakeCamera("R&D Cam", 1)
    fake_cameras.append(second)
    app = launch_window()
    app.wait_until(lambda: first.is_open and len(app.get_camera_actions()) == 2)
    assert app.get_camera_actions()[1].text() == "R&&D Cam"
    app.get_camera_actions()[1].trigger()
    app.wait_until(lambda: second.is_open and not first.is_open)
    app.window.close()
    app.wait_until(lambda: not second.is_open)

    second.index = 5
    launch_window().wait_until(lambda: second.is_open)
    assert not first.is_open


def test_invalid_video_shows_file_name_and_reason(launch_window, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    app = launch_window()
    app.mock_file_dialogs(tmp_path / "notes.mp4")
    app.actions.open_video.trigger()
    app.wait_until(lambda: "notes.mp4: not a video" in app.get_source_error_text())


@pytest.mark.parametrize("is_pasted", [True, False])
def test_stream_reconnects_and_password_is_not_displayed_logged_or_saved(launch_window, is_pasted):
    app = launch_window()
    with serve_http(make_mjpeg_handler([make_numbered_frame(index) for index in range(30)], interval=0.02)) as host:
        app.actions.open_stream.trigger()
        prompt = app.wait_for_dialog()
        if is_pasted:
            prompt.field.setText(f"http://me:hunter2%40@{host}/live")
        else:
            prompt.field.setText(f"http://{host}/live")
            prompt.user_field.setText("me")
            prompt.password_field.setText("hunter2@")
        assert prompt.get_url() == f"http://me:hunter2%40@{host}/live"
        assert not any("hunter2" in field.displayText() for field in prompt.findChildren(QLineEdit))
        app.click(prompt.confirm_button)
        app.wait_until(lambda: app.displayed_frame and app.source.state.kind is SourceKind.STREAM)
        segment_id = app.displayed_frame.segment_id
        app.wait_until(lambda: host in app.get_source_error_text())
        displayed = [item.text() + item.toolTip() for item in app.window.findChildren((QLabel, QAbstractButton))]
        app.wait_until(lambda: app.displayed_frame and app.displayed_frame.segment_id != segment_id)
        app.window.close()

    saved = [path.read_text() for path in Path(os.environ["XDG_CONFIG_HOME"]).rglob("*.ini")]
    assert saved
    assert host in get_log_path().read_text()
    assert "hunter2" not in "".join([*displayed, *saved, get_log_path().read_text()])


def open_stream_dialog(app):
    app.actions.open_stream.trigger()
    return app.wait_for_dialog()


def wait_until_streaming(app):
    app.wait_until(lambda: app.displayed_frame and app.source.state.kind is SourceKind.STREAM)


def serve_door_camera(request, stop_event):
    if request.path != "/door?p=hunter2":
        return request.send_error(404)
    return make_mjpeg_handler(map(make_numbered_frame, itertools.count()), interval=0.05)(request, stop_event)


def test_remembered_stream_reopens_after_restart_until_forgotten(launch_window, keyring_secrets):
    with serve_http(serve_door_camera) as host:
        app = launch_window()
        prompt = open_stream_dialog(app)
        prompt.field.setText(f"http://{host}/door?p=hunter2")
        assert not prompt.remember_box.isChecked()
        prompt.remember_box.setChecked(True)
        app.click(prompt.confirm_button)
        app.wait_until(lambda: list(keyring_secrets.values()) == [f"http://{host}/door?p=hunter2"])
        app.window.close()
        assert "hunter2" not in get_settings_path().read_text()

        app = launch_window()
        prompt = open_stream_dialog(app)
        assert prompt.get_text() == f"http://{host}/***"
        prompt.remember_box.setChecked(False)
        app.click(prompt.confirm_button)
        wait_until_streaming(app)
        app.wait_until(lambda: not keyring_secrets)
        assert open_stream_dialog(app).get_text() == f"http://{host}/"
        app.window.close()


def test_stream_opens_with_warning_if_keyring_is_missing(launch_window):
    app = launch_window()
    with serve_http(serve_door_camera) as host:
        prompt = open_stream_dialog(app)
        prompt.field.setText(f"http://{host}/door?p=hunter2")
        prompt.remember_box.setChecked(True)
        app.click(prompt.confirm_button)
        app.wait_until(lambda: "address was not saved" in app.get_notification_text())
        wait_until_streaming(app)
        app.window.close()
    assert "hunter2" not in get_settings_path().read_text() + get_log_path().read_text()


def test_self_signed_option_applies_only_to_tls_addresses(launch_window):
    prompt = open_stream_dialog(launch_window())
    prompt.field.setText("rtsps://camera.invalid/live")
    assert (prompt.self_signed_box.isVisible(), prompt.get_url()) == (True, "rtsps://camera.invalid/live")
    prompt.self_signed_box.setChecked(True)
    assert prompt.get_url() == "rtsps://camera.invalid/live#insecure"
    prompt.field.setText("rtsp://camera.invalid/live")
    assert (prompt.self_signed_box.isVisible(), prompt.get_url()) == (False, "rtsp://camera.invalid/live")


def test_password_saved_by_released_version_is_erased(launch_window):
    write_settings('stream="http://camera.invalid/video?user=admin&pw=hunter2"')
    launch_window().window.close()
    assert "stream=http://camera.invalid/***\n" in get_settings_path().read_text()
