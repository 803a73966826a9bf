"""`elfie train`"""

from pathlib import Path

import click

from elfie_app.cli.options import PATH_TYPE, models_option, seed_option
from elfie_app.cli.output import open_progress_bar, print_result


@click.command()
@click.argument("people", type=PATH_TYPE)
@click.option("--output", type=PATH_TYPE, metavar="DIR", default="elfie-model", help="Where the model is written.")
@click.option("--videos", type=PATH_TYPE, metavar="DIR", help="Other people, each with photos and video clips.")
@click.option("--families", type=PATH_TYPE, metavar="DIR", help="Other people, in one folder per family.")
@models_option
@seed_option
def train(
    people: Path, output: Path, videos: Path | None, families: Path | None, models: Path | None, seed: int
) -> None:
    """Learn a model from generic people.

    PEOPLE holds a folder of photos per person, or several such collections. They should not be people whom you will
    enroll. To use the result, copy model.npz into the models folder.
    """
    from elfie.networks.model_files import fetch_model_files
    from elfie.training.trainer import TrainingData, train_models

    with open_progress_bar("Downloading the networks", "B") as progress:
        networks = fetch_model_files(models, progress)
    with open_progress_bar("Training", "%") as progress:
        output_paths = train_models(
            TrainingData(people, videos, families), output, networks, seed=seed, progress=progress
        )
    for path in output_paths:
        print_result(str(path))
