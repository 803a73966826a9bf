from tests.subprocess_utils import ELFIE_COMMAND, get_command_output
from tests.window.fakes import MAPLE, render_face


def test_rename_by_another_process_is_detected(launch_window, camera, enrolled_gallery):
    camera.image = render_face(MAPLE)
    app = launch_window()
    app.wait_until_named("Maple")
    get_command_output([*ELFIE_COMMAND, "people", "rename", "Maple", "Acer"])
    app.wait_until_listed("Acer", "Cedar")
    app.wait_until_named("Acer")


def test_thumbnail_loads_on_request(launch_window, enrolled_gallery):
    app = launch_window()
    thumbnail = app.wait_until(lambda: app.people_model.get_thumbnail("Maple"))
    assert thumbnail.width() == 80
    assert app.people_model.get_thumbnail("Nobody") is None
