from elfie_app.window.widgets.dialogs import PromptDialog
from tests.history.factories import list_rows
from tests.window.fakes import CEDAR, MAPLE, render_face


def test_sightings_are_listed_newest_first_until_clear_is_confirmed(
    launch_window, moving_camera, enrolled_gallery, history
):
    moving_camera.image = render_face(MAPLE)
    app = launch_window()
    app.actions.show_sightings.trigger()
    app.wait_until(lambda: app.get_sighting_names() == ["Maple"])
    moving_camera.image = render_face(CEDAR)
    app.wait_until(lambda: app.get_sighting_names() == ["Cedar", "Maple"])
    assert not app.sightings_panel.grab().isNull()
    app.click(app.sightings_panel.clear_button)
    app.click(app.wait_for_dialog(PromptDialog).cancel_button)
    assert len(list_rows(history)) == 2
    app.click(app.sightings_panel.clear_button)
    app.confirm_prompt()
    app.wait_until(lambda: app.get_sighting_names() == ["Cedar"])
