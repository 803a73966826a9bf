"""Terminal output. Results go to stdout; diagnostics and progress go to stderr."""

import errno
import itertools
import os
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TextIO

import click

from elfie.media.redaction import redact_secrets
from elfie.progress import ProgressCallback

EXIT_SUCCESS = 0
EXIT_FAILURE = 1
EXIT_INTERRUPTED = 130


def print_result(line: str) -> None:
    """Write `line` to stdout and flush it. If the pipe is closed, as by `head`, exit with status 0."""
    try:
        _write_line(line, sys.stdout)
    except OSError as error:
        # Python would flush the unwritten buffer again at exit, and report the error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # Windows reports a closed pipe as EINVAL.
        if isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL):
            raise click.exceptions.Exit(EXIT_SUCCESS) from None
        raise


def print_results(lines: Iterable[str]) -> None:
    """Write many `lines` to stdout, with one flush per batch."""
    for batch in itertools.batched(lines, 1000, strict=False):
        print_result("\n".join(batch))


def format_table_row(cells: Sequence[str], widths: Sequence[int]) -> str:
    """Pad each of `cells` but the last to `widths`, in terminal columns, and escape control characters."""
    cells = [cell if cell.isprintable() else _escape_controls(cell) for cell in cells]
    padded = (cell + " " * (width - get_display_width(cell)) for cell, width in zip(cells, widths, strict=False))
    return "  ".join([*padded, cells[-1]])


def get_display_width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c))


def print_diagnostic(message: str) -> None:
    _write_line(f"elfie: {_sanitize_message(message)}", sys.stderr)


def _sanitize_message(text: str) -> str:
    """Return `text` as one line, with credentials redacted and control characters escaped."""
    return _escape_controls(redact_secrets(text))


def _escape_controls(text: str) -> str:
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) == "Cc" else c for c in text)


def _write_line(line: str, stream: TextIO) -> None:
    if stream.isatty():
        from tqdm import tqdm  # imported late, so that `--help` stays fast

        tqdm.write(line, stream)
    else:
        stream.write(f"{line}\n")
    stream.flush()


@contextmanager
def open_progress_bar(description: str, unit: str) -> Iterator[ProgressCallback]:
    """Yield a callback whose first call shows a progress bar, if stderr is a terminal. A total of 0 means unknown."""
    from tqdm import tqdm

    with ExitStack() as stack:
        bar = None

        def report_progress(completed: int, total: int) -> None:
            nonlocal bar
            if bar is None:
                style = {"unit": unit, "unit_scale": unit == "B", "leave": False, "disable": None}
                bar = stack.enter_context(tqdm(desc=_sanitize_message(description), total=total, **style))
            bar.total = total
            bar.update(completed - bar.n)

        yield report_progress
