"""Turns one source's results into timestamped events and records."""

import time
from collections.abc import Mapping
from dataclasses import replace

from elfie.history.records import SightingRecord, SightingSource
from elfie.pipeline.results import Result
from elfie.pipeline.sightings import Event, Sighting, SightingLog

_MAX_CLOCK_DRIFT_SECONDS = 1.0


class PresenceMonitor:
    """A `SightingLog` for `source`. If that is live, `time_origin` is the `time.monotonic` of a result's time 0."""

    def __init__(self, source: SightingSource, time_origin: float = 0.0) -> None:
        self.source = source
        self._log = SightingLog(requires_motion=source.is_live)
        self._time_origin, self._time = time_origin, 0.0
        self._offset = self._measure_offset()

    def update(self, result: Result, visitors: Mapping[int, int] | None = None) -> list[Event]:
        """Add the result of one frame and return its events."""
        events = []
        # The monotonic clock stops during a suspend, and the wall clock can be set.
        if abs((offset := self._measure_offset()) - self._offset) > _MAX_CLOCK_DRIFT_SECONDS:
            events, self._offset = self.finish(), offset
        self._time = result.time
        return events + self._add_timestamps(self._log.update(result, visitors))

    def get_frame_records(self) -> dict[int, SightingRecord]:
        """Return a record of zero duration for each person and visitor in the latest frame, by track."""
        return {
            sighting.track: self._build_record(replace(sighting, start=sighting.end))
            for sighting in self._log.active_sightings
            if sighting.end == self._time
        }

    def list_arrivals(self) -> list[Event]:
        """Return the arrival of everyone who has not left, for a consumer that starts late."""
        return self._add_timestamps(
            [
                Event("arrived", sighting.name, sighting.start, sighting.probability, sighting.visitor, sighting.track)
                for sighting in self._log.active_sightings
            ]
        )

    def withdraw(self, track: int, name: str) -> tuple[list[Event], list[SightingRecord]]:
        """Stop counting `track` as `name`. Return the departure, if any, and the records to withdraw."""
        events, intervals = self._log.withdraw(track, name)
        records = [self._build_record(Sighting(name, start, end, 0.0)) for start, end in intervals]
        return self._add_timestamps(events), records

    def finish(self) -> list[Event]:
        return self._add_timestamps(self._log.finish())

    def _measure_offset(self) -> float:
        return time.time() - time.monotonic() + self._time_origin if self.source.is_live else 0.0

    def _add_timestamps(self, events: list[Event]) -> list[Event]:
        if not self.source.is_live:
            return events
        return [replace(event, timestamp=event.time + self._offset) for event in events]

    def _build_record(self, sighting: Sighting) -> SightingRecord:
        start, end = sighting.start + self._offset, sighting.end + self._offset
        timestamp = start if self.source.is_live else time.time()
        return SightingRecord(sighting.name, self.source, start, end, sighting.probability, timestamp, sighting.visitor)
