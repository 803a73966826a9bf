from PyQt6.QtCore import Qt

from tests.window.fakes import MAPLE, render_face


def test_slider_changes_light_field_preview(launch_window, enrolled_gallery):
    app = launch_window()
    panel = app.open_edit_dialog("Maple").pose_panel
    frontal_image = app.wait_until(lambda: panel.preview.image)
    app.press_key(panel.yaw_slider, Qt.Key.Key_End)
    assert panel.preview.image != frontal_image
    assert panel.angle_label.text == "90° right"


def test_camera_capture_mirrors_the_preview_and_the_pose_strip(launch_window, gallery):
    gallery.enroll("Maple", [render_face(MAPLE, 40)])
    app = launch_window()
    dialog = app.open_edit_dialog("Maple")
    panel = dialog.pose_panel
    frontal_image = app.wait_until(lambda: panel.preview.image)
    assert panel.pose_strip.covered_bins == {1}
    dialog.set_capture_enabled()
    assert panel.preview.image == frontal_image.mirrored(True, False)
    assert panel.pose_strip.covered_bins == {3}
