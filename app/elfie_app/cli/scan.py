"""`elfie scan`"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from elfie.csv_writer import format_csv_lines
from elfie.errors import ElfieError
from elfie.formatting import TRACK_LIMIT_MESSAGE, format_count, format_duration, format_probability, format_time_span
from elfie.history.records import CSV_HEADER, SightingRecord
from elfie.options import Strictness
from elfie_app.cli import options
from elfie_app.cli.output import (
    EXIT_FAILURE,
    EXIT_SUCCESS,
    format_table_row,
    get_display_width,
    open_progress_bar,
    print_diagnostic,
    print_results,
)
from elfie_app.cli.signals import defer_interrupts

if TYPE_CHECKING:
    from elfie.scan.scanner import Scanner


@click.command()
@click.argument("videos", metavar="VIDEO...", nargs=-1, required=True)
@options.format_option
@options.strictness_option
@options.seed_option
@options.gallery_option
@options.engine_option
@options.models_option
def scan(
    videos: Sequence[str],
    output_format: str,
    strictness: Strictness,
    seed: int,
    gallery: Path | None,
    engine: str,
    models: Path | None,
) -> int:
    """List who appears when in recordings, much faster than playing them.

    A VIDEO is a file or a folder of frames. People who are not enrolled are numbered as visitors. Nothing is stored.
    """
    paths = [_parse_recording_path(video) for video in videos]

    from elfie.scan.scanner import Scanner

    sightings: list[SightingRecord] = []
    with options.open_gallery(gallery) as opened_gallery:
        if not opened_gallery.people():
            print_diagnostic(f"warning: nobody is enrolled in {opened_gallery.path}, so every face will be a visitor")
        loaded_engine = options.load_engine_with_progress(engine, models)
        with open_progress_bar("Preparing the gallery", "person") as progress:
            opened_gallery.load_templates(loaded_engine, progress)
        scanner = Scanner(opened_gallery, loaded_engine, strictness=strictness, seed=seed)
        if output_format == "csv":
            print_results(format_csv_lines(CSV_HEADER, []))
        is_complete, is_track_limit_reached, undecided_count = True, False, 0
        try:
            for path in paths:
                try:
                    is_complete &= _scan_recording(scanner, path)
                finally:
                    # An interrupt keeps what has been found. The table waits, since it groups all videos by person.
                    sightings += scanner.report.sightings
                    is_track_limit_reached |= scanner.report.is_track_limit_reached
                    undecided_count += scanner.report.undecided_face_count
                    with defer_interrupts():
                        print_results(_format_records(scanner.report.sightings, output_format))
        finally:
            if output_format == "table" and sightings:
                print_results(_format_table(sightings))
    if is_track_limit_reached:
        print_diagnostic(f"warning: {TRACK_LIMIT_MESSAGE}")
    if undecided_count:
        faces = format_count(undecided_count, "face")
        print_diagnostic(f"note: left out {faces} that stayed too unclear to name or to count as a visitor")
    elif is_complete and not sightings:
        print_diagnostic("nobody was found")
    return EXIT_SUCCESS if is_complete else EXIT_FAILURE


def _parse_recording_path(video: str) -> Path:
    from elfie.media.source_spec import PathSpec, StreamSpec, parse_source_spec

    spec = parse_source_spec(video)
    if isinstance(spec, StreamSpec):
        raise click.UsageError(f"{spec.label} is a stream. A scan needs a recording; use 'elfie identify --events'.")
    return spec.path if isinstance(spec, PathSpec) else Path(video)


def _scan_recording(scanner: Scanner, path: Path) -> bool:
    """Return whether the whole recording could be read."""
    try:
        with open_progress_bar(path.name, "frame") as progress:
            error_messages = scanner.scan_recording(path, progress).error_messages
    except ElfieError as error:
        error_messages = (str(error),)
    for message in error_messages:
        print_diagnostic(message)
    return not error_messages


def _format_records(sightings: Sequence[SightingRecord], output_format: str) -> list[str]:
    if output_format == "csv":
        return list(format_csv_lines(CSV_HEADER, (sighting.to_csv_row() for sighting in sightings)))[1:]
    return [sighting.to_json() for sighting in sightings] if output_format == "json" else []


def _format_table(sightings: Sequence[SightingRecord]) -> Iterator[str]:
    """Yield a header and the sightings, grouped by person in order of first appearance, with the visitors last."""
    from elfie.visitors.registry import format_visitor_label

    groups: dict[str | int | None, list[SightingRecord]] = {}
    for sighting in sorted(sightings, key=lambda sighting: sighting.name is None):
        groups.setdefault(sighting.name or sighting.visitor, []).append(sighting)
    rows = [("who", "start", "end", "length", "sure", "source")] + [
        (
            sighting.name or format_visitor_label(sighting.visitor or 0),
            format_duration(sighting.start),
            format_duration(sighting.end),
            format_time_span(sighting.duration_seconds),
            format_probability(sighting.probability),
            sighting.source.label,
        )
        for group in groups.values()
        for sighting in group
    ]
    widths = [max(map(get_display_width, column)) for column in zip(*rows, strict=True)]
    return (format_table_row(row, widths[:-1]) for row in rows)
