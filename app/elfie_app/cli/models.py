"""`elfie models`"""

from pathlib import Path

import click

from elfie_app.cli.options import models_option
from elfie_app.cli.output import EXIT_FAILURE, EXIT_SUCCESS, open_progress_bar, print_result


@click.command()
@click.option("--check", is_flag=True, help="Only show their state; download nothing.")
@models_option
def models(check: bool, models: Path | None) -> int:
    """Show and fetch the neural engine's files.

    Any that is missing or corrupt is downloaded from the Hugging Face hub (11 MB in all).
    """
    from elfie.networks.model_files import FileState, fetch_model_files, get_models_directory, verify_model_files

    directory = get_models_directory(models)
    try:
        if not check:
            with open_progress_bar("Downloading the networks", "B") as progress:
                fetch_model_files(directory, progress)
    finally:
        states = verify_model_files(directory)
        for file, state in states.items():
            print_result(f"{state}\t{directory / file.name}")
    return EXIT_SUCCESS if set(states.values()) == {FileState.READY} else EXIT_FAILURE
