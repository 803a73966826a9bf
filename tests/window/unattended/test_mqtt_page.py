import subprocess

from PyQt6.QtCore import Qt

from elfie.filesystem import USER_DIRECTORIES
from tests.window.fakes import MAPLE, render_face


def test_presence_is_published_and_password_stays_in_keyring(
    launch_window, moving_camera, enrolled_gallery, broker, keyring_secrets, tmp_path
):
    subprocess.run(["mosquitto_passwd", "-b", "-c", tmp_path / "passwords", "ada", "hunter2"], check=True)
    broker.start(f"password_file {tmp_path}/passwords")
    moving_camera.image = render_face(MAPLE)
    with broker.subscribe() as messages:
        app = launch_window()
        app.wait_until(lambda: app.session.presence.list_arrivals()[0])
        page = app.open_settings_page("MQTT")
        assert (page.status_label.text(), messages) == ("Off", [])
        app.type_text(page.url_field, f"mqtt://ada:hunter2@127.0.0.1:{broker.secure_port}")
        app.press_key(page.url_field, Qt.Key.Key_Return)
        app.wait_until(lambda: ("elfie/person/Maple", "ON") in messages and page.status_label.text() == "Connected")
        assert "hunter2" not in page.url_field.text()
        app.window.close()
        app.wait_until(lambda: ("elfie/status", "offline") in messages)
        assert dict(messages)["elfie/person/Maple"] == "OFF"
        assert list(keyring_secrets.values()) == ["hunter2"]
        assert "hunter2" not in (USER_DIRECTORIES.user_config_path / "window.ini").read_text()

        app = launch_window()
        app.wait_until(lambda: dict(messages)["elfie/person/Maple"] == "ON")
        app.click(app.open_settings_page("MQTT").disable_button)
        app.wait_until(lambda: dict(messages)["elfie/status"] == "offline")


def test_invalid_address_and_stopped_broker_are_reported(launch_window, camera, enrolled_gallery, broker):
    app = launch_window()
    page = app.open_settings_page("MQTT")
    page.url_field.setText("localhost")
    app.click(page.connect_button)
    assert "looks like mqtt://HOST" in page.status_label.text()
    page.url_field.setText(broker.url)
    app.click(page.connect_button)
    app.wait_until(lambda: "cannot connect" in page.status_label.text() and "MQTT" in app.get_notification_text())
    camera.image = render_face(MAPLE)
    app.wait_until_named("Maple")
