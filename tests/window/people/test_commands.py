import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QComboBox, QDialog

from tests.window.fakes import MAPLE, render_face


def test_rename_updates_face_label_and_keeps_color(launch_window, camera, enrolled_gallery):
    camera.image = render_face(MAPLE)
    app = launch_window()
    app.wait_until_named("Maple")
    app.select_person("Maple")
    color = app.people_model.get_color("Maple")
    app.trigger(app.actions.rename_person)
    prompt = app.wait_for_dialog()
    app.type_text(prompt.field, "Acer")
    app.press_key(prompt.field, Qt.Key.Key_Return)
    app.wait_until_listed("Acer", "Cedar")
    app.wait_until_named("Acer")
    assert app.people_model.get_color("Acer") == color
    assert app.people_list.current_item.name == "Acer"


@pytest.mark.usefixtures("strict_clustering")
def test_merge_of_different_people_shows_both_with_a_warning_and_can_be_undone(launch_window, enrolled_gallery):
    app = launch_window()
    app.wait_until(lambda: app.window.session.engines.engine)
    app.select_person("Cedar")
    app.trigger(app.actions.merge_person)
    prompt = app.wait_for_dialog()
    assert not prompt.confirm_button.isEnabled()
    app.type_text(prompt.findChild(QComboBox), "Ma")
    app.wait_until(lambda: "do not look alike" in app.get_notification_text(prompt))
    assert prompt.cancel_button.isDefault()
    for strip in (prompt.source_strip, prompt.target_strip):
        assert sum(tile.image is not None for tile in strip.tiles) == 3
    app.click(prompt.confirm_button)
    app.wait_until_listed("Maple")
    assert len(enrolled_gallery.photos("Maple")) == 6
    app.click(app.banner.action_button)
    app.wait_until_listed("Cedar", "Maple")


def test_enter_cancels_delete_prompt(launch_window, enrolled_gallery):
    app = launch_window()
    app.select_person("Maple")
    app.trigger(app.actions.delete_person)
    prompt = app.wait_for_dialog()
    app.press_key(prompt, Qt.Key.Key_Return)
    assert not prompt.isVisible()
    assert prompt.result() == QDialog.DialogCode.Rejected
    assert len(enrolled_gallery.people()) == 2


def test_confirmed_delete_removes_person_and_face_label(launch_window, camera, enrolled_gallery):
    camera.image = render_face(MAPLE)
    app = launch_window()
    app.wait_until_named("Maple")
    app.select_person("Maple")
    app.trigger(app.actions.delete_person)
    app.click(app.wait_for_dialog().confirm_button)
    app.wait_until_listed("Cedar")
    app.wait_until(lambda: app.frame_model.faces and not app.get_recognized_names())
    assert not app.actions.delete_person.isEnabled()


def test_import_of_exported_gallery_restores_removed_person(launch_window, enrolled_gallery, tmp_path):
    app = launch_window()
    export_path = app.export_file(app.actions.export_gallery, tmp_path / "copy.elfie")
    enrolled_gallery.remove("Maple")
    app.wait_until_listed("Cedar")
    app.drop_files(export_path)
    app.click(app.wait_for_dialog().confirm_button)
    app.wait_until_listed("Cedar", "Maple")


def test_import_of_invalid_gallery_shows_file_name(launch_window, tmp_path):
    (tmp_path / "invalid.elfie").write_text("not a gallery at all")
    app = launch_window()
    app.mock_file_dialogs(tmp_path / "invalid.elfie")
    app.actions.import_gallery.trigger()
    app.wait_until(lambda: "invalid.elfie" in app.get_notification_text())
