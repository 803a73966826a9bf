import csv
from datetime import date, datetime, timedelta

import pytest

from elfie.history.attendance import Attendance
from elfie_app.window.history import dialog as dialog_module
from elfie_app.window.history.dialog import HistoryDialog
from elfie_app.window.history.tables import Absence
from elfie_app.window.widgets.person_picker import PersonPicker
from tests.history.factories import add_records, list_rows, make_record

YESTERDAY = date.today() - timedelta(days=1)


def make_visit(name, age_days, hour):
    start = datetime.fromisoformat(f"{date.today() - timedelta(days=age_days)}T{hour:02}:00").timestamp()
    return make_record(name, start, start + 600)


@pytest.fixture
def app(launch_window, enrolled_gallery, history):
    visits = [("Cedar", 20, 9), ("Maple", 2, 9), ("Cedar", 1, 10), ("Maple", 1, 11), ("Maple", 1, 15)]
    add_records(history, *(make_visit(*visit) for visit in visits))
    app = launch_window()
    app.wait_until_listed("Cedar", "Maple")
    return app


def open_history(app):
    app.actions.show_history.trigger()
    return app.wait_for_dialog(HistoryDialog)


def wait_until_shown(app, dialog, *names):
    app.wait_until(lambda: [entry.record.name for entry in dialog.sighting_table.entries] == list(names))


def test_sightings_are_grouped_by_day_and_filtered(app):
    dialog = open_history(app)
    filters = dialog.filter_bar
    wait_until_shown(app, dialog, "Maple", "Maple", "Cedar", "Maple")
    assert [index for index, item in enumerate(dialog.sighting_table.item_model.items) if isinstance(item, date)] == [
        0,
        4,
    ]
    assert not dialog.grab().isNull()
    app.type_text(filters.search_field, "ced")
    wait_until_shown(app, dialog, "Cedar")
    filters.range_box.setCurrentText("Last 30 days")
    wait_until_shown(app, dialog, "Cedar", "Cedar")
    filters.search_field.clear()
    filters.person_box.setCurrentText("Maple")
    filters.first_day_field.setDate(YESTERDAY)
    wait_until_shown(app, dialog, "Maple", "Maple")
    assert filters.range_box.currentText() == "Custom"


def test_scrolling_to_end_loads_more_rows(app, history, monkeypatch):
    monkeypatch.setattr(dialog_module, "PAGE_ROW_COUNT", 23)
    add_records(history, *(make_visit("Cedar", 3, hour) for hour in range(4, 24)))
    table = open_history(app).sighting_table
    app.wait_until(lambda: len(table.entries) == 23)
    table.scrollToBottom()
    app.wait_until(lambda: len(table.entries) == 24)


def test_daily_table_shows_absences_and_is_exported(app, tmp_path):
    dialog = open_history(app)
    dialog.tabs.setCurrentIndex(1)
    model = dialog.daily_table.item_model
    texts = [model.get_text(item) for item in app.wait_until(lambda: model.items)]
    assert texts[:2] == ["Today", "Absent: Cedar, Maple"]
    assert texts[4] == "Maple, first in 11:00:00, last out 15:10:00, present for 20 min 00 s"
    assert not dialog.grab().isNull()
    dialog.filter_bar.person_box.setCurrentText("Cedar")
    app.wait_until(lambda: [type(item) for item in model.items] == [Absence, Attendance, *[Absence] * 5])
    assert not dialog.grab().isNull()
    app.mock_file_dialogs(path := tmp_path / "days.csv")
    app.click(dialog.export_button)
    app.wait_until(path.exists)
    rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    assert (len(rows), rows[5]["date"], rows[5]["seconds"]) == (7, str(YESTERDAY), "600.0")


def test_row_is_reassigned_and_deleted(app, history):
    dialog = open_history(app)
    wait_until_shown(app, dialog, "Maple", "Maple", "Cedar", "Maple")
    dialog.sighting_table.select_row(1)
    app.click(dialog.reassign_button)
    app.wait_for_dialog(PersonPicker).name_box.setCurrentText("Cedar")
    app.confirm_prompt()
    wait_until_shown(app, dialog, "Cedar", "Maple", "Cedar", "Maple")
    dialog.sighting_table.select_row(2)
    app.click(dialog.delete_button)
    app.confirm_prompt()
    wait_until_shown(app, dialog, "Cedar", "Cedar", "Maple")
    assert len(list_rows(history)) == 4


def test_view_follows_deletion_and_undo(app):
    dialog = open_history(app)
    app.select_person("Maple")
    app.trigger(app.actions.delete_person)
    app.confirm_prompt()
    wait_until_shown(app, dialog, "Cedar")
    app.trigger(app.actions.undo)
    wait_until_shown(app, dialog, "Maple", "Maple", "Cedar", "Maple")
