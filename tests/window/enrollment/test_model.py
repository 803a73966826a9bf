import threading

from elfie_app.window.enrollment.candidates import PhotoAnalyzer
from tests.window.fakes import MAPLE, UNKNOWN_INDEX, WILLOW, save_face


def test_cancel_discards_pending_and_running_analysis(launch_window, tmp_path, monkeypatch):
    create_candidates, unblocked = PhotoAnalyzer.create_candidates, threading.Event()
    monkeypatch.setattr(
        PhotoAnalyzer, "create_candidates", lambda *arguments: unblocked.wait(30) and create_candidates(*arguments)
    )
    app = launch_window()
    dialog = app.open_enrollment_dialog()
    app.drop_files(*(save_face(tmp_path / f"{index}.png", index) for index in range(3)), target=dialog)
    app.click(dialog.cancel_reading_button)
    unblocked.set()
    app.drop_files(save_face(tmp_path / "after.png", UNKNOWN_INDEX), target=dialog)
    app.wait_until(lambda: dialog.model.candidates and not dialog.model.pending_paths)
    assert [item.label for item in dialog.model.candidates] == ["after.png"]


def test_save_applies_rename_removal_and_additions(launch_window, enrolled_gallery, tmp_path):
    removed_id = enrolled_gallery.photos("Maple")[0].id
    app = launch_window()
    dialog = app.open_edit_dialog("Maple")
    app.remove_photo(dialog, 0)
    app.mock_file_dialogs(*(save_face(tmp_path / f"{yaw}.png", MAPLE, yaw) for yaw in (8, -8)))
    app.click(dialog.choose_photos_button)
    app.wait_until(lambda: len(dialog.model.usable_candidates) == 4)
    dialog.name_field.setText("Acer")
    app.click(dialog.save_button)
    app.wait_until(lambda: app.get_status_message() == "Added 2 photos of Acer")
    photo_ids = [photo.id for photo in enrolled_gallery.photos("Acer")]
    assert len(photo_ids) == 4
    assert removed_id not in photo_ids


def test_name_conflict_is_reported_and_saves_nothing(launch_window, enrolled_gallery):
    app = launch_window()
    dialog = app.open_edit_dialog("Maple")
    app.remove_photo(dialog, 0)
    dialog.name_field.setText("cedar")
    app.click(dialog.save_button)
    app.wait_until(lambda: "enrolled already" in app.get_notification_text(dialog))
    assert len(enrolled_gallery.photos("Maple")) == 3


def test_removing_and_adding_the_only_photo_keeps_the_person(launch_window, gallery, tmp_path):
    path = save_face(tmp_path / "only.png", WILLOW)
    gallery.enroll("Willow", [path])
    app = launch_window()
    dialog = app.open_edit_dialog("Willow")
    app.remove_photo(dialog, 0)
    app.drop_files(path, target=dialog)
    app.click(dialog.save_button)
    app.wait_until(app.get_status_message)
    assert [(person.name, person.photo_count) for person in gallery.people()] == [("Willow", 1)]
