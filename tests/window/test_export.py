import csv
import time

from PyQt6.QtGui import QImage

from elfie.options import Strictness
from tests.history.factories import add_records, make_record
from tests.window.fakes import MAPLE, render_face


def read_csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_plot_csv_has_column_per_candidate(launch_window, camera, enrolled_gallery, tmp_path):
    camera.image = render_face(MAPLE)
    app = launch_window()
    app.wait_until_named("Maple")
    header, *rows = read_csv_rows(app.export_file(app.actions.export_plot_csv, tmp_path / "plot.csv"))
    assert header[:4] == ["frame", "seconds", "unknown", "Maple"]
    assert float(rows[-1][3]) > Strictness.BALANCED.threshold


def test_plot_png_has_twice_the_size_of_chart(launch_window, camera, enrolled_gallery, tmp_path):
    camera.image = render_face(MAPLE)
    app = launch_window()
    app.wait_until(app.posterior_panel.reject_button.isVisible)
    path = app.export_file(app.actions.export_plot_png, tmp_path / "plot.png")
    assert QImage(str(path)).size() == app.posterior_panel.chart.size() * 2


def test_sightings_csv_is_chronological(launch_window, enrolled_gallery, history, tmp_path):
    enrolled_gallery.rename("Maple", "=1+1")
    now = time.time()
    add_records(history, make_record("Cedar", now - 9, now), make_record("=1+1", now - 20, now - 10))
    app = launch_window()
    header, first, second = read_csv_rows(app.export_file(app.actions.export_sightings, tmp_path / "sightings.csv"))
    assert header[:6] == ["name", "source", "start", "end", "seconds", "probability"]
    assert (first[:2], first[4], second[0]) == (["'=1+1", "Door"], "10.0", "Cedar")
