import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QCloseEvent

from elfie.pipeline.sightings import Event
from elfie_app.window.unattended.tray import TrayIcon
from tests.history.factories import list_rows
from tests.window.fakes import MAPLE, render_face


@pytest.fixture
def messages(monkeypatch):
    """The (title, body) of each desktop notification, on a desktop that has a tray."""
    messages = []
    monkeypatch.setattr(TrayIcon, "isSystemTrayAvailable", lambda _: True)
    monkeypatch.setattr(TrayIcon, "showMessage", lambda _, title, body, icon: messages.append((title, body)))
    return messages


def request_close(app):
    """Close the window as the window manager does, and return whether it accepted."""
    event = QCloseEvent()
    event.spontaneous = lambda: True
    app.window.closeEvent(event)
    return event.isAccepted()


def test_window_closed_to_tray_keeps_recording_until_quit(
    launch_window, moving_camera, enrolled_gallery, history, messages
):
    app = launch_window()
    app.open_settings_page("Notifications").close_to_tray.check_box.setChecked(True)
    assert (request_close(app), app.window.isVisible(), len(messages)) == (False, False, 1)
    moving_camera.image = render_face(MAPLE)
    app.wait_until(lambda: list_rows(history))
    with app.qtbot.waitSignal(app.window.closed):
        app.actions.quit.trigger()
    app.wait_until(lambda: not moving_camera.is_open)


def test_window_closes_if_desktop_has_no_tray(launch_window):
    app = launch_window()
    app.window.tray_icon.set_close_to_tray(True)
    assert request_close(app)


def test_chosen_person_is_announced_with_name_in_title_only(launch_window, moving_camera, enrolled_gallery, messages):
    enrolled_gallery.rename("Maple", name := "<b>Maple</b>")
    app = launch_window()
    app.wait_until_listed(name, "Cedar")
    app.open_settings_page("Notifications").choice_list.item(1).setCheckState(Qt.CheckState.Checked)
    app.window.close()
    moving_camera.image = render_face(MAPLE)
    [(title, body)] = launch_window().wait_until(lambda: messages)
    assert (title, "Maple" in body) == (name, False)


def test_arrival_is_announced_only_after_absence_of_cooldown(launch_window, enrolled_gallery, messages):
    app = launch_window()
    app.wait_until_listed("Cedar", "Maple")
    alerts = app.session.arrival_alerts
    alerts.set_person_selected(app.people_model.get_person("Maple").id, True)

    def get_titles(minute, kind, name, visitor=None):
        messages.clear()
        alerts.add_events([Event(kind, name, 0, 1, visitor, timestamp=1e9 + 60 * minute)])
        return [title for title, _ in messages]

    assert get_titles(0, "arrived", "Cedar") == get_titles(0, "arrived", None, 1) == []
    assert get_titles(0, "arrived", "Maple") == ["Maple"]
    assert (
        get_titles(20, "left", "Maple") == get_titles(24, "arrived", "Maple") == get_titles(25, "left", "Maple") == []
    )
    assert get_titles(30, "arrived", "Maple") == ["Maple"]
    alerts.set_visitors_included(True)
    assert get_titles(30, "arrived", None, 2) == ["Visitor 2"]
