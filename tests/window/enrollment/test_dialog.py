import threading

import cv2
import numpy as np
import pytest

from elfie_app.window.enrollment.candidates import PhotoAnalyzer
from elfie_app.window.enrollment.comparison_dialog import ComparisonDialog
from elfie_app.window.enrollment.dialog import EnrollmentDialog
from tests.window.fakes import CEDAR, MAPLE, WILLOW, render_face, save_face


@pytest.mark.parametrize("is_accepted", [False, True])
def test_closing_window_finishes_dialog_exactly_once(launch_window, is_accepted):
    app = launch_window()
    app.actions.add_person.trigger()
    dialog, results = app.wait_for_dialog(EnrollmentDialog), []
    dialog.finished.connect(results.append)
    if is_accepted:
        dialog.accept()
    app.window.close()
    assert results == [is_accepted]


def test_invalid_photos_show_reason_and_valid_photos_are_saved(launch_window, gallery, tmp_path):
    images = {
        "good": render_face(WILLOW),
        "wall": np.full((200, 200, 3), 150, np.uint8),
        "small": cv2.resize(render_face(WILLOW), None, fx=0.22, fy=0.22, interpolation=cv2.INTER_AREA),
        "dark": render_face(WILLOW) // 6,
    }
    for name, image in images.items():
        cv2.imwrite(str(tmp_path / f"{name}.png"), image)
    (tmp_path / "broken.png").write_bytes(b"no")
    app = launch_window()
    dialog = app.drop_photos(*(tmp_path / f"{name}.png" for name in [*images, "broken"]))
    assert app.get_photo_statuses(dialog) == ["Good", "No face found", "Too small", "Too dark", "Cannot be read"]

    app.remove_photo(dialog, 3)
    dialog.name_field.setText("Willow")
    app.click(dialog.save_button)
    app.wait_until_listed("Willow")
    assert len(gallery.photos("Willow")) == 2


@pytest.mark.usefixtures("strict_clustering")
def test_outlier_photo_is_left_out(launch_window, gallery, tmp_path):
    photos = [save_face(tmp_path / f"{yaw}.png", MAPLE, yaw) for yaw in (0, 10)]
    app = launch_window()
    dialog = app.drop_photos(*photos, save_face(tmp_path / "other.png", CEDAR))
    app.wait_until(lambda: app.get_photo_statuses(dialog) == ["Good", "Good", "Left out"])
    assert "shows someone else" in app.get_notification_text(dialog)
    dialog.name_field.setText("Maple")
    app.click(dialog.save_button)
    app.wait_until_listed("Maple")
    assert len(gallery.photos("Maple")) == 2


def test_duplicate_person_can_receive_the_photos(launch_window, enrolled_gallery, tmp_path):
    app = launch_window()
    dialog = app.drop_photos(save_face(tmp_path / "again.png", MAPLE, 8))
    app.wait_until(lambda: "looks like Maple" in app.get_notification_text(dialog))
    app.click(dialog.banner.action_button)
    app.wait_until(lambda: len(enrolled_gallery.photos("Maple")) == 4)
    assert [person.name for person in enrolled_gallery.people()] == ["Cedar", "Maple"]


@pytest.mark.usefixtures("strict_clustering")
def test_user_selects_the_person_when_there_is_no_majority(launch_window, gallery, tmp_path):
    paths = [save_face(tmp_path / f"{index}-{yaw}.png", index, yaw) for index in (MAPLE, CEDAR) for yaw in (0, 10)]
    app = launch_window()
    dialog = app.drop_photos(*paths)
    dialog.name_field.setText("Cedar")
    app.wait_until(lambda: "different people" in app.get_notification_text(dialog))
    assert not dialog.save_button.isEnabled()
    dialog.photo_grid.select_row(3)
    app.click(dialog.use_photo_button)
    app.wait_until(lambda: app.get_photo_statuses(dialog) == ["Left out", "Left out", "Good", "Good"])
    app.click(dialog.save_button)
    app.wait_until_listed("Cedar")
    assert len(gallery.enroll("Cedar", paths[2:]).already_there) == len(gallery.photos("Cedar")) == 2


@pytest.mark.parametrize("second_index", [MAPLE, CEDAR])
@pytest.mark.usefixtures("strict_clustering")
def test_save_during_validation_waits_for_its_result(launch_window, gallery, tmp_path, monkeypatch, second_index):
    validate_portraits, unblocked = PhotoAnalyzer.validate_portraits, threading.Event()
    monkeypatch.setattr(
        PhotoAnalyzer, "validate_portraits", lambda *arguments: unblocked.wait(30) and validate_portraits(*arguments)
    )
    app = launch_window()
    dialog = app.drop_photos(save_face(tmp_path / "a.png", MAPLE), save_face(tmp_path / "b.png", second_index, 10))
    dialog.name_field.setText("Maple")
    app.click(dialog.save_button)
    unblocked.set()
    if second_index == MAPLE:
        app.wait_until_listed("Maple")
    else:
        app.wait_until(lambda: "different people" in app.get_notification_text(dialog))
        assert gallery.people() == []


def test_photo_is_moved_on_save_and_undo_moves_it_back(launch_window, enrolled_gallery):
    def get_photo_counts():
        return [person.photo_count for person in enrolled_gallery.people()]

    app = launch_window()
    dialog = app.open_edit_dialog("Maple")
    dialog.photo_grid.select_row(0)
    app.click(dialog.move_photo_button)
    prompt = app.wait_for_dialog(ComparisonDialog)
    prompt.target_box.setCurrentText("Cedar")
    app.click(prompt.confirm_button)
    assert get_photo_counts() == [3, 3]
    app.click(dialog.save_button)
    app.wait_until(lambda: get_photo_counts() == [4, 2])
    app.trigger(app.actions.undo)
    app.wait_until(lambda: get_photo_counts() == [3, 3])
