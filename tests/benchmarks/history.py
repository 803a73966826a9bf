"""Times `elfie history --daily` and the History window for one month of a large history, and prints JSON.

    python tests/benchmarks/history.py [--sightings 1000000] [--days 500] [--people 200]

The sightings are spread at random over the days up to today. Each duration is the median of five runs, in seconds.
The command's includes starting Python, and the window's runs from the user's action until the rows are painted.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path

import numpy as np

RUN_COUNT = 5


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sightings", type=int, default=1_000_000)
    parser.add_argument("--days", type=int, default=500)
    parser.add_argument("--people", type=int, default=200)
    options = parser.parse_args()
    with isolate_environment() as directory:
        history = fill_history(directory / "gallery.elfie", options)
        metrics = {"file_megabytes": history.path.stat().st_size / 1e6} | measure_command() | measure_window()
    print(json.dumps({name: round(value, 3) for name, value in metrics.items()}, indent=2))


@contextmanager
def isolate_environment():
    """Yield a temporary directory that holds the gallery and the settings."""
    with tempfile.TemporaryDirectory() as directory:
        os.environ.update({f"XDG_{kind}_HOME": directory for kind in ("CONFIG", "DATA", "STATE")})
        os.environ["ELFIE_GALLERY"] = f"{directory}/gallery.elfie"
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        yield Path(directory)


def add_people(gallery_path, count):
    """Enroll `count` people with a portrait of noise each, and return their names."""
    from elfie import Gallery
    from elfie.faces.face import Face, Portrait

    gallery, rng = Gallery(gallery_path), np.random.default_rng(0)
    face = Face(np.array([[8.0, 0, 8], [0, 8, 8]]), np.zeros((5, 2)), 0, 0, 1)
    names = [f"Person {index:04}" for index in range(count)]
    for name in names:
        gallery.add(name, [Portrait(rng.integers(0, 255, (16, 16, 3), np.uint8), face, 100)])
    return names


def open_idle_window():
    """Return the real window and its application, with no engine and a source that fails to open."""
    from elfie.errors import ElfieError
    from elfie_app.window.main_window import MainWindow
    from elfie_app.window.qt_startup import start_qt
    from elfie_app.window.session.session import Session
    from elfie_app.window.session.source_spec import ReopenableSpec, SourceKind
    from elfie_app.window.theme.manager import Appearance, ThemeManager

    def open_source():
        raise ElfieError("the benchmark has no source")

    app = start_qt()
    session = Session(ReopenableSpec(SourceKind.FILE, "Door", open_source), None, "builtin", None)
    window = MainWindow(session, ThemeManager(app, Appearance.LIGHT))
    window.show()
    wait_until(app, lambda: session.people_model.is_loaded)
    return window, app


def wait_until(app, condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "timeout"
        app.processEvents()
        time.sleep(0.002)


def fill_history(gallery_path, options):
    from elfie.gallery.history_database import SIGHTING_COLUMNS, insert_subject
    from elfie.history.store import History

    history, rng = History(gallery_path), np.random.default_rng(0)
    names = add_people(gallery_path, options.people)
    history.set_retention_days(options.days + 1)
    starts = np.sort(time.time() - rng.uniform(600, options.days * 86_400, options.sightings))
    ends = starts + rng.exponential(30, len(starts))
    with history.open_write_transaction() as connection:
        connection.execute("PRAGMA cache_size = -200000")
        subject_ids = rng.choice([insert_subject(connection, name) for name in names], len(starts))
        statement = f"INSERT INTO sightings (subject, {SIGHTING_COLUMNS}) VALUES (?1, 'Door', 1, 1, ?2, ?3, 0.99, ?2)"
        connection.executemany(statement, zip(subject_ids.tolist(), starts.tolist(), ends.tolist(), strict=True))
    return history


def measure_median(function):
    durations = []
    for _ in range(RUN_COUNT):
        start_time = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start_time)
    return statistics.median(durations)


def measure_command():
    def run_command(*arguments):
        program = "import sys; from elfie_app.cli import main; sys.exit(main())"
        command = [sys.executable, "-c", program, "history", "--daily", "--since", str(first_day), *arguments]
        assert subprocess.run(command, capture_output=True, check=True).stdout.count(b"\n") >= 30

    first_day = date.today() - timedelta(days=29)
    return {
        "command_daily": measure_median(run_command),
        "command_daily_csv": measure_median(lambda: run_command("--format", "csv")),
    }


def measure_window():
    from elfie_app.window.history.dialog import HistoryDialog

    def show_month(tab_index, search_text=""):
        window.window_actions.show_history.trigger()
        [dialog] = [item for item in window.findChildren(HistoryDialog) if item.isVisible()]
        dialog.filter_bar.range_box.setCurrentText("Last 30 days")
        dialog.filter_bar.search_field.setText(search_text)
        dialog.tabs.setCurrentIndex(tab_index)
        table = (dialog.sighting_table, dialog.daily_table)[tab_index]
        wait_until(app, lambda: table.item_model.items)
        dialog.grab()
        dialog.close()

    window, app = open_idle_window()
    metrics = {
        "window_sightings": measure_median(lambda: show_month(0)),
        "window_search": measure_median(lambda: show_month(0, "0007")),
        "window_daily": measure_median(lambda: show_month(1)),
    }
    window.close()
    return metrics


if __name__ == "__main__":
    main()
