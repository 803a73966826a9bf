"""Both papers' experiments and the engines' ablations on the benchmark, as Markdown, and the reliability diagram.

python tests/benchmarks/papers.py BENCH      where BENCH was made by ../shared/bench/clips.py
"""

import argparse
import json
import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from elfie.engines.loader import load_engine
from elfie.evaluation.charts import build_reliability_chart
from elfie.evaluation.dataset import IssueLog, find_clips, list_person_directories
from elfie.evaluation.experiments import ExperimentFactory, select_methods
from elfie.evaluation.predictions import collect_predictions
from elfie.evaluation.reliability import MIN_HIGH_CONFIDENCE, compute_reliability
from elfie.evaluation.report_writer import format_cell, format_percent, render_svg
from elfie.evaluation.runner import EvaluationRunner
from elfie.evaluation.tables import COLUMNS
from elfie.formatting import format_count
from elfie_app.cli.output import open_progress_bar, print_diagnostic

SINGLE_PERSON_SUITES = ("talk", "dim", "covered", "turn", "far", "wild")
ABLATION_SUITES = ("far", "turn", "covered", "dim", "wild")
SUITES_BY_EXPERIMENT = {
    "elf": ("far",),
    "local": ("talk", "turn", "covered"),
    "neural": ABLATION_SUITES,
    "builtin": ABLATION_SUITES,
}
# The metrics in each cell, for the experiments that have one column per suite.
CELL_KEYS_BY_EXPERIMENT = {
    "local": ("rank1", "frame_rank1"),
    "neural": ("rank1", "named", "wrong"),
    "builtin": ("rank1", "named", "wrong"),
}
DIAGRAM_PATH = Path("reliability.svg")


def link_clips(suite_directory, output_directory, max_clip_count):
    """Symlink up to `max_clip_count` evenly spaced clips into one directory per person, and return the directories."""
    truth_paths = sorted(suite_directory.glob("*.truth.json"))
    clip_count = min(max_clip_count or len(truth_paths), len(truth_paths))
    for truth_path in (truth_paths[index * len(truth_paths) // clip_count] for index in range(clip_count)):
        [[true_name, _]] = json.loads(truth_path.read_text())["frames"][0]
        clip_path = truth_path.with_suffix("").with_suffix(".avi")
        link_path = output_directory / (true_name or "impostors") / clip_path.name
        link_path.parent.mkdir(parents=True, exist_ok=True)
        link_path.symlink_to(clip_path.resolve())
    return list_person_directories(output_directory, "clips")


def print_table(header, rows):
    for cells in (header, ["---"] + ["---:"] * (len(header) - 1), *rows):
        print(f"| {' | '.join(cells)} |")
    print()


def describe_suite(suite, table):
    metrics = table.rows[0].metrics
    return f"{suite}, {format_count(metrics.enrolled_clip_count + metrics.impostor_clip_count, 'clip')}"


def print_experiment(tables_by_suite):
    first_table = next(iter(tables_by_suite.values()))
    descriptions = [describe_suite(suite, table) for suite, table in tables_by_suite.items()]
    print(f"### {first_table.title}\n\nOn {'; '.join(descriptions)}.\n")
    if first_table.experiment_name not in CELL_KEYS_BY_EXPERIMENT:
        keys = first_table.column_keys
        rows = [[row.method_label, *(format_cell(row, key) for key in keys)] for row in first_table.rows]
        print_table(["method", *(COLUMNS[key].heading for key in keys)], rows)
        return
    keys = CELL_KEYS_BY_EXPERIMENT[first_table.experiment_name]
    print(f"Each cell is, in %: {' / '.join(COLUMNS[key].heading for key in keys)}.\n")
    rows = []
    for method_rows in zip(*(table.rows for table in tables_by_suite.values()), strict=True):
        cells = [" / ".join(format_cell(row, key).removesuffix("%") for key in keys) for row in method_rows]
        rows.append([method_rows[0].method_label, *cells])
    print_table(["method", *tables_by_suite], rows)


def print_reliability(reliability_by_engine):
    print(f"### Reliability\n\nOn {', '.join(SINGLE_PERSON_SUITES)}.\n")
    rows = []
    for engine_name, reliability in reliability_by_engine.items():
        cells = [engine_name]
        for subset in (reliability.confident_person, reliability.confident_unknown):
            cells += [f"{subset.frame_count:,}", format_percent(subset.accuracy)]
        rows.append(cells)
    person_heading = f"frames with a person at {MIN_HIGH_CONFIDENCE} or more"
    print_table(["engine", person_heading, "right", "frames with Unknown so", "right"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark_directory", metavar="BENCH", type=Path)
    parser.add_argument("--clips", type=int, help="the maximum number of clips per suite")
    parser.add_argument("--stride", type=int, default=5, help="single-frame methods receive every STRIDE-th frame")
    parser.add_argument("--diagram", type=Path, default=DIAGRAM_PATH, help="the reliability diagram's output path")
    parser.add_argument("--experiments", nargs="*", choices=SUITES_BY_EXPERIMENT, default=list(SUITES_BY_EXPERIMENT))
    parser.add_argument("--suites", nargs="+", help="run the experiments on these suites, and draw no diagram")
    parser.add_argument("--photos", type=Path, help="the people to enroll, in place of BENCH/gallery")
    arguments = parser.parse_args()
    suites_by_experiment = {name: arguments.suites or SUITES_BY_EXPERIMENT[name] for name in arguments.experiments}

    issue_log = IssueLog(print_diagnostic)
    runner = EvaluationRunner(load_engine("neural"), issue_log=issue_log, open_progress=open_progress_bar)
    tables, predictions_by_engine = defaultdict(dict), defaultdict(list)
    with (
        runner.open_temporary_gallery(arguments.photos or arguments.benchmark_directory / "gallery") as gallery,
        TemporaryDirectory() as link_directory,
    ):
        builders = ExperimentFactory(gallery, stride=arguments.stride).builders
        experiments = {name: builders[name]() for name in suites_by_experiment}
        engine_names = () if arguments.suites else ("neural", "builtin")
        default_methods = {name: (experiments.get(name) or builders[name]()).default_method for name in engine_names}
        for suite in arguments.suites or SINGLE_PERSON_SUITES:
            directories = link_clips(
                arguments.benchmark_directory / suite, Path(link_directory, suite), arguments.clips
            )
            selected = [experiment for name, experiment in experiments.items() if suite in suites_by_experiment[name]]
            with open_progress_bar(suite, "frame") as progress:
                predictions = collect_predictions(
                    find_clips(directories, gallery, issue_log),
                    lambda clip, selected=selected: [*default_methods.values(), *select_methods(clip, selected)],
                    issue_log,
                    progress,
                )
            for experiment in selected:
                tables[experiment.name][suite] = experiment.build_table(predictions)
            for name, method in default_methods.items():
                predictions_by_engine[name] += predictions[method]

    print(f"Single-frame methods saw one frame in {arguments.stride}.\n")
    for name, suites in suites_by_experiment.items():
        print_experiment({suite: tables[name][suite] for suite in suites})
    if predictions_by_engine:
        reliability_by_engine = {name: compute_reliability(clips) for name, clips in predictions_by_engine.items()}
        print_reliability(reliability_by_engine)
        arguments.diagram.parent.mkdir(parents=True, exist_ok=True)
        arguments.diagram.write_text(render_svg(build_reliability_chart(reliability_by_engine)), encoding="utf-8")
    return 1 if issue_log.failures else 0


if __name__ == "__main__":
    sys.exit(main())
