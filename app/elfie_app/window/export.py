"""Export of the posterior plot and the sightings."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject
from PyQt6.QtGui import QImage
from PyQt6.QtWidgets import QWidget

from elfie.csv_writer import write_csv
from elfie.errors import ElfieError
from elfie.filesystem import atomic_write
from elfie.history import attendance, records
from elfie.history.store import HistoryQuery
from elfie_app.window.actions import Actions, bind_actions
from elfie_app.window.session.frame_model import FrameModel
from elfie_app.window.session.notifications import Notifier
from elfie_app.window.session.posterior_history import build_table
from elfie_app.window.session.sighting_history import SightingHistory
from elfie_app.window.session.workers import Job, Worker
from elfie_app.window.widgets.dialogs import choose_output_path

_PNG_SCALE = 2


class ExportCommands(QObject):
    """A plot command copies its data before the file dialog opens, since the video keeps playing."""

    def __init__(
        self,
        window: QWidget,
        actions: Actions,
        chart: QWidget,
        frame_model: FrameModel,
        sighting_history: SightingHistory,
        notifier: Notifier,
    ) -> None:
        super().__init__(window)
        self._window, self._actions, self._chart, self._notifier = window, actions, chart, notifier
        self._frame_model, self._sighting_history = frame_model, sighting_history
        self._worker = Worker("export", notifier.show_warning)
        bind_actions(
            {
                actions.export_plot_png: self._export_plot_png,
                actions.export_plot_csv: self._export_plot_csv,
                actions.export_sightings: partial(self.export_history, HistoryQuery(), False),
            }
        )
        frame_model.changed.connect(self._update_actions)
        self._update_actions()

    def export_history(self, query: HistoryQuery, is_daily: bool) -> None:
        """Export the sightings that `query` selects, or their daily table."""
        history = self._sighting_history.history

        def write_rows(path: Path) -> None:
            if is_daily:
                rows = attendance.compute_attendance(history, query)
                write_csv(path, attendance.CSV_HEADER, (row.to_csv_row() for row in rows))
            else:
                write_csv(path, records.CSV_HEADER, (row.to_csv_row() for row in history.iterate_sightings(query)))

        self._save_file("Export History", "days.csv" if is_daily else "sightings.csv", write_rows)

    def close(self) -> None:
        self._worker.close()

    def _update_actions(self) -> None:
        for action in (self._actions.export_plot_png, self._actions.export_plot_csv):
            action.setEnabled(bool(self._frame_model.history.samples))

    def _export_plot_png(self) -> None:
        image = _render_widget(self._chart)
        self._save_file("Export Plot", "plot.png", partial(_write_png, image))

    def _export_plot_csv(self) -> None:
        samples = list(self._frame_model.history.samples)
        self._save_file("Export Plot", "plot.csv", lambda path: write_csv(path, *build_table(samples)))

    def _save_file(self, title: str, default_name: str, write: Callable[[Path], None]) -> None:
        if path := choose_output_path(self._window, title, default_name):
            job = Job("Exporting", is_cancellable=False)
            self._worker.submit(
                lambda _: write(path), lambda _: self._notifier.confirmed.emit(f"Saved {path}"), job=job
            )
            self._notifier.job_started.emit(job)


def _render_widget(widget: QWidget) -> QImage:
    image = QImage(widget.size() * _PNG_SCALE, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_PNG_SCALE)
    widget.render(image)
    return image


def _write_png(image: QImage, path: Path) -> None:
    with atomic_write(path) as temporary_path:
        if not image.save(str(temporary_path), "PNG"):
            raise ElfieError(f"{path}: the image could not be written")
