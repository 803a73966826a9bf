"""The benchmarks' scores through the installed command line, as Markdown.

    python tests/benchmarks/accuracy.py BENCH [--engines NAME ...] [--suites NAME ...] [--families DIR] [--galleries]

BENCH was made by clips.py, real_clips.py and field_clips.py in ../shared/bench, and DIR by family_clips.py. A NAME of
--suites is a suite or a set: staged, household, real-video, field or families. An engine such as neural:cosine is an
ablation of `neural`. With --galleries, other galleries replace the 74-person gallery.
"""

import argparse
import json
import statistics
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from elfie.engines.model import MODEL_FILE_NAME, MODEL_SCHEMA, Model
from elfie.engines.registry import NETWORK
from elfie.serialization import load_archive, save_archive
from elfie_resources import RESOURCE_DIRECTORY

SHARED_DIRECTORY = Path(__file__).resolve().parents[3] / "shared"
ELFIE_EXECUTABLE = Path(sys.executable).with_name("elfie")
SUITES_BY_SET = {
    "staged": "talk dim covered turn far wild group handover visit real",
    "household": "talk dim covered",
    "real-video": "actors signers actors-far signers-far actors-night queue album",
    "field": "roll-90 roll-180 motion-blur strobe overexposed backlight fisheye compression framed-photo mirror crowd",
    "families": "enrolled relatives unrelated",
}
GALLERIES_BY_SET = {"household": ["household"], "real-video": ["fold-a", "fold-b"]}
# How the two folds of the real-video suites are combined.
REDUCTIONS = {
    "rank1": statistics.mean,
    "named": statistics.mean,
    "wrong": max,
    "rejected": max,
    "bad_clips": sum,
    "drops": sum,
    "extra": max,
    "tracked": statistics.mean,
}


class Runner:
    """Runs one engine, and keeps its galleries and results in `directory`."""

    def __init__(self, engine, directory):
        engine_name, _, ablation = engine.partition(":")
        self._directory, model_directory = directory, SHARED_DIRECTORY / "models"
        if ablation:
            model_directory = write_ablation_model(ablation, directory / "models")
        self._options = ["--engine", engine_name, "--models", model_directory]

    def compute_scores(self, suite_directory, photo_directory):
        """Enroll `photo_directory` once, identify the suite's clips and return the scorer's metrics."""
        gallery_path = self._directory / f"{photo_directory.parent.name}-{photo_directory.name}.elfie"
        options = [*self._options, "--gallery", gallery_path]
        if not gallery_path.exists():
            # A skipped photo gives exit status 1, and is part of the measurement.
            command = [ELFIE_EXECUTABLE, "enroll", "--from", photo_directory, *options]
            subprocess.run(command, capture_output=True, check=False)
        clips = sorted(clip for clip in suite_directory.iterdir() if clip.suffix != ".json")
        with TemporaryDirectory() as result_directory:
            output = Path(result_directory, suite_directory.name)
            subprocess.run([ELFIE_EXECUTABLE, "identify", *clips, *options, "--output", output], check=True)
            scorer = [sys.executable, SHARED_DIRECTORY / "bench/score.py", suite_directory.parent, result_directory]
            scores = json.loads(subprocess.check_output([*scorer, "--photos", photo_directory, "--json"]))
        return scores[suite_directory.name]


def write_ablation_model(matcher_name, directory):
    """Return a models directory in which `matcher_name` takes the place of the default network matcher."""
    directory.mkdir()
    for path in SHARED_DIRECTORY.glob("models/*.onnx"):
        (directory / path.name).symlink_to(path)
    model = load_archive(Model, RESOURCE_DIRECTORY / MODEL_FILE_NAME, MODEL_SCHEMA)
    calibrations, embeddings = ({NETWORK: items[matcher_name]} for items in (model.calibrations, model.embeddings))
    save_archive(
        replace(model, calibrations=calibrations, embeddings=embeddings), directory / MODEL_FILE_NAME, MODEL_SCHEMA
    )
    return directory


def print_row(*cells):
    print(f"| {' | '.join(str(cell) for cell in cells)} |", flush=True)


def print_suites(runner, engine, arguments):
    print_row(f"`{engine}`", *REDUCTIONS)
    print_row("---", *["---:"] * len(REDUCTIONS))
    for set_name, suites in SUITES_BY_SET.items():
        root = arguments.families if set_name == "families" else arguments.benchmark_directory
        for suite in suites.split():
            label = f"household {suite}" if set_name == "household" else suite
            if root and {set_name, label} & set(arguments.suites):
                galleries = GALLERIES_BY_SET.get(set_name, ["gallery"])
                folds = [runner.compute_scores(root / suite, root / gallery) for gallery in galleries]
                columns = {key: [fold[key] for fold in folds if fold[key] is not None] for key in REDUCTIONS}
                print_row(
                    label, *(round(REDUCTIONS[key](values), 2) if values else "" for key, values in columns.items())
                )
    print()


def list_photos_by_name(directory):
    return {person.name: sorted(person.iterdir()) for person in sorted(directory.iterdir())}


def print_galleries(runner, engine, benchmark_directory, scratch_directory):
    all_photos, suites = list_photos_by_name(benchmark_directory / "gallery"), ("talk", "dim", "turn", "far", "real")
    video_subject_names = [name for name in all_photos if not name.startswith("lfw")][::-1]
    distractors = list(list_photos_by_name(SHARED_DIRECTORY / "data/train/lfw").items())[: 1000 - len(all_photos)]
    galleries = {
        "1 person": {name: all_photos[name] for name in video_subject_names[:1]},
        "5 people": {name: all_photos[name] for name in video_subject_names[2::4]},
        "74 people, one photo each": {name: paths[:1] for name, paths in all_photos.items()},
        "1,000 people": all_photos | {f"extra-{name}": paths[:3] for name, paths in distractors},
    }
    print_row(f"`{engine}`, named / wrong", *suites)
    print_row("---", *["---:"] * len(suites))
    for label, photos_by_name in galleries.items():
        for name, paths in photos_by_name.items():
            (scratch_directory / label / name).mkdir(parents=True)
            for path in paths:
                (scratch_directory / label / name / path.name).symlink_to(path.resolve())
        scores = [runner.compute_scores(benchmark_directory / suite, scratch_directory / label) for suite in suites]
        print_row(label, *(f"{'–' if item['named'] is None else item['named']} / {item['wrong']}" for item in scores))
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark_directory", metavar="BENCH", type=lambda text: Path(text).resolve())
    parser.add_argument("--families", metavar="DIR", type=lambda text: Path(text).resolve())
    parser.add_argument("--engines", nargs="+", default=["neural", "builtin", "elf", "local"])
    parser.add_argument("--suites", nargs="+", default=list(SUITES_BY_SET))
    parser.add_argument("--galleries", action="store_true")
    arguments = parser.parse_args()
    for engine in arguments.engines:
        with TemporaryDirectory() as directory:
            runner = Runner(engine, Path(directory))
            if arguments.galleries:
                print_galleries(runner, engine, arguments.benchmark_directory, Path(directory))
            else:
                print_suites(runner, engine, arguments)


if __name__ == "__main__":
    main()
