"""Display text and images for sightings."""

from datetime import date
from functools import lru_cache

from PyQt6.QtCore import QDate, QLocale
from PyQt6.QtGui import QImage

from elfie.formatting import format_duration
from elfie.history.records import SightingRecord
from elfie.history.times import ONE_DAY, format_time_of_day

_LOCALE = QLocale(QLocale.Language.English)


def format_day(day: date, *, is_short: bool = False) -> str:
    today = date.today()
    if relative_name := {today: "Today", today - ONE_DAY: "Yesterday"}.get(day):
        return relative_name
    pattern = "d MMM" if is_short else "dddd d MMMM"
    return _LOCALE.toString(
        QDate(day.year, day.month, day.day), pattern if day.year == today.year else f"{pattern} yyyy"
    )


def format_time_range(record: SightingRecord) -> str:
    """Return the local times of a live sighting, or the positions in a file."""
    return " – ".join(map(format_time_of_day if record.source.is_live else format_duration, (record.start, record.end)))


def describe_visit(record: SightingRecord) -> str:
    """Return when and, for a file, where `record` took place, in few characters."""
    if not record.source.is_live:
        return f"{format_time_range(record)} · {record.source.label}"
    if date.fromtimestamp(record.start) == date.today():
        return format_time_range(record)
    return f"{format_minute(record.start)} – {format_time_of_day(record.end)[:5]}"


def format_minute(seconds: float) -> str:
    """Return the day, unless it is today, and the minute of `seconds` since the epoch."""
    day, minute = date.fromtimestamp(seconds), format_time_of_day(seconds)[:5]
    return minute if day == date.today() else f"{format_day(day, is_short=True)} {minute}"


@lru_cache(maxsize=64)
def decode_crop(jpeg: bytes) -> QImage:
    return QImage.fromData(jpeg, "JPG")
