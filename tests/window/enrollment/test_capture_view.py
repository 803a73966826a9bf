from PyQt6.QtCore import Qt

from elfie_app.window.enrollment.dialog import EnrollmentDialog
from tests.window.fakes import WILLOW, render_face


def test_guided_capture_enrolls_three_poses(launch_window, camera, gallery):
    app = launch_window()
    app.click(app.people_panel.add_button)
    dialog = app.wait_for_dialog(EnrollmentDialog)
    app.click(dialog.start_capture_button)
    app.wait_until(lambda: dialog.capture_view.guided_capture.hint == "No face in view")
    for captured_count, (prompt, yaw) in enumerate((("straight", 0), ("left", -35), ("right", 35)), 1):
        assert prompt in dialog.capture_view.guided_capture.current_step.prompt
        camera.image = render_face(WILLOW, yaw)
        app.wait_until(lambda captured_count=captured_count: len(dialog.model.usable_candidates) == captured_count)
    assert dialog.capture_view.isHidden()
    assert dialog.pose_panel.pose_strip.covered_bins == {1, 2, 3}
    assert not dialog.save_button.isEnabled()

    app.type_text(dialog.name_field, "Willow")
    app.press_key(dialog.name_field, Qt.Key.Key_Return)
    app.wait_until_named("Willow")
    assert len(gallery.photos("Willow")) == 3


def test_manual_snapshot_is_added_and_cancel_saves_nothing(launch_window, camera, gallery):
    camera.image = render_face(WILLOW)
    app = launch_window()
    dialog = app.open_enrollment_dialog()
    app.click(dialog.start_capture_button)
    app.wait_until(lambda: dialog.model.usable_candidates)
    app.click(dialog.snapshot_button)
    app.wait_until(lambda: "Snapshot" in [item.label for item in dialog.model.usable_candidates])
    dialog.name_field.setText("Willow")
    app.press_key(dialog, Qt.Key.Key_Escape)
    assert not gallery.path.exists()
