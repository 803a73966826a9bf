import time

from elfie.history.times import SECONDS_PER_DAY
from elfie_app.window.session.capture_thread import SourcePhase
from elfie_app.window.session.source_spec import make_source_spec
from elfie_app.window.widgets.dialogs import PromptDialog
from tests.history.factories import add_records, list_rows, make_record
from tests.media.fakes import write_video
from tests.window.fakes import MAPLE, render_face


def launch_with_sighting(launch_window, camera, spec=None):
    camera.image = render_face(MAPLE)
    app = launch_window(spec)
    app.actions.show_sightings.trigger()
    app.wait_until(lambda: app.get_sighting_names() == ["Maple"])
    return app


def test_sighting_survives_restart_without_crop_and_notice_is_shown_once(
    launch_window, moving_camera, enrolled_gallery, history
):
    app = launch_with_sighting(launch_window, moving_camera)
    assert app.sightings_panel.list_view.entries[0].crop_jpeg
    assert "for 30 days" in app.get_notification_text()
    app.window.close()
    assert b"JFIF" not in history.path.read_bytes()
    [(_, start, end)] = list_rows(history)
    app = launch_window()
    app.wait_until(lambda: list_rows(history)[-1][2] > end)
    app.actions.show_sightings.trigger()
    assert app.wait_until(lambda: app.sightings_panel.list_view.entries)[-1].record.start == start
    assert app.get_notification_text() == ""


def test_still_face_is_named_but_not_recorded(launch_window, camera, enrolled_gallery, history):
    camera.image = render_face(MAPLE)
    app = launch_window()
    app.wait_until_named("Maple")
    app.window.close()
    assert not history.path.exists()


def test_nothing_is_stored_while_history_is_off(launch_window, moving_camera, enrolled_gallery, history):
    app = launch_window()
    app.open_settings_page("History").recording.check_box.setChecked(False)
    app.window.close()
    moving_camera.image = render_face(MAPLE)
    app = launch_window()
    app.wait_until(lambda: app.session.presence.list_arrivals()[0])
    app.window.close()
    assert not history.path.exists()


def test_rejecting_name_withdraws_sighting(launch_window, moving_camera, enrolled_gallery, history):
    app = launch_with_sighting(launch_window, moving_camera)
    app.trigger(app.actions.reject_name)
    app.wait_until(lambda: app.get_sighting_names() == [])
    app.window.close()
    assert list_rows(history) == []


def test_renaming_person_in_view_keeps_one_row(launch_window, moving_camera, enrolled_gallery, history):
    app = launch_with_sighting(launch_window, moving_camera)
    enrolled_gallery.rename("Maple", "Acer")
    app.wait_until_named("Acer")
    app.window.close()
    assert [row[0] for row in list_rows(history)] == ["Acer"]


def test_stepping_back_and_replaying_add_no_rows(launch_window, camera, enrolled_gallery, history, tmp_path):
    path = write_video(tmp_path / "clip.avi", [render_face(MAPLE, yaw) for yaw in range(12)], fps=20)
    app = launch_with_sighting(launch_window, camera, make_source_spec(path))
    app.wait_until(lambda: app.source.state.phase is SourcePhase.ENDED)
    for index in range(10, 5, -1):
        app.actions.step_back.trigger()
        app.wait_until(lambda index=index: (update := app.frame_model.latest_update) and update.frame_index == index)
    app.actions.play.trigger()
    app.wait_until(lambda: app.source.state.phase is SourcePhase.ENDED and app.get_recognized_names())
    app.window.close()
    assert [row[0] for row in list_rows(history)] == ["Maple"]


def test_shorter_retention_erases_only_after_confirmation(launch_window, enrolled_gallery, history):
    start = time.time() - 10 * SECONDS_PER_DAY
    add_records(history, make_record("Maple", start, start + 1))
    app = launch_window()
    page = app.open_settings_page("History")
    for should_confirm in (False, True):
        assert (page.retention.combo_box.currentText(), len(list_rows(history))) == ("30 days", 1)
        page.retention.combo_box.setCurrentText("7 days")
        [prompt] = app.wait_until(lambda: [item for item in page.findChildren(PromptDialog) if item.isVisible()])
        app.click(prompt.confirm_button if should_confirm else prompt.cancel_button)
    app.wait_until(lambda: (history.read_retention_days(), list_rows(history)) == (7, []))
