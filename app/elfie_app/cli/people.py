"""`elfie people`"""

import sys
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
    from elfie.gallery.gallery import Gallery


@click.group(invoke_without_command=True)
@gallery_option
@click.pass_context
def people(context: click.Context, /, gallery: Path | None) -> None:
    """List, check, rename, merge, remove, export or import people."""
    context.obj = gallery
    if context.invoked_subcommand is None:
        context.invoke(list_people)


def _open_gallery(path: Path | None) -> Gallery:
    """Open `path`, or else the group's --gallery, as in `elfie people --gallery FILE list`."""
    return open_gallery(path or click.get_current_context().obj)


@people.command("list")
@gallery_option
def list_people(gallery: Path | None) -> None:
    """Print a line for each person (the default)."""
    database = _open_gallery(gallery)
    enrolled_people = database.people()
    for person in enrolled_people:
        print_result(f"{person.name}\t{format_count(person.photo_count, 'photo')}")
    if not enrolled_people:
        print_diagnostic(f"nobody is enrolled in {database.path}; see 'elfie enroll --help'")


@people.command("rename")
@click.argument("old")
@click.argument("new")
@gallery_option
def rename_person(old: str, new: str, gallery: Path | None) -> None:
    """Change a person's name."""
    _open_gallery(gallery).rename(old, new)


@people.command("merge")
@click.argument("name")
@click.argument("into")
@gallery_option
@models_option
def merge_people(name: str, into: str, gallery: Path | None, models: Path | None) -> None:
    """Give NAME's photos to INTO, and remove NAME. A terminal asks first if they do not look alike."""
    from elfie.engines.loader import load_engine
    from elfie.gallery.validation import is_likely_same_person

    database = _open_gallery(gallery)
    first, second = ([photo.portrait for photo in database.photos(person_name)] for person_name in (name, into))
    if not is_likely_same_person(load_engine("auto", models, download=False), first, second):
        print_diagnostic(f"warning: {name} does not look like {into}")
        if sys.stdin.isatty() and not click.confirm("Merge them anyway?", err=True):
            raise ElfieError("nothing was merged")
    database.merge(name, into)


@people.command("check")
@gallery_option
@engine_option
@models_option
def check_people(gallery: Path | None, engine: str, models: Path | None) -> int:
    """Find mixed-up people, duplicates and rotated photos."""
    from elfie.gallery.audit import audit_gallery

    database = _open_gallery(gallery)
    database.engine = load_engine_with_progress(engine, models)
    exit_status = EXIT_SUCCESS
    with open_progress_bar("Checking", "person") as progress:
        for audit in audit_gallery(database, progress):
            for index in audit.rotated_indices:
                print_diagnostic(f"note: {audit.name}: photo {index + 1} is stored rotated, and is used upright")
            problems = [f"photo {index + 1} shows someone else" for index in audit.outlier_indices]
            if audit.is_ambiguous:
                problems = ["the photos show different people"]
            if audit.duplicate_name:
                problems.append(f"looks like {audit.duplicate_name}")
            for problem in problems:
                print_result(f"{audit.name}: {problem}")
                exit_status = EXIT_FAILURE
    return exit_status


@people.command("remove")
@click.argument("name")
@gallery_option
def remove_person(name: str, gallery: Path | None) -> None:
    """Erase a person with their photos and sightings, for good."""
    _open_gallery(gallery).remove(name)


@people.command("export")
@click.argument("file", type=PATH_TYPE)
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@gallery_option
def export_people(file: Path, force: bool, gallery: Path | None) -> None:
    """Write everyone to a new gallery file."""
    database = _open_gallery(gallery)
    if not database.people():
        raise ElfieError(f"nobody is enrolled in {database.path}")
    if file.exists() and not force:
        raise ElfieError(f"{file}: the file exists; add --force to replace it")
    database.export_to(file)


@people.command("import")
@click.argument("file", type=PATH_TYPE)
@gallery_option
def import_people(file: Path, gallery: Path | None) -> None:
    """Add everyone in another gallery file."""
    with open_progress_bar("Checking", "photo") as progress:
        added_count = _open_gallery(gallery).import_from(file, progress)
    print_result(f"{format_count(added_count, 'photo')} added")
