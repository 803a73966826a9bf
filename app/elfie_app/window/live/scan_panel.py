"""The strip under the seek bar, which offers a scan and shows its progress and its lanes."""

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import QFrame, QProgressBar, QScrollArea

from elfie.formatting import format_count, format_duration, format_time_span
from elfie_app.window.actions import Actions, bind_actions
from elfie_app.window.live.controls import SeekSlider
from elfie_app.window.live.lanes import LANE_HEIGHT, LaneView
from elfie_app.window.qt_utils import assert_not_none
from elfie_app.window.session.frame_model import FrameModel
from elfie_app.window.session.people_model import PeopleModel
from elfie_app.window.session.scan_model import ScanModel, ScanPhase
from elfie_app.window.session.source_controller import SourceController
from elfie_app.window.theme.fonts import create_font, create_tabular_font
from elfie_app.window.widgets.factories import ElidedLabel, create_button, create_column, create_row

_PROGRESS_INTERVAL_MILLISECONDS = 250
_PROGRESS_STEP_COUNT = 1000
_MAX_HEIGHT_FRACTION = 0.13  # of the window


class ScanPanel(QFrame):
    def __init__(
        self,
        scan: ScanModel,
        source: SourceController,
        frame_model: FrameModel,
        people_model: PeopleModel,
        actions: Actions,
        slider: SeekSlider,
    ) -> None:
        super().__init__()
        self._scan, self._source, self._frame_model, self._action = scan, source, frame_model, actions.scan_video
        self.lane_view = LaneView(people_model, slider)
        self._scroll_area = QScrollArea()
        self._scroll_area.setWidget(self.lane_view)
        self._scroll_area.setWidgetResizable(True)
        self._scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.status_label = ElidedLabel(create_tabular_font(0.9), "muted")
        self.progress_bar = QProgressBar()
        self.progress_bar.setRange(0, _PROGRESS_STEP_COUNT)
        self.progress_bar.setTextVisible(False)
        self.progress_bar.setFixedWidth(160)
        self.progress_bar.setAccessibleName("Scan progress")
        self.scan_button = create_button("", scan.start_scan, "link")
        self.cancel_button = create_button("Cancel", scan.cancel_scan, "link")
        for button in (self.scan_button, self.cancel_button):
            button.setFont(create_font(0.9, bold=True))
        status_row = create_row(
            self.status_label, self.progress_bar, self.scan_button, self.cancel_button, margins=(16, 0, 10, 0)
        )
        self.setLayout(create_column(self._scroll_area, status_row, spacing=2, margins=(0, 3, 0, 4)))
        self.setProperty("kind", "bar")
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._update_status)
        bind_actions({actions.scan_video: scan.start_scan})
        self.lane_view.seek_requested.connect(source.seek_time)
        self.lane_view.row_selected.connect(self._on_row_selected)
        scan.changed.connect(self._update_content)
        frame_model.changed.connect(self._update_position)
        self._update_content()

    def _on_row_selected(self, row: int) -> None:
        self._scroll_area.ensureVisible(0, row * LANE_HEIGHT + LANE_HEIGHT // 2, 0, LANE_HEIGHT // 2)

    def _update_position(self) -> None:
        if self.lane_view.lanes and (captured_frame := self._frame_model.captured_frame):
            self.lane_view.set_position(captured_frame.frame.time)

    def _update_content(self) -> None:
        scan, state = self._scan, self._source.state
        is_running = scan.phase is ScanPhase.RUNNING
        duration_seconds = ((state.frame_count or 1) - 1) / state.fps if state.fps else 0.0
        scanned_seconds = duration_seconds if scan.phase is ScanPhase.FINISHED else scan.scanned_seconds
        self.lane_view.set_lanes(scan.lanes, scanned_seconds, duration_seconds)
        max_row_count = max(int(_MAX_HEIGHT_FRACTION * assert_not_none(self.window()).height() / LANE_HEIGHT), 3)
        self._scroll_area.setFixedHeight(LANE_HEIGHT * min(len(scan.lanes), max_row_count))
        self._scroll_area.setVisible(bool(scan.lanes))
        self._action.setEnabled(scan.can_start)
        self.scan_button.setText("Scan the Video" if scan.phase is ScanPhase.OFFERED else "Scan Again")
        self.scan_button.setEnabled(scan.can_start)
        self.scan_button.setHidden(is_running)
        self.cancel_button.setVisible(is_running)
        self.progress_bar.setVisible(is_running)
        self.setHidden(scan.phase is ScanPhase.UNAVAILABLE)
        if not is_running:
            self._timer.stop()
        elif not self._timer.isActive():
            self._timer.start(_PROGRESS_INTERVAL_MILLISECONDS)
        self._update_status()
        self._update_position()

    def _update_status(self) -> None:
        self.progress_bar.setValue(round(self._scan.completed_fraction * _PROGRESS_STEP_COUNT))
        self.status_label.set_text(_describe_scan(self._scan))


def _describe_scan(scan: ScanModel) -> str:
    person_count = sum(lane.name is not None for lane in scan.lanes)
    counts = ((person_count, "person", "people"), (len(scan.lanes) - person_count, "visitor", "visitors"))
    found = " and ".join(format_count(*count) for count in counts if count[0]) or "nobody"
    note = " The people have changed since." if scan.is_outdated else ""
    if scan.undecided_face_count:
        note = f" {format_count(scan.undecided_face_count, 'face')} stayed unclear.{note}"
    match scan.phase:
        case ScanPhase.RUNNING:
            remaining_seconds = scan.estimate_remaining_seconds()
            estimate = (
                "" if remaining_seconds is None else f" About {format_time_span(max(remaining_seconds, 1))} left."
            )
            return f"Scanning: {found} so far.{estimate}"
        case ScanPhase.STOPPED:
            return f"Found {found} before the scan stopped at {format_duration(scan.scanned_seconds)}.{note}"
        case ScanPhase.FINISHED:
            return f"Found {found}.{note}"
        case _:
            return "See who appears when, without watching it all."
