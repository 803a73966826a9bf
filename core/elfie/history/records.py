"""A sighting together with its source, and its output formats."""

import hashlib
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from elfie.formatting import format_timestamp
from elfie.pipeline.sightings import ABSENCE_SECONDS

CSV_HEADER = ("name", "source", "start", "end", "seconds", "probability", "visitor")


@dataclass(frozen=True, slots=True)
class SightingSource:
    """`label` is for display. `key` distinguishes sources, including two files of one name."""

    label: str
    is_live: bool
    key: int

    @classmethod
    def from_label(cls, label: str, *, is_live: bool = True) -> Self:
        return cls(_make_encodable(label), is_live, _hash_text(label))

    @classmethod
    def from_path(cls, path: Path) -> Self:
        """Identify a video or a directory of frames. Another recording at the same path is another source."""
        path = path.resolve()
        try:
            status = path.stat()
        except OSError:
            return cls.from_label(path.name, is_live=False)
        return cls(_make_encodable(path.name), False, _hash_text(f"{path} {status.st_size} {status.st_mtime_ns}"))


@dataclass(frozen=True, slots=True)
class SightingRecord:
    """`start` and `end` are seconds since the epoch if the source is live, otherwise seconds of media time.

    `time` is in seconds since the epoch: `start` if the source is live, otherwise when the file was processed. `id` is
    the row in the history, if the record is stored.
    """

    name: str | None
    source: SightingSource
    start: float
    end: float
    probability: float
    time: float
    visitor: int | None = None
    id: int | None = None

    @property
    def duration_seconds(self) -> float:
        return self.end - self.start

    @property
    def end_time(self) -> float:
        """The counterpart of `time` for `end`."""
        return self.end if self.source.is_live else self.time

    def is_contiguous(self, other: SightingRecord) -> bool:
        """Return True if both have one source and overlap, or are at most `ABSENCE_SECONDS` apart."""
        gap_seconds = max(self.start, other.start) - min(self.end, other.end)
        return self.source.key == other.source.key and gap_seconds <= ABSENCE_SECONDS

    def merge(self, other: SightingRecord) -> SightingRecord:
        """Return this record, extended to cover `other`."""
        start = min(self.start, other.start)
        return replace(
            self,
            start=start,
            end=max(self.end, other.end),
            probability=max(self.probability, other.probability),
            time=start if self.source.is_live else max(self.time, other.time),
        )

    def to_json(self) -> str:
        start, end = self._format_times()
        fields = {"name": self.name, "visitor": self.visitor, "start": start, "end": end}
        return json.dumps(fields | {"probability": round(self.probability, 4), "source": self.source.label})

    def to_csv_row(self) -> list[object]:
        """Return the values for `CSV_HEADER`."""
        numbers = round(self.duration_seconds, 3), round(self.probability, 4), self.visitor
        return [self.name, self.source.label, *self._format_times(), *numbers]

    def _format_times(self) -> list[str | float]:
        return [format_timestamp(value) if self.source.is_live else round(value, 3) for value in (self.start, self.end)]


def merge_records(records: list[SightingRecord], record: SightingRecord) -> None:
    """Append `record` to `records`, in place of those that are contiguous with it."""
    contiguous = [other for other in records if other.is_contiguous(record)]
    for other in contiguous:
        records.remove(other)
        record = record.merge(other)
    records.append(record)


def _hash_text(text: str) -> int:
    return int.from_bytes(hashlib.sha256(_make_encodable(text).encode()).digest()[:8], signed=True)


def _make_encodable(text: str) -> str:
    """Escape the lone surrogates of a file name that is not UTF-8, which SQLite would reject."""
    return text.encode(errors="backslashreplace").decode()
