import numpy as np
import pytest

from elfie_app.window.enrollment.dialog import EnrollmentDialog
from elfie_app.window.widgets.person_picker import PersonPicker
from tests.history.factories import list_rows
from tests.window.fakes import MAPLE, UNKNOWN_INDEX, render_face


def show_visitor(app, camera, identity_index=UNKNOWN_INDEX):
    """Show a face until it has a visit, and wait until it has left."""
    camera.image = render_face(identity_index)
    app.actions.show_visitors.trigger()
    app.wait_until(lambda: any(visitor.visits for visitor in app.session.visitors_model.items))
    camera.image = np.full_like(camera.image, 120)
    app.wait_until(lambda: not app.frame_model.faces)


@pytest.fixture
def app(launch_window, moving_camera, gallery):
    app = launch_window()
    show_visitor(app, moving_camera)
    return app


def save_enrollment(app, name=""):
    dialog = app.wait_for_dialog(EnrollmentDialog)
    app.type_text(dialog.name_field, name)
    app.wait_until(lambda: dialog.model.get_portraits(is_stored=False) and not dialog.model.is_busy)
    app.click(dialog.save_button)


def test_enrolled_visitor_gets_past_visit(app, gallery, history):
    [visit] = app.session.galleries.visitors.get_visitor(1).visits
    assert not app.visitors_panel.grab().isNull()
    app.click(app.visitors_panel.enroll_button)
    save_enrollment(app, "Rowan")
    assert app.wait_until(lambda: list_rows(history)) == [("Rowan", visit.start, visit.end)]
    assert (app.get_visitor_labels(), [person.name for person in gallery.people()]) == ([], ["Rowan"])


def test_visitor_is_added_to_enrolled_person(launch_window, moving_camera, gallery, history):
    app = launch_window()
    show_visitor(app, moving_camera, MAPLE)
    gallery.enroll("Maple", render_face(MAPLE, 20))
    app.click(app.visitors_panel.add_button)
    app.wait_for_dialog(PersonPicker).name_box.setCurrentText("Maple")
    app.confirm_prompt()
    save_enrollment(app)
    assert [row[0] for row in app.wait_until(lambda: list_rows(history))] == ["Maple"]
    assert gallery.people()[0].photo_count > 1


def test_ignored_visitor_gets_no_new_number_or_visit(app, moving_camera):
    app.click(app.visitors_panel.ignore_button)
    [before] = app.session.galleries.visitors.get_visitors()
    moving_camera.image = render_face(UNKNOWN_INDEX)
    app.wait_until(lambda: app.session.galleries.visitors.get_visitor(1).time > before.time + 1)
    [after] = app.session.galleries.visitors.get_visitors()
    assert (after.is_ignored, after.visits) == (True, before.visits)


def test_visitor_is_forgotten_at_exit_by_default(app, history):
    app.window.close()
    assert not history.path.exists()


def test_remembered_visitor_is_matched_after_restart_until_setting_is_off(app, launch_window, moving_camera, history):
    app.open_settings_page("History").remembering.check_box.setChecked(True)
    app.window.close()
    app.wait_until(lambda: history.path.exists() and b"PNG" in history.path.read_bytes())
    moving_camera.image = render_face(UNKNOWN_INDEX, 10)
    app = launch_window()
    assert app.wait_until(lambda: app.session.presence.list_arrivals()[0])[0].visitor == 1
    assert app.get_visitor_labels() == ["Visitor 1"]
    app.open_settings_page("History").remembering.check_box.setChecked(False)
    app.wait_until(lambda: not any(marker in history.path.read_bytes() for marker in (b"PNG", b"JFIF")))
