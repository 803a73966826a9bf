"""Local days and time arguments. A day is 23 to 25 hours long, so it is never computed by adding seconds."""

import re
from datetime import date, datetime, time, timedelta

from elfie.errors import ElfieError

SECONDS_PER_DAY = 86_400
ONE_DAY = timedelta(days=1)

_UNIT_SECONDS = {"m": 60, "h": 3600, "d": SECONDS_PER_DAY, "w": 7 * SECONDS_PER_DAY}
_DAY_OFFSETS = {"today": timedelta(), "yesterday": ONE_DAY}


def get_day_start(day: date) -> float:
    """Return the first instant of `day` in the local time zone, in seconds since the epoch."""
    return datetime.combine(day, time.min).timestamp()


def parse_time(text: str, *, is_upper_bound: bool = False) -> float:
    """Return seconds since the epoch for an ISO 8601 date or time, "today", "yesterday" or an age such as "12h".

    A time without an offset is local. A day gives its start, or its end if `is_upper_bound`.
    """
    text = text.strip()
    try:
        if age := re.fullmatch(r"(\d{1,6})([mhdw])", text):
            return max(datetime.now().timestamp() - int(age[1]) * _UNIT_SECONDS[age[2]], 0.0)
        if text.lower() in _DAY_OFFSETS:
            day = date.today() - _DAY_OFFSETS[text.lower()]
        elif len(text) <= len("YYYY-MM-DD"):
            day = date.fromisoformat(text)
        else:
            return datetime.fromisoformat(text).timestamp()
        return get_day_start(day + ONE_DAY if is_upper_bound else day)
    except (ValueError, OverflowError, OSError) as error:
        examples = "2027-01-31, 2027-01-31T09:00, today, yesterday, 12h or 7d"
        raise ElfieError(f"{text!r} is not a time; write it like {examples}") from error


def format_time_of_day(seconds: float, day: date | None = None) -> str:
    """Format `seconds` since the epoch as local HH:MM:SS. The end of `day` is 24:00:00."""
    moment = datetime.fromtimestamp(seconds)
    return "24:00:00" if day and moment.date() > day else moment.time().isoformat("seconds")
