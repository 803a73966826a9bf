import cv2

from elfie_app.window.enrollment.face_picker import FacePicker
from tests.window.fakes import CEDAR, MAPLE, render_face, render_group


def test_face_selected_in_group_photo_is_enrolled(launch_window, camera, tmp_path):
    cv2.imwrite(str(tmp_path / "two.png"), render_group(MAPLE, CEDAR))
    app = launch_window()
    dialog = app.drop_photos(tmp_path / "two.png")
    dialog.name_field.setText("On the right")
    assert app.get_photo_statuses(dialog) == ["Pick 1 of 2 faces"]
    assert not dialog.save_button.isEnabled()

    app.click(
        dialog.photo_grid.viewport(), dialog.photo_grid.visualRect(dialog.photo_grid.model().index(0, 0)).center()
    )
    picker = app.wait_for_dialog(FacePicker)
    app.click(picker.view, picker.view.map_from_image(600, 200).toPoint())
    app.click(picker.confirm_button)
    app.click(dialog.save_button)
    camera.image = render_face(CEDAR, 10)
    app.wait_until_named("On the right")
