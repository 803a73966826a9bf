"""Aggregating per-frame results into sightings, and arrival and departure events."""

import json
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

from elfie.formatting import format_timestamp

if TYPE_CHECKING:
    from elfie.pipeline.results import Result

ABSENCE_SECONDS = 2.0
"""A sighting ends once its name has been absent from the results for this long."""

MAX_SIGHTING_COUNT = 10_000
_MAX_SPAN_COUNT = 1000


@dataclass(frozen=True)
class Sighting:
    """`start` and `end` are the times of the first and last frames with the name; `probability` is the highest.

    A visitor has a `visitor` number and no `name`, and `probability` is that of Unknown. `track` is the latest one.
    """

    name: str | None
    start: float
    end: float
    probability: float
    visitor: int | None = None
    track: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Event:
    """For a departure, `time` is when the person was last seen and `probability` is the sighting's highest.

    `timestamp` is `time` in seconds since the epoch, if the source is live.
    """

    kind: Literal["arrived", "left"]
    name: str | None
    time: float
    probability: float
    visitor: int | None = None
    track: int = field(default=0, compare=False)
    timestamp: float | None = None

    def to_json(self, source: str, *, has_visitor_field: bool = False) -> str:
        """Return the line that `elfie identify --events` writes."""
        fields: dict[str, Any] = {"event": self.kind, "name": self.name}
        if has_visitor_field:
            fields["visitor"] = self.visitor
        fields |= {"time": round(self.time, 3), "probability": self.probability, "source": source}
        if self.timestamp is not None:
            fields |= {"timestamp": format_timestamp(self.timestamp), "track": self.track}
        return json.dumps(fields)


@dataclass
class _Span:
    """The part of a sighting that one track contributed."""

    subject: str | int
    track: int
    start: float
    end: float


class SightingLog:
    """Aggregates results into sightings, and keeps the last `MAX_SIGHTING_COUNT` in memory.

    With `requires_motion`, a face that has been still since it appeared, such as a framed photo, is not counted.
    """

    def __init__(self, *, requires_motion: bool = False) -> None:
        self._requires_motion = requires_motion
        self._ended: deque[Sighting] = deque(maxlen=MAX_SIGHTING_COUNT)
        # A subject is a name or a visitor's number.
        self._active: dict[str | int, Sighting] = {}
        self._active_spans: dict[str | int, _Span] = {}
        self._spans: deque[_Span] = deque(maxlen=_MAX_SPAN_COUNT)
        self._withdrawn: set[tuple[int, str | int]] = set()

    @property
    def sightings(self) -> Sequence[Sighting]:
        """The ended sightings, oldest first, followed by the active ones."""
        return (*self._ended, *self._active.values())

    @property
    def active_sightings(self) -> Sequence[Sighting]:
        return tuple(self._active.values())

    def update(self, result: Result, visitors: Mapping[int, int] | None = None) -> list[Event]:
        """Add the result of one frame and return its events. A decreasing `result.time` ends every sighting.

        `visitors` maps the tracks of unknown faces to visitor numbers.
        """
        now = result.time
        events = self._end_sightings(
            [subject for subject, sighting in self._active.items() if not 0 <= now - sighting.end <= ABSENCE_SECONDS]
        )
        for face in result.faces:
            visitor = None if face.name or not visitors else visitors.get(face.track)
            subject = face.name or visitor
            is_still = self._requires_motion and not face.has_moved
            if subject is None or is_still or (face.track, subject) in self._withdrawn:
                continue
            probability = face.posterior.get(face.name, 0.0) if face.name else face.unknown
            if sighting := self._active.get(subject):
                probability = max(sighting.probability, probability)
                self._active[subject] = replace(sighting, end=now, probability=probability, track=face.track)
            else:
                self._active[subject] = Sighting(face.name, now, now, probability, visitor, face.track)
                events.append(Event("arrived", face.name, now, probability, visitor, face.track))
            span = self._active_spans.get(subject)
            if span is None or span.track != face.track:
                span = self._active_spans[subject] = _Span(subject, face.track, now, now)
                self._spans.append(span)
            span.end = now
        return events

    def withdraw(self, track: int, name: str) -> tuple[list[Event], list[tuple[float, float]]]:
        """Stop counting `track` as `name`. Return the departure, if any, and each (start, end) that was counted."""
        self._withdrawn.add((track, name))
        intervals = [(span.start, span.end) for span in self._spans if (span.track, span.subject) == (track, name)]
        is_active = name in self._active and self._active[name].track == track
        return self._end_sightings([name] if is_active else []), intervals

    def finish(self) -> list[Event]:
        """End every active sighting and return the departure events. Call it when the source ends or disconnects."""
        self._spans.clear()
        self._withdrawn.clear()
        return self._end_sightings(list(self._active))

    def _end_sightings(self, subjects: Sequence[str | int]) -> list[Event]:
        events = []
        for subject in subjects:
            sighting = self._active.pop(subject)
            del self._active_spans[subject]
            self._ended.append(sighting)
            events.append(
                Event("left", sighting.name, sighting.end, sighting.probability, sighting.visitor, sighting.track)
            )
        return events
