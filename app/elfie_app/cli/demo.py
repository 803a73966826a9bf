"""`elfie demo`"""

from pathlib import Path

import click

from elfie_app.cli.options import models_option, window_engine_option


@click.command()
@window_engine_option
@models_option
def demo(engine: str | None, models: Path | None) -> int:
    """Open the window on synthetic people.

    It needs no camera, photos or network, and leaves your gallery alone.
    """
    from elfie_app.window.launch import run

    return run(source=None, gallery=None, engine=engine, models=models, demo=True)
