"""`elfie history`"""

import itertools
from contextlib import suppress
from pathlib import Path

import click

from elfie.errors import ElfieError
from elfie.history.times import parse_time
from elfie_app.cli.options import format_option, gallery_option
from elfie_app.cli.output import get_display_width, print_diagnostic, print_results


def _parse_bound(context: click.Context, parameter: click.Parameter, text: str | None) -> float | None:
    try:
        return None if text is None else parse_time(text, is_upper_bound=parameter.name == "until")
    except ElfieError as error:
        raise click.BadParameter(f"{error}.") from error


@click.command()
@click.option("--since", metavar="WHEN", callback=_parse_bound, help="Leave out what ended earlier.")
@click.option("--until", metavar="WHEN", callback=_parse_bound, help="Leave out what began later. A date is included.")
@click.option("--person", metavar="NAME", help="Only this person.")
@click.option("--daily", is_flag=True, help="A row for each person and day: first in, last out and time present.")
@format_option
@gallery_option
def history(
    since: float | None, until: float | None, person: str | None, daily: bool, output_format: str, gallery: Path | None
) -> None:
    """List who was seen when, by the window or by 'elfie identify --record'.

    WHEN is a date (2027-01-31), a time (2027-01-31T09:00, local unless it has an offset), today, yesterday, or an age
    such as 30m, 12h or 7d.
    """
    from elfie.filesystem import resolve_gallery_path
    from elfie.history.attendance import compute_attendance
    from elfie.history.store import History, HistoryQuery
    from elfie_app.cli.history_output import format_attendance, format_sightings

    query = HistoryQuery(since or 0.0, float("inf") if until is None else until, person)
    if query.since > query.until:
        raise click.UsageError("--since is later than --until.")
    store = History(resolve_gallery_path(gallery))
    names = [*store.read_enrolled_names(), *store.read_names()]
    if person is not None and not any(map(query.is_name_selected, names)):
        raise ElfieError(f"nobody called {person!r} is enrolled")
    with suppress(ElfieError):  # a read-only history can still be listed
        store.delete_expired()
    name_width = max(map(get_display_width, ["name", *names]))
    if daily:
        lines = format_attendance(compute_attendance(store, query), output_format, name_width)
    else:
        lines = format_sightings(store.iterate_sightings(query), output_format, name_width)
    header_line_count = output_format != "json"
    first_lines = list(itertools.islice(lines, header_line_count + 1))
    if len(first_lines) > header_line_count or output_format == "csv":
        print_results(itertools.chain(first_lines, lines))
    if len(first_lines) == header_line_count:
        print_diagnostic(f"no sightings{' from a camera or a stream' if daily else ''} found in {store.path}")
