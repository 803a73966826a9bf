"""The visitors that are known, held in memory."""

import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace

from elfie.faces.face import Portrait
from elfie.gallery.records import PhotoRecord, decode_portrait
from elfie.history.records import SightingRecord, merge_records
from elfie.identity.templates import Template

MAX_VISITOR_COUNT = 300
MAX_VISIT_COUNT = 500


@dataclass(frozen=True, eq=False)
class VisitorFace:
    """The views from one track, compressed. `template` is valid for the engine whose key is `engine_key`."""

    photos: tuple[PhotoRecord, ...]
    thumbnail_jpeg: bytes
    quality_weight: float
    template: Template
    engine_key: str

    def decode_portraits(self) -> list[Portrait]:
        return [decode_portrait(photo.geometry, photo.crop) for photo in self.photos]


@dataclass(frozen=True, eq=False)
class Visitor:
    """`time` is when the visitor was last seen, in seconds since the epoch. An ignored one is matched, not reported."""

    number: int
    face: VisitorFace
    time: float
    visits: tuple[SightingRecord, ...] = ()
    is_ignored: bool = False

    @property
    def label(self) -> str:
        return format_visitor_label(self.number)


def format_visitor_label(number: int) -> str:
    return f"Visitor {number}"


class VisitorRegistry:
    """Thread-safe. Beyond `max_count` the least recently seen visitor is evicted. Numbers are not reused.

    A method that takes the number of a removed visitor does nothing.
    """

    def __init__(self, max_count: int = MAX_VISITOR_COUNT) -> None:
        self._max_count = max_count
        self._lock = threading.RLock()
        self._visitors: dict[int, Visitor] = {}
        self._last_number = 0

    def get_visitors(self) -> list[Visitor]:
        """Return every visitor, in order of number. A change replaces the `Visitor` object."""
        with self._lock:
            return sorted(self._visitors.values(), key=lambda visitor: visitor.number)

    def get_visitor(self, number: int) -> Visitor | None:
        return self._visitors.get(number)

    def add_visitor(self, face: VisitorFace) -> int:
        """Return the number of a new visitor."""
        with self._lock:
            self._insert(Visitor(self._last_number + 1, face, time.time()))
            return self._last_number

    def restore_visitors(self, visitors: Iterable[Visitor]) -> None:
        """Add stored or removed visitors. One whose number is in use gets another."""
        with self._lock:
            for visitor in visitors:
                is_taken = visitor.number in self._visitors
                self._insert(replace(visitor, number=self._last_number + 1) if is_taken else visitor)

    def remove_visitor(self, number: int) -> Visitor | None:
        with self._lock:
            return self._visitors.pop(number, None)

    def merge_visitors(self, number: int, target_number: int) -> None:
        """Move the visits of `number` to `target_number`, and remove it."""
        with self._lock:
            if visitor := self.remove_visitor(number):
                for visit in visitor.visits:
                    self.add_visit(replace(visit, visitor=target_number))

    def add_visit(self, record: SightingRecord) -> None:
        """Add `record` to the visitor that it names. Contiguous records become one visit."""
        with self._lock:
            if visitor := self._visitors.get(record.visitor or 0):
                visits = list(visitor.visits)
                merge_records(visits, record)
                self._visitors[visitor.number] = replace(
                    visitor, visits=tuple(visits[-MAX_VISIT_COUNT:]), time=max(visitor.time, record.end_time)
                )

    def mark_seen(self, number: int) -> None:
        with self._lock:
            if visitor := self._visitors.get(number):
                self._visitors[number] = replace(visitor, time=time.time())

    def set_face(self, number: int, face: VisitorFace) -> None:
        with self._lock:
            if visitor := self._visitors.get(number):
                self._visitors[number] = replace(visitor, face=face)

    def set_ignored(self, number: int, is_ignored: bool) -> None:
        with self._lock:
            if visitor := self._visitors.get(number):
                self._visitors[number] = replace(visitor, is_ignored=is_ignored)

    def remove_expired(self, cutoff_time: float) -> None:
        """Remove the visitors and visits from before `cutoff_time`, in seconds since the epoch."""
        with self._lock:
            for visitor in self.get_visitors():
                visits = tuple(visit for visit in visitor.visits if visit.end_time >= cutoff_time)
                if visitor.time < cutoff_time:
                    del self._visitors[visitor.number]
                elif len(visits) < len(visitor.visits):
                    self._visitors[visitor.number] = replace(visitor, visits=visits)

    def _insert(self, visitor: Visitor) -> None:
        if len(self._visitors) >= self._max_count:
            del self._visitors[min(self._visitors.values(), key=lambda other: other.time).number]
        self._visitors[visitor.number] = visitor
        self._last_number = max(self._last_number, visitor.number)
