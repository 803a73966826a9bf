"""What `elfie identify` does with arrivals and departures: printing, recording and publishing them."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

from elfie.gallery.gallery import Gallery
from elfie.history.monitor import PresenceMonitor
from elfie.history.recorder import HistoryRecorder
from elfie.history.store import History
from elfie.mqtt.config import MqttConfig
from elfie.pipeline.recognizer import Recognizer
from elfie.pipeline.results import Result
from elfie.pipeline.sightings import Event
from elfie.visitors.matcher import VisitorMatcher
from elfie.visitors.registry import VisitorRegistry
from elfie_app.cli.output import print_diagnostic

if TYPE_CHECKING:
    from elfie.mqtt.publisher import MqttPublisher


class PresenceOutputs(ExitStack):
    """The destinations that all sources of one command share. Leaving the `with` block flushes and closes them."""

    def __init__(self, gallery: Gallery, writes_events: bool, has_visitors: bool) -> None:
        super().__init__()
        self.gallery, self.writes_events = gallery, writes_events
        self.visitors = VisitorRegistry() if has_visitors else None
        self.recorder: HistoryRecorder | None = None
        self.publisher: MqttPublisher | None = None
        self._mqtt_error = ""

    @property
    def is_enabled(self) -> bool:
        return bool(self.writes_events or self.recorder or self.publisher)

    @property
    def has_failed(self) -> bool:
        """True if sightings are unsaved or the broker is unreachable."""
        return bool(self._mqtt_error or (self.recorder and self.recorder.has_pending_changes))

    def start_recording(self) -> None:
        """Raise `ElfieError` now if the history cannot be written."""
        history = History(self.gallery.path)
        with history.open_write_transaction():
            pass
        self.recorder = self.enter_context(HistoryRecorder(history, lambda error: print_diagnostic(str(error))))

    def start_publishing(self, config: MqttConfig) -> None:
        from elfie.mqtt.publisher import MqttPublisher

        self.publisher = self.enter_context(MqttPublisher(config, self._on_mqtt_status))

    def _on_mqtt_status(self, error_message: str) -> None:
        if error_message or self._mqtt_error:
            print_diagnostic(f"warning: {error_message}; retrying" if error_message else "the broker is connected")
        self._mqtt_error = error_message


class PresenceReporter:
    """Reports one source. `label` is the `source` field of its events."""

    def __init__(
        self,
        outputs: PresenceOutputs,
        recognizer: Recognizer,
        monitor: PresenceMonitor,
        label: str,
        write_line: Callable[[str], object],
    ) -> None:
        self._outputs, self._monitor, self._label, self._write_line = outputs, monitor, label, write_line
        self._matcher = outputs.visitors and VisitorMatcher(
            recognizer, outputs.visitors, requires_motion=monitor.source.is_live
        )
        self._gallery_revision: int | None = None

    def add_result(self, result: Result) -> None:
        outputs = self._outputs
        if outputs.publisher and (revision := outputs.gallery.revision) != self._gallery_revision:
            self._gallery_revision = revision
            outputs.publisher.set_people([person.name for person in outputs.gallery.people()])
        events = self._monitor.update(result, self._matcher.update(result).numbers if self._matcher else None)
        if outputs.recorder:
            for record in self._monitor.get_frame_records().values():
                if record.name:
                    outputs.recorder.add_sighting(record)
        self._report_events(events)

    def flush_departures(self) -> None:
        self._report_events(self._monitor.finish())

    def _report_events(self, events: Sequence[Event]) -> None:
        outputs, label = self._outputs, self._label
        if outputs.publisher:
            outputs.publisher.publish_events(events, label)
        if outputs.writes_events:
            for event in events:
                self._write_line(event.to_json(label, has_visitor_field=outputs.visitors is not None))
