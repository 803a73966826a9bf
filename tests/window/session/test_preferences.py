from elfie import Strictness
from tests.window.settings_file import write_settings


def test_option_is_case_insensitive(launch_window):
    write_settings("strictness=Strict")
    app = launch_window()
    app.wait_until(lambda: app.displayed_frame)
    assert app.session.recognition.strictness is Strictness.STRICT
    assert "window.ini" not in app.get_notification_text()


def test_invalid_strictness_warns_and_falls_back_to_strict(launch_window):
    write_settings("strictness=stirct")
    app = launch_window()
    app.wait_until(lambda: "window.ini, strictness is 'stirct'" in app.get_notification_text())
    assert app.session.recognition.strictness is Strictness.STRICT
