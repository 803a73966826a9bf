import threading

import numpy as np
import pytest
from PyQt6.QtCore import Qt

from elfie.pipeline.recognizer import Recognizer
from tests.window.fakes import CEDAR, MAPLE, render_face, render_group


def test_click_on_mirrored_video_selects_face_under_cursor(launch_window, camera, enrolled_gallery):
    camera.image = render_group(MAPLE, CEDAR)
    camera.image[:, :20] = (0, 0, 255)
    app = launch_window()
    app.wait_until_named("Maple", "Cedar")
    video = app.video_view
    rect = video.get_image_rect().toRect()
    assert video.grab().toImage().pixelColor(rect.right() - 4, rect.center().y()).name() == "#ff0000"

    for name, x_fraction in (("Maple", 0.75), ("Cedar", 0.25)):
        point = rect.center()
        point.setX(rect.x() + round(x_fraction * rect.width()))
        app.click(video, point)
        assert app.frame_model.selected_face.name == name
    app.trigger(app.actions.next_face)
    app.wait_until(lambda: app.get_face_title() == "Maple")


def test_resolution_change_updates_boxes_and_aspect_ratio(launch_window, camera, enrolled_gallery):
    camera.image = render_face(MAPLE)
    app = launch_window()
    app.wait_until_named("Maple")
    camera.image = np.pad(render_face(MAPLE), ((0, 0), (400, 0), (0, 0)), "edge")
    app.wait_until(lambda: app.get_recognized_names() == ["Maple"] and app.frame_model.faces[0].box.x > 400)
    rect = app.video_view.get_image_rect()
    assert rect.width() / rect.height() == pytest.approx(2, abs=0.02)


def test_stalled_recognition_is_announced_and_its_boxes_are_dropped(
    launch_window, camera, enrolled_gallery, monkeypatch
):
    camera.image = render_face(MAPLE)
    app = launch_window()
    app.wait_until_named("Maple")
    update, unblocked = Recognizer.update, threading.Event()
    monkeypatch.setattr(Recognizer, "update", lambda *arguments: unblocked.wait(30) and update(*arguments))
    app.wait_until(lambda: app.get_face_title() == "Catching up…")
    assert "falling behind" in app.video_view.overlay_text
    assert app.frame_model.located_faces == ()
    unblocked.set()
    app.wait_until(lambda: app.get_face_title() == "Maple" and not app.video_view.overlay_text)


def test_full_screen_shows_the_video_alone_until_escape(launch_window, camera):
    app = launch_window()
    app.wait_until(lambda: app.displayed_frame)
    app.actions.diagnostics.trigger()
    app.actions.full_screen.trigger()
    app.wait_until(lambda: app.video_view.size() == app.window.size())
    assert app.actions.full_screen in app.window.actions()  # its shortcut works without the menu bar
    app.press_key(app.video_view, Qt.Key.Key_Escape)
    app.wait_until(lambda: app.diagnostics_panel.isVisible() and app.sidebar.isVisible())
    assert not app.actions.full_screen.isChecked()
    assert not app.banner.isVisible()
