"""`elfie identify`"""

from collections.abc import Sequence
from pathlib import Path

import click

from elfie.errors import ElfieError
from elfie.mqtt.config import parse_mqtt_url
from elfie.options import BlurMode, Strictness
from elfie_app.cli import options
from elfie_app.cli.output import EXIT_FAILURE, EXIT_SUCCESS, open_progress_bar, print_diagnostic


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    "--output", type=options.PATH_TYPE, metavar="DIR", help="Write DIR/<source's stem>.jsonl in place of stdout."
)
@click.option("--events", is_flag=True, help="Write a line for each arrival and departure, not for each frame.")
@click.option("--visitors", is_flag=True, help="Also report unknown people, by number. Needs --events or --mqtt.")
@click.option("--record", is_flag=True, help="Also store the sightings in the gallery's history.")
@click.option("--reconnect", is_flag=True, help="Keep trying when a camera or a stream drops.")
@click.option("--mqtt", metavar="URL", help="Also publish to a broker: mqtt[s]://[USER@]HOST[:PORT][/PREFIX].")
@click.option("--annotate", type=options.PATH_TYPE, metavar="FILE", help="Also write a video with boxes and names.")
@click.option(
    "--blur",
    type=click.Choice(BlurMode, case_sensitive=False),
    help="Hide faces in the --annotate video: every face that is not named, or all.",
)
@click.option("--force", is_flag=True, help="Let --annotate replace FILE if it exists.")
@options.strictness_option
@options.seed_option
@options.gallery_option
@options.engine_option
@options.models_option
def identify(
    sources: Sequence[str],
    output: Path | None,
    events: bool,
    visitors: bool,
    record: bool,
    reconnect: bool,
    mqtt: str | None,
    annotate: Path | None,
    blur: BlurMode | None,
    force: bool,
    strictness: Strictness,
    seed: int,
    gallery: Path | None,
    engine: str,
    models: Path | None,
) -> int:
    """Name the faces in videos, as JSON Lines.

    A SOURCE is a camera's number or name, a video, a folder of frames or a stream's URL. Ctrl-C ends a live one.
    """
    if annotate is not None:
        _validate_annotation_path(annotate, sources, can_replace=force)
    elif blur:
        raise click.UsageError("--blur needs --annotate FILE.")
    if visitors and not events and mqtt is None:
        raise click.UsageError("--visitors needs --events or --mqtt.")
    try:
        mqtt_config = None if mqtt is None else parse_mqtt_url(mqtt)
    except ElfieError as error:
        raise click.UsageError(f"After --mqtt, {error}.") from error

    from elfie.pipeline.recognizer import Recognizer
    from elfie_app.cli.identify_runner import IdentifyRunner, get_output_paths
    from elfie_app.cli.presence import PresenceOutputs

    status = EXIT_SUCCESS
    with options.open_gallery(gallery) as opened_gallery, PresenceOutputs(opened_gallery, events, visitors) as outputs:
        if record:
            outputs.start_recording()
        if mqtt_config:
            outputs.start_publishing(mqtt_config)
        if not opened_gallery.people():
            print_diagnostic(f"warning: nobody is enrolled in {opened_gallery.path}, so every face will be unknown")
        output_paths = [None] * len(sources) if output is None else get_output_paths(sources, output)
        loaded_engine = options.load_engine_with_progress(engine, models)
        with open_progress_bar("Preparing the gallery", "person") as progress:
            recognizer = Recognizer(opened_gallery, loaded_engine, strictness=strictness, seed=seed, progress=progress)
        annotation = None
        if annotate is not None:
            from elfie.pipeline.video_export import ExportOptions

            annotation = annotate, ExportOptions.from_engine(loaded_engine, models, blur)
            if notice := annotation[1].notice:
                print_diagnostic(f"warning: {notice} Run 'elfie models' to fetch them.")
        for source, path in zip(sources, output_paths, strict=True):
            try:
                runner = IdentifyRunner(recognizer, outputs, should_reconnect=reconnect)
                is_complete = runner.run(source, path, annotation)
            except ElfieError as error:
                print_diagnostic(str(error))
                is_complete = False
            status = status if is_complete else EXIT_FAILURE
    return EXIT_FAILURE if outputs.has_failed else status


def _validate_annotation_path(path: Path, sources: Sequence[str], *, can_replace: bool) -> None:
    from elfie.media.video_writer import VIDEO_SUFFIXES

    if len(sources) > 1:
        raise click.UsageError("--annotate takes one SOURCE.")
    if path.suffix.lower() not in VIDEO_SUFFIXES:
        raise click.UsageError(f"The name after --annotate must end in one of {', '.join(VIDEO_SUFFIXES)}.")
    if path.exists() and Path(sources[0]).exists() and path.samefile(sources[0]):
        raise click.UsageError("--annotate would overwrite the SOURCE.")
    if path.is_dir():
        raise ElfieError(f"{path}: this is a folder; --annotate takes the name of a file")
    if path.exists() and not can_replace:
        raise ElfieError(f"{path}: the file exists; add --force to replace it")
