"""`elfie evaluate`"""

from pathlib import Path

import click

from elfie.formatting import format_count
from elfie.options import Strictness
from elfie_app.cli import options
from elfie_app.cli.output import EXIT_FAILURE, EXIT_SUCCESS, open_progress_bar, print_diagnostic, print_result


@click.command()
@click.argument("photos", type=options.PATH_TYPE)
@click.argument("clips", type=options.PATH_TYPE)
@click.option("--output", type=options.PATH_TYPE, metavar="DIR", required=True, help="For report.html and report.json.")
@click.option("--papers", is_flag=True, help="Also run both papers' experiments, which takes far longer.")
@options.strictness_option
@options.seed_option
@options.engine_option
@options.models_option
def evaluate(
    photos: Path,
    clips: Path,
    output: Path,
    papers: bool,
    strictness: Strictness,
    seed: int,
    engine: str,
    models: Path | None,
) -> int:
    """Measure Elfie on your own photos and clips.

    PHOTOS and CLIPS each have a folder per person. A clip is a video or a folder of frames, and shows that person
    throughout. People with clips but no photos are strangers. Your gallery is left alone.
    """
    from elfie.evaluation.dataset import IssueLog
    from elfie.evaluation.report_writer import format_percent, write_report
    from elfie.evaluation.runner import EvaluationRunner

    output.mkdir(parents=True, exist_ok=True)  # Fail on an invalid directory before the slow evaluation.
    runner = EvaluationRunner(
        options.load_engine_with_progress(engine, models),
        strictness,
        seed,
        should_run_experiments=papers,
        model_directory=models,
        issue_log=IssueLog(print_diagnostic),
        open_progress=open_progress_bar,
    )
    report = runner.run_evaluation(photos, clips)
    html_path, metrics = write_report(report, output), report.metrics
    enrolled_clips = format_count(metrics.enrolled_clip_count, "clip")
    print_result(f"{enrolled_clips} of enrolled people, {metrics.impostor_clip_count} of strangers")
    print_result(f"rank-1 {format_percent(metrics.rank1)}, rank-2 {format_percent(metrics.rank2)}")
    named, misidentified = format_percent(metrics.named_fraction), format_percent(metrics.misidentified_fraction)
    print_result(f"named {named}, wrongly named {misidentified}")
    print_result(f"suggested strictness: {report.suggestion.strictness}. {report.suggestion.reason}")
    print_result(f"report: {html_path}")
    return EXIT_FAILURE if report.failures else EXIT_SUCCESS
