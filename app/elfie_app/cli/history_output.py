"""The lines that `elfie history` prints."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from elfie.csv_writer import format_csv_lines
from elfie.formatting import format_duration, format_probability, format_time_span
from elfie.history import attendance, records
from elfie.history.times import format_time_of_day
from elfie_app.cli.output import format_table_row


def format_sightings(rows: Iterable[records.SightingRecord], output_format: str, name_width: int) -> Iterator[str]:
    if output_format == "json":
        return (row.to_json() for row in rows)
    if output_format == "csv":
        return format_csv_lines(records.CSV_HEADER, (row.to_csv_row() for row in rows))
    table = itertools.chain([("date", "start", "end", "name", "length", "sure", "source")], map(_get_cells, rows))
    return (format_table_row(cells, (10, 8, 8, name_width, 11, 5)) for cells in table)


def _get_cells(record: records.SightingRecord) -> Sequence[str]:
    times = [
        format_time_of_day(value) if record.source.is_live else format_duration(value)
        for value in (record.start, record.end)
    ]
    numbers = format_time_span(record.duration_seconds), format_probability(record.probability)
    return str(date.fromtimestamp(record.time)), *times, record.name or "", *numbers, record.source.label


def format_attendance(rows: Sequence[attendance.Attendance], output_format: str, name_width: int) -> Iterator[str]:
    if output_format == "json":
        return (row.to_json() for row in rows)
    if output_format == "csv":
        return format_csv_lines(attendance.CSV_HEADER, (row.to_csv_row() for row in rows))
    table = itertools.chain([("date", "name", "first in", "last out", "present")], map(_get_daily_cells, rows))
    return (format_table_row(cells, (10, name_width, 8, 8)) for cells in table)


def _get_daily_cells(row: attendance.Attendance) -> Sequence[str]:
    if not row.is_present:
        return row.day.isoformat(), row.name, "", "", "absent"
    times = (format_time_of_day(value, row.day) for value in (row.first_in, row.last_out))
    return row.day.isoformat(), row.name, *times, format_time_span(row.present_seconds)
