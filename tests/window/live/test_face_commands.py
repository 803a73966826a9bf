from elfie.pipeline.results import Status
from elfie_app.window.enrollment.dialog import EnrollmentDialog
from tests.window.fakes import CEDAR, MAPLE, UNKNOWN_INDEX, render_face, render_group


def test_unknown_face_can_be_enrolled_from_video(launch_window, camera, gallery):
    camera.image = render_face(UNKNOWN_INDEX)
    app = launch_window()
    app.wait_until(lambda: app.frame_model.selected_face and app.frame_model.selected_face.status is Status.UNKNOWN)
    app.click(app.posterior_panel.enroll_button)
    dialog = app.wait_for_dialog(EnrollmentDialog)
    app.type_text(dialog.name_field, "Rowan")
    assert gallery.people() == []
    app.click(dialog.save_button)
    app.wait_until_named("Rowan")
    app.wait_until_listed("Rowan")


def test_reject_removes_name_without_changing_gallery(launch_window, camera, enrolled_gallery):
    camera.image = render_face(MAPLE)
    revision = enrolled_gallery.revision
    app = launch_window()
    app.wait_until(lambda: app.posterior_panel.reject_button.text() == "This Is Not Maple")
    app.click(app.posterior_panel.reject_button)
    app.wait_until(lambda: app.frame_model.faces and not app.get_recognized_names())
    assert enrolled_gallery.revision == revision


def test_actions_update_synchronously_with_selection(launch_window, camera, enrolled_gallery):
    camera.image = render_group(MAPLE, CEDAR)
    app = launch_window()
    app.wait_until_named("Maple", "Cedar")
    for face in app.frame_model.faces:
        app.frame_model.select_track(face.track)
        assert app.actions.reject_name.text() == f"This Is Not {face.name}"


def test_person_enrolled_twice_can_be_merged_from_the_live_view(launch_window, camera, enrolled_gallery):
    enrolled_gallery.add("Acer", [photo.portrait for photo in enrolled_gallery.photos("Maple")])
    camera.image = render_face(MAPLE)
    app = launch_window()
    app.click(app.posterior_panel.merge_button)
    assert not app.posterior_panel.add_photos_button.isVisible()
    prompt = app.wait_for_dialog()
    target_name = prompt.target_name
    app.click(prompt.confirm_button)
    app.wait_until_named(target_name)
    assert sorted(app.get_listed_names()) == sorted([target_name, "Cedar"])
