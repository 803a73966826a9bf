"""Derives arrivals, departures and sighting records from the recognition results."""

from PyQt6.QtCore import QObject, pyqtSignal

from elfie.history.monitor import PresenceMonitor
from elfie.history.records import SightingRecord, SightingSource
from elfie.pipeline.sightings import Event
from elfie_app.window.qt_utils import assert_not_none
from elfie_app.window.session.capture_thread import CapturedFrame
from elfie_app.window.session.frame_model import FrameModel
from elfie_app.window.session.recognition_thread import RecognitionUpdate
from elfie_app.window.session.source_controller import SourceController


class PresenceController(QObject):
    """Keeps one `PresenceMonitor` per segment, since tracks and times restart with each."""

    live_events_occurred = pyqtSignal(list, str)
    """Emitted with the `Event` objects of a camera or stream, and its label."""
    person_seen = pyqtSignal(SightingRecord, object)
    """Emitted for each named face in each frame, with its crop as a JPEG or None."""
    visitor_seen = pyqtSignal(SightingRecord)
    withdrawn = pyqtSignal(SightingRecord)

    def __init__(self, source: SourceController, frame_model: FrameModel) -> None:
        super().__init__()
        self._source = source
        self._monitor: PresenceMonitor | None = None
        frame_model.updated.connect(self._on_updated)
        frame_model.segment_ended.connect(self.end_segment)

    def withdraw_name(self, track: int, name: str) -> None:
        if self._monitor:
            events, records = self._monitor.withdraw(track, name)
            self._emit_events(self._monitor, events)
            for record in records:
                self.withdrawn.emit(record)

    def end_segment(self) -> None:
        monitor, self._monitor = self._monitor, None
        if monitor:
            self._emit_events(monitor, monitor.finish())

    def list_arrivals(self) -> tuple[list[Event], str]:
        """Return the arrival of everyone who is in view of a live source, and its label."""
        monitor = self._monitor
        return (monitor.list_arrivals(), monitor.source.label) if monitor and monitor.source.is_live else ([], "")

    def _on_updated(self, update: RecognitionUpdate, captured_frame: CapturedFrame) -> None:
        if self._monitor is None:
            path, label = assert_not_none(self._source.spec).path, captured_frame.label
            self._monitor = PresenceMonitor(
                SightingSource.from_path(path)
                if path
                else SightingSource.from_label(label, is_live=captured_frame.is_live)
            )
        monitor = self._monitor
        self._emit_events(monitor, monitor.update(update.result, update.visitors))
        for track, record in monitor.get_frame_records().items():
            if record.name:
                self.person_seen.emit(record, update.crops.get(track))
            else:
                self.visitor_seen.emit(record)

    def _emit_events(self, monitor: PresenceMonitor, events: list[Event]) -> None:
        if events and monitor.source.is_live:
            self.live_events_occurred.emit(events, monitor.source.label)
