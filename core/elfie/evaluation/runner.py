"""The evaluation procedure, from a photo directory and a clip directory to a report."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from elfie.engines.engine import Engine
from elfie.errors import ElfieError
from elfie.evaluation.dataset import IssueLog, enroll_directories, find_clips, list_person_directories
from elfie.evaluation.experiments import Experiment, ExperimentFactory, select_methods
from elfie.evaluation.metrics import compute_metrics
from elfie.evaluation.predictions import RecognizerMethod, collect_predictions
from elfie.evaluation.reliability import compute_reliability
from elfie.evaluation.report import Report, build_clip_report
from elfie.evaluation.thresholds import suggest_strictness, sweep_thresholds
from elfie.gallery.gallery import Gallery
from elfie.options import Strictness
from elfie.pipeline.recognizer import Recognizer
from elfie.progress import ProgressCallback


@dataclass(frozen=True, eq=False)
class EvaluationRunner:
    """Evaluates `engine`. `open_progress(description, unit)` provides the progress callback for each slow step."""

    engine: Engine
    strictness: Strictness = Strictness.BALANCED
    seed: int = 0
    should_run_experiments: bool = False
    model_directory: Path | None = None
    issue_log: IssueLog = field(default_factory=IssueLog)
    open_progress: Callable[[str, str], AbstractContextManager[ProgressCallback | None]] = lambda *_: nullcontext()

    def run_evaluation(self, photo_directory: Path, clip_directory: Path) -> Report:
        """Enroll `photo_directory` and evaluate on `clip_directory`. Both have one subdirectory per person.

        Invalid photos and clips are recorded in `issue_log`. Raise `ElfieError` if no valid photo or clip remains.
        """
        person_directories = list_person_directories(clip_directory, "clips")
        with self.open_temporary_gallery(photo_directory) as gallery:
            people, clips = gallery.people(), find_clips(person_directories, gallery, self.issue_log)
            method = RecognizerMethod(Recognizer(gallery, strictness=self.strictness, seed=self.seed))
            experiments = self._create_experiments(gallery) if self.should_run_experiments and clips else []
            with self.open_progress("Evaluating", "frame") as progress:
                predictions_by_method = collect_predictions(
                    clips, lambda clip: [method, *select_methods(clip, experiments)], self.issue_log, progress
                )
        if not (predictions := predictions_by_method.get(method)):
            raise ElfieError(f"{clip_directory}: there is no clip that can be read in its folders")
        operating_points = sweep_thresholds(predictions)
        return Report(
            version=version("elfie"),
            engine_name=self.engine.name,
            strictness=self.strictness,
            seed=self.seed,
            person_count=len(people),
            photo_count=sum(person.photo_count for person in people),
            impostor_names=list(dict.fromkeys(clip.path.parent.name for clip in predictions if not clip.true_name)),
            metrics=compute_metrics(predictions),
            operating_points=operating_points,
            suggestion=suggest_strictness(operating_points, predictions),
            reliability=compute_reliability(predictions),
            experiment_tables=[experiment.build_table(predictions_by_method) for experiment in experiments],
            clips=[build_clip_report(clip) for clip in predictions],
            failures=self.issue_log.failures,
            notes=self.issue_log.notes,
        )

    @contextmanager
    def open_temporary_gallery(self, photo_directory: Path) -> Iterator[Gallery]:
        """Yield a gallery of everyone in `photo_directory`, in a private directory that is deleted on exit."""
        person_directories = list_person_directories(photo_directory, "photos")
        with (
            TemporaryDirectory(prefix="elfie-evaluation-") as temporary_directory,
            Gallery(Path(temporary_directory) / "everyone.elfie", engine=self.engine) as gallery,
        ):
            with self.open_progress("Enrolling", "photo") as progress:
                enroll_directories(gallery, person_directories, self.issue_log, progress)
            yield gallery

    def _create_experiments(self, gallery: Gallery) -> list[Experiment]:
        builders = ExperimentFactory(gallery, self.model_directory, self.strictness, self.seed).builders
        experiments = []
        with self.open_progress("Preparing the experiments", "experiment") as progress:
            for index, (engine_name, create_experiment) in enumerate(builders.items()):
                if progress:
                    progress(index, len(builders))
                try:
                    experiments.append(create_experiment())
                except ElfieError as error:
                    self.issue_log.add_note(f"the experiment on {engine_name} is left out: {error}")
        return experiments
