import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QTextDocument
from PyQt6.QtWidgets import QAbstractButton, QAbstractSlider, QComboBox, QLabel, QLineEdit, QListView, QScrollBar

from elfie.media.cameras import CameraSource
from elfie_app.window.formatting import escape_tooltip
from tests.window.fakes import MAPLE, render_face


def test_markup_in_name_is_displayed_as_plain_text(launch_window, camera, enrolled_gallery):
    name = "<b>R&D</b>"
    enrolled_gallery.rename("Maple", name)
    camera.image = render_face(MAPLE)
    app = launch_window()
    app.wait_until(lambda: app.get_face_title() == name)
    app.wait_until(lambda: app.posterior_panel.reject_button.text() == "This Is Not <b>R&&D</b>")
    app.select_person(name)
    app.trigger(app.actions.delete_person)
    assert app.wait_for_dialog().heading.text() == f"Delete {name}?"
    assert {label.textFormat() for label in app.window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}
    document = QTextDocument()
    document.setHtml(escape_tooltip(name))
    assert document.toPlainText() == name


@pytest.fixture
def full_layout(launch_window, camera, enrolled_gallery):
    """The driver and the enrollment dialog, with every optional panel and button visible."""
    camera.image = render_face(MAPLE)
    app = launch_window()
    app.actions.diagnostics.trigger()
    app.wait_until(app.posterior_panel.reject_button.isVisible)
    app.actions.settings.trigger()
    dialog = app.open_enrollment_dialog()
    dialog.set_capture_enabled()
    app.wait_until(dialog.banner.isVisible)
    return app, dialog


def test_every_control_has_accessible_name(full_layout):
    app, _ = full_layout
    controls = [
        control
        for control in app.window.findChildren((QAbstractButton, QAbstractSlider, QComboBox, QLineEdit, QListView))
        if control.isVisible() and not isinstance(control, QScrollBar) and not isinstance(control.parent(), QLineEdit)
    ]
    assert controls
    assert [control for control in controls if not (control.accessibleName() or getattr(control, "text", str)())] == []


def test_windows_fit_1280_by_720_screen(full_layout):
    app, dialog = full_layout
    for window in (app.window, dialog):
        assert window.minimumSizeHint().width() <= 1280
        assert window.minimumSizeHint().height() <= 660  # leaves room for a title bar and a taskbar


@pytest.mark.parametrize("hide_method", ["hide", "showMinimized"])
def test_hidden_window_skips_camera_frames_and_keeps_recognizing(
    launch_window, camera, enrolled_gallery, monkeypatch, hide_method
):
    skip_times = []
    monkeypatch.setattr(CameraSource, "skip_to", lambda _, seconds: skip_times.append(seconds))
    app = launch_window()
    app.wait_until(lambda: camera.frame_count > 5)
    assert not skip_times
    getattr(app.window, hide_method)()
    camera.image = render_face(MAPLE)
    app.wait_until(lambda: skip_times and any(face.name == "Maple" for face in app.window.session.frame_model.faces))
    app.window.showNormal()
    skip_count, frame_count = len(skip_times), camera.frame_count
    app.wait_until(lambda: camera.frame_count > frame_count + 5)
    assert len(skip_times) <= skip_count + 1
