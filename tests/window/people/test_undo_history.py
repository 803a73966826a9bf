from elfie.gallery.database import GalleryError
from elfie.gallery.gallery import Gallery


def delete_person(app, name):
    app.select_person(name)
    app.trigger(app.actions.delete_person)
    app.click(app.wait_for_dialog().confirm_button)
    app.wait_until(lambda: app.get_notification_text() == f"Deleted {name}")


def test_deletions_leave_the_disk_and_are_undone_in_reverse_order(launch_window, enrolled_gallery):
    expected_people = enrolled_gallery.people()
    app = launch_window()
    assert not app.actions.undo.isEnabled()
    delete_person(app, "Maple")
    delete_person(app, "Cedar")
    assert b"Maple" not in enrolled_gallery.path.read_bytes()
    app.click(app.banner.action_button)
    app.wait_until_listed("Cedar")
    assert app.get_notification_text() == ""
    app.trigger(app.actions.undo)
    app.wait_until_listed("Cedar", "Maple")
    assert enrolled_gallery.people() == expected_people
    assert not app.actions.undo.isEnabled()


def test_undo_can_be_retried_after_a_failed_write(launch_window, enrolled_gallery, monkeypatch):
    def raise_disk_full(*_):
        raise GalleryError("the disk is full")

    app = launch_window()
    delete_person(app, "Maple")
    with monkeypatch.context() as patch:
        patch.setattr(Gallery, "undo", raise_disk_full)
        app.trigger(app.actions.undo)
        app.wait_until(lambda: app.get_notification_text() == "The disk is full")
    app.trigger(app.actions.undo)
    app.wait_until_listed("Cedar", "Maple")
