"""CSV output that is safe to open in a spreadsheet."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace

from elfie.filesystem import atomic_write

type Row = Sequence[object]

_FORMULA_START = re.compile(r"\s*[=+\-@]")


def format_csv_lines(header: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    """Yield each record without its line terminator. Text that a spreadsheet would evaluate gets an apostrophe."""
    # `writerow` returns what `write` does. All text is quoted, so that a spreadsheet that splits at semicolons cannot
    # start a cell inside a name.
    writer = csv.writer(SimpleNamespace(write=str), quoting=csv.QUOTE_STRINGS, lineterminator="")
    for row in itertools.chain([header], rows):
        yield writer.writerow([_escape_formula(cell) for cell in row])


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Row]) -> None:
    """Write `header` and `rows` to `path` as UTF-8 with a byte order mark."""
    with atomic_write(path) as temporary_path, temporary_path.open("w", encoding="utf-8-sig", newline="") as file:
        file.writelines(f"{line}\r\n" for line in format_csv_lines(header, rows))


def _escape_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA_START.match(cell) else cell
