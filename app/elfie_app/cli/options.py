"""Options that several commands share, and the functions that resolve them."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from elfie.options import ENGINES, Strictness
from elfie_app.cli.output import open_progress_bar, print_diagnostic

if TYPE_CHECKING:
    from elfie.engines.engine import Engine
    from elfie.gallery.gallery import Gallery

# The library validates paths, so that an invalid one exits with status 1 and its cause, not with a usage error.
PATH_TYPE = click.Path(path_type=Path, readable=False)

gallery_option = click.option(
    "--gallery", type=PATH_TYPE, metavar="FILE", help="The gallery.  [default: ELFIE_GALLERY, or your data folder]"
)
models_option = click.option(
    "--models",
    type=PATH_TYPE,
    metavar="DIR",
    help="The networks' folder.  [default: ELFIE_MODELS, or your data folder]",
)
engine_option = click.option(
    "--engine", type=click.Choice(ENGINES), default="auto", help="How faces are found and compared."
)
window_engine_option = click.option(
    "--engine", type=click.Choice(ENGINES), help="How faces are found and compared, in place of the window's setting."
)
strictness_option = click.option(
    "--strictness",
    type=click.Choice(Strictness, case_sensitive=False),
    default="balanced",
    help="How sure Elfie must be to give a name.",
)
format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "csv", "json"]),
    default="table",
    help="json is JSON Lines.",
)
seed_option = click.option(
    "--seed", type=click.IntRange(min=0), metavar="N", default=0, help="The same seed gives the same output."
)


def open_gallery(path: Path | None) -> Gallery:
    from elfie.gallery.gallery import Gallery

    return Gallery(path)


def load_engine_with_progress(name: str, models: Path | None) -> Engine:
    """Load an engine with a progress bar for any download, and print its notice if `auto` fell back to `builtin`."""
    from elfie.engines.loader import load_engine

    with open_progress_bar("Downloading the networks", "B") as progress:
        engine = load_engine(name, models, progress=progress)
    if engine.notice:
        print_diagnostic(engine.notice)
    return engine
