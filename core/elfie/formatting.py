"""Number formats that the command line, the window and annotated videos share."""

import math
from datetime import UTC, datetime

TRACK_LIMIT_MESSAGE = "There are more faces in view than Elfie can follow at once, so some are left out."


def format_count(count: int, singular: str, plural: str | None = None) -> str:
    """Return `count` and its noun, as in "1,200 photos". `plural` defaults to `singular` + "s"."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def format_probability(probability: float) -> str:
    """Return a percentage, rounded down and capped at 99.9%. Values below 1% or above 99% have one decimal."""
    permille = min(math.floor(probability * 1000 + 1e-9), 999)
    return f"{permille / 10:g}%" if permille > 990 or permille < 10 else f"{permille // 10}%"


def format_duration(seconds: float) -> str:
    """Format `seconds` as m:ss or h:mm:ss."""
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def format_time_span(seconds: float) -> str:
    """Format `seconds` in its two largest units, as in "2 h 05 min", so that it cannot be read as a time of day."""
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours} h {minute:02} min" if hours else f"{minute} min {second:02} s" if minute else f"{second} s"


def format_timestamp(seconds: float) -> str:
    """Format `seconds` since the epoch in ISO 8601, with the offset that the local time zone had then."""
    return datetime.fromtimestamp(seconds, UTC).astimezone().isoformat(timespec="milliseconds")
