"""Scanning, stepping through and exporting a recording in the window."""

import threading
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PyQt6.QtCore import QPoint, Qt

from elfie.errors import Cancelled
from elfie.formatting import TRACK_LIMIT_MESSAGE
from elfie.media.sources import open_source
from elfie.pipeline.recognizer import Recognizer
from elfie.scan.scanner import Scanner
from elfie_app.window.enrollment.dialog import EnrollmentDialog
from elfie_app.window.live.recording_commands import VideoExportDialog
from elfie_app.window.session.scan_model import ScanPhase
from elfie_app.window.session.source_spec import make_source_spec
from tests.media.fakes import write_video
from tests.window.fakes import CEDAR, MAPLE, render_face


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """Maple for 3 s, nobody for 1 s and Cedar for 2 s, at 10 frames per second."""
    empty = np.full_like(render_face(MAPLE), 150)
    frames = [render_face(MAPLE)] * 30 + [empty] * 10 + [render_face(CEDAR)] * 20
    return write_video(
        tmp_path_factory.mktemp("video") / "door.avi", [np.roll(frame, index, 1) for index, frame in enumerate(frames)]
    )


@pytest.fixture
def open_paused(launch_window, video):
    def open_window():
        app = launch_window(make_source_spec(video))
        app.wait_until(lambda: app.frame_model.latest_update)
        app.source.step_frames(0)
        app.wait_until(lambda: not app.frame_model.is_playing)
        return app

    return open_window


def wait_for_result(app, index):
    model = app.frame_model
    app.wait_until(
        lambda: model.latest_update and model.latest_update.frame_index == index == app.displayed_frame.frame.index
    )


def test_scan_fills_lanes_that_seek_and_follow_a_rename(open_paused, enrolled_gallery):
    app = open_paused()
    panel = app.window.scan_panel
    app.click(panel.scan_button)
    app.wait_until(lambda: panel.status_label.text == "Found 2 people.")
    maple, cedar = panel.lane_view.lanes
    assert (maple.name, cedar.name) == ("Maple", "Cedar")
    app.click(panel.lane_view, panel.lane_view.get_bar_rect(1, cedar.sightings[0]).center().toPoint())
    wait_for_result(app, round(10 * cedar.sightings[0].start))
    app.click(panel.lane_view, QPoint(50, 10))
    wait_for_result(app, round(10 * maple.sightings[0].start))
    enrolled_gallery.rename("Cedar", "Oak")
    app.wait_until(lambda: [lane.name for lane in panel.lane_view.lanes] == ["Maple", "Oak"])
    app.actions.demo.trigger()
    app.wait_until(lambda: panel.isHidden() and not panel.lane_view.lanes)


def test_cancel_stops_the_scan_and_keeps_its_lanes(open_paused, enrolled_gallery, monkeypatch):
    scan_recording, stopped = Scanner.scan_recording, threading.Event()

    def scan_until_cancelled(scanner, path, progress, on_update):
        on_update(scan_recording(scanner, path))
        try:
            while not stopped.wait(0.01):
                progress(1, 2)
        except Cancelled:
            stopped.set()
            raise

    monkeypatch.setattr(Scanner, "scan_recording", scan_until_cancelled)
    app = open_paused()
    app.trigger(app.actions.scan_video)
    app.wait_until(lambda: "2 people so far" in app.window.scan_panel.status_label.text)
    app.click(app.window.scan_panel.cancel_button)
    app.wait_until(stopped.is_set)
    assert (app.session.scan.phase, len(app.session.scan.lanes)) == (ScanPhase.STOPPED, 2)


def test_click_on_a_sighting_seeks_to_its_start(open_paused, enrolled_gallery):
    app = open_paused()
    app.source.seek(50)
    app.wait_until_named("Cedar")
    app.actions.show_sightings.trigger()
    view = app.sightings_panel.list_view
    app.wait_until(lambda: [entry for entry in view.entries if entry.record.name == "Cedar"])
    app.source.seek(35)
    wait_for_result(app, 35)
    row = next(
        row for row, item in enumerate(view.item_model.items) if hasattr(item, "record") and item.record.name == "Cedar"
    )
    app.click(view.viewport(), view.visualRect(view.model().index(row, 0)).center())
    wait_for_result(app, 50)


def test_step_back_rewinds_the_plot_and_keeps_who_is_this(open_paused, gallery):
    app = open_paused()
    app.source.seek(0)
    wait_for_result(app, 0)
    app.source.seek(25)
    wait_for_result(app, 25)
    history = app.frame_model.history
    assert history.samples[-1].time - history.samples[0].time > 1  # the preroll
    first_sample = history.samples[0]
    app.press_key(app.video_view, Qt.Key.Key_Left)
    wait_for_result(app, 24)
    samples = app.frame_model.history.samples
    assert (samples[0], samples[-1].frame_index) == (first_sample, 24)
    app.click(app.posterior_panel.enroll_button)
    dialog = app.wait_for_dialog(EnrollmentDialog)
    app.wait_until(lambda: dialog.model.usable_candidates)


def test_snapshot_has_the_frames_size_and_the_box(open_paused, enrolled_gallery, tmp_path):
    app = open_paused()
    app.source.seek(20)
    wait_for_result(app, 20)
    image = cv2.imread(app.export_file(app.actions.save_snapshot, tmp_path / "snapshot.png"))
    assert 0 < (image != app.displayed_frame.frame.image).any(axis=2).mean() < 0.1


def test_export_hides_faces_and_refuses_to_overwrite_the_source(open_paused, enrolled_gallery, video, tmp_path):
    app, original_bytes = open_paused(), video.read_bytes()
    for path in (video, tmp_path / "shared.mp4"):
        app.mock_file_dialogs(path)
        app.trigger(app.actions.export_video)
        dialog = app.wait_for_dialog(VideoExportDialog)
        dialog.blur_box.setCurrentText("Hide all faces")
        assert not dialog.labels_box.isChecked()
        app.click(dialog.confirm_button)
    app.wait_until(lambda: str(path) in app.get_status_message())
    assert video.read_bytes() == original_bytes
    with open_source(path) as source:
        contrasts = [np.ptp(frame.image[160:240, 165 + frame.index : 235 + frame.index, 1]) for frame in source]
    assert len(contrasts) == 60
    assert max(contrasts) < 0.3 * np.ptp(render_face(MAPLE)[160:240, 165:235, 1])


def test_track_limit_is_reported_once(open_paused, gallery, monkeypatch):
    update = Recognizer.update
    monkeypatch.setattr(
        Recognizer, "update", lambda *arguments: replace(update(*arguments), is_track_limit_reached=True)
    )
    app = open_paused()
    assert app.get_notification_text() == TRACK_LIMIT_MESSAGE
    app.banner.dismiss_notification()
    app.source.seek(45)
    wait_for_result(app, 45)
    assert app.get_notification_text() == ""
