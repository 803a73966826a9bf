import threading

import pytest
from PyQt6.QtWidgets import QPlainTextEdit

from elfie.gallery.database import GalleryError
from elfie.gallery.gallery import Gallery
from elfie_app.window.enrollment.comparison_dialog import ComparisonDialog
from elfie_app.window.enrollment.dialog import EnrollmentDialog
from elfie_app.window.people.batch_enrollment import run_batch_enrollment
from elfie_app.window.session.workers import Job
from tests.window.fakes import CEDAR, MAPLE, WILLOW, save_face


def test_directory_per_person_is_enrolled_and_skipped_photos_are_listed(launch_window, tmp_path):
    save_face(tmp_path / "Maple" / "1.png", MAPLE)
    save_face(tmp_path / "Cedar" / "1.png", CEDAR)
    (tmp_path / "Cedar" / "empty.jpg").touch()
    app = launch_window()
    app.drop_files(tmp_path)
    app.click(app.wait_for_dialog().confirm_button)
    app.wait_until(lambda: app.get_notification_text() == "Added 2 photos of 2 people. 1 could not be used.")
    app.wait_until_listed("Cedar", "Maple")
    app.click(app.banner.details_button)
    assert "empty.jpg: the file is empty" in app.wait_for_dialog().findChild(QPlainTextEdit).toPlainText()


def test_cancel_keeps_and_reports_completed_people(launch_window, tmp_path, monkeypatch):
    for name, identity_index in (("A", MAPLE), ("B", CEDAR), ("C", WILLOW)):
        save_face(tmp_path / name / "1.png", identity_index)
    enroll, unblocked = Gallery.enroll, threading.Event()
    monkeypatch.setattr(
        Gallery,
        "enroll",
        lambda gallery, name, *arguments, **options: (
            (name == "A" or unblocked.wait(30)) and enroll(gallery, name, *arguments, **options)
        ),
    )
    app = launch_window()
    app.mock_file_dialogs(tmp_path)
    app.actions.add_directory.trigger()
    app.click(app.wait_for_dialog().confirm_button)
    app.wait_until_listed("A")
    app.wait_until(lambda: app.get_job_text() == "Adding 3 people…")
    app.cancel_job()
    unblocked.set()
    app.wait_until(lambda: app.get_notification_text() == "Added 1 photo of 1 person. The rest were cancelled.")


def test_gallery_error_ends_batch_and_is_reported_once(gallery, tmp_path, monkeypatch):
    photos_by_name = {name: [save_face(tmp_path / f"{name}.png", index)] for index, name in enumerate("ABC")}
    enroll, attempted_names = gallery.enroll, []

    def enroll_until_disk_full(name, *arguments, **options):
        attempted_names.append(name)
        if name != "A":
            raise GalleryError("the disk is full")
        return enroll(name, *arguments, **options)

    monkeypatch.setattr(gallery, "enroll", enroll_until_disk_full)
    notification = run_batch_enrollment(photos_by_name, [], gallery, Job()).create_notification()
    assert attempted_names == ["A", "B"]
    assert notification.text == "Added 1 photo of 1 person. The rest could not be added: The disk is full."
    assert notification.is_warning


def test_duplicate_in_a_flat_directory_is_reported_and_can_be_merged(launch_window, tmp_path):
    save_face(tmp_path / "Acer.png", MAPLE)
    save_face(tmp_path / "Maple.png", MAPLE, 8)
    app = launch_window()
    app.drop_files(tmp_path)
    app.click(app.wait_for_dialog().confirm_button)
    app.wait_until(lambda: app.get_notification_text().endswith("Maple looks like Acer."))
    app.wait_until_listed("Acer", "Maple")
    app.click(app.banner.action_button)
    app.click(app.wait_for_dialog(ComparisonDialog).confirm_button)
    app.wait_until_listed("Acer")


@pytest.mark.usefixtures("strict_clustering")
def test_person_without_a_majority_can_be_reviewed(launch_window, tmp_path):
    for name, identity_index in (("A/1", MAPLE), ("A/2", CEDAR), ("B/1", WILLOW)):
        save_face(tmp_path / f"{name}.png", identity_index)
    app = launch_window()
    app.drop_files(tmp_path)
    app.click(app.wait_for_dialog().confirm_button)
    app.wait_until(lambda: "The photos of A show more than one person" in app.get_notification_text())
    app.click(app.banner.action_button)
    dialog = app.wait_for_dialog(EnrollmentDialog)
    app.wait_until(lambda: app.get_photo_statuses(dialog) == ["Left out"] * 2)
    assert (dialog.name_field.text(), app.get_listed_names()) == ("A", ["B"])
