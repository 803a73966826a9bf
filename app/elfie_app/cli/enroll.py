"""`elfie enroll`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from elfie.errors import ElfieError
from elfie.formatting import format_count
from elfie_app.cli.options import (
    PATH_TYPE,
    engine_option,
    gallery_option,
    load_engine_with_progress,
    models_option,
    open_gallery,
)
from elfie_app.cli.output import EXIT_FAILURE, EXIT_SUCCESS, open_progress_bar, print_diagnostic, print_result

if TYPE_CHECKING:
    from elfie.gallery.results import EnrollmentResult
    from elfie.media.directories import PeopleListing


@click.command()
@click.argument("name", required=False)
@click.argument("photos", metavar="[PHOTO]...", nargs=-1, type=PATH_TYPE)
@click.option(
    "--from",
    "directory",
    type=PATH_TYPE,
    metavar="DIR",
    help="Enroll everyone in DIR, which has a directory per person or files like Ada.jpg.",
)
@click.option("--force", is_flag=True, help="Also enroll photos that seem to show someone else.")
@gallery_option
@engine_option
@models_option
def enroll(
    name: str | None,
    photos: Sequence[Path],
    directory: Path | None,
    force: bool,
    gallery: Path | None,
    engine: str,
    models: Path | None,
) -> int:
    """Add a person, or more photos of one.

    A PHOTO may also be a directory, or a video of the person. One that cannot be used is skipped, with the reason.
    """
    from elfie.gallery.batch import enroll_people
    from elfie.gallery.names import normalize_name
    from elfie.media.directories import expand_paths

    if name is not None and photos and directory is None:
        listing = expand_paths(photos)
        photos_by_name, notes, errors = {normalize_name(name): listing.paths}, listing.notes, []
    elif name is None and directory is not None:
        people = _find_people(directory)
        photos_by_name, notes, errors = people.photos_by_name, people.notes, people.describe_unnamed_photos()
    else:
        raise click.UsageError("Give either a NAME and at least one PHOTO, or --from DIR.")
    for message in (*errors, *(f"note: {note}" for note in notes)):
        print_diagnostic(message)
    exit_status = EXIT_FAILURE if errors else EXIT_SUCCESS
    with open_gallery(gallery) as database:
        database.engine = load_engine_with_progress(engine, models)
        with open_progress_bar("Enrolling", "photo") as progress:
            for result in enroll_people(database, photos_by_name, progress, force=force):
                _print_enrollment(result)
                if result.skipped:
                    exit_status = EXIT_FAILURE
    return exit_status


def _find_people(directory: Path) -> PeopleListing:
    from elfie.media.directories import find_people

    listing = find_people(directory)
    if listing.photos_by_name:
        return listing
    if not listing.unnamed_paths:
        raise ElfieError(f"{directory}: no photos in this directory or its subdirectories")
    raise ElfieError(
        f"{directory}: the photos are not named after people; name them like Ada.jpg or, "
        f"if they all show one person, run: elfie enroll NAME {directory}"
    )


def _print_enrollment(result: EnrollmentResult) -> None:
    if result.name_error:
        print_diagnostic(result.name_error)
        return
    for message in result.skipped:
        print_diagnostic(message)
    if result.outlier_count:
        print_diagnostic(f"note: if these photos do show {result.name}, add --force")
    for photo in result.added:
        if photo.rotation_degrees:
            print_diagnostic(f"note: {photo.label}: rotated by {photo.rotation_degrees} degrees to be upright")
    for message in result.warnings:
        print_diagnostic(f"warning: {message}")
    if result.duplicate_name:
        print_diagnostic(
            f"warning: {result.name} looks like {result.duplicate_name}; "
            "if they are one person, see 'elfie people merge --help'"
        )
    counts = {"already there": len(result.already_there), "skipped": len(result.skipped)}
    suffix = "".join(f", {count} {category}" for category, count in counts.items() if count)
    print_result(f"{result.name}: {format_count(len(result.added), 'photo')} added{suffix}")
