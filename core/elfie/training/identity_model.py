"""Train the identity model: the embedding model, and every engine's calibration, by cross-validation."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from elfie.engines.model import AppearanceModels
from elfie.engines.registry import ABLATION_MATCHERS, ENGINE_MATCHERS, NETWORK, build_score_fusion
from elfie.faces.aligned_face import AlignedFace
from elfie.identity.calibration import Calibration
from elfie.identity.embedding_quality import NetworkFeatures, QualityModel
from elfie.identity.features import FaceFeatures
from elfie.identity.fusion import PATCHES, ScoreFusion
from elfie.identity.probe import Probe
from elfie.identity.sface_matcher import EmbeddingModel, SFaceMatcher
from elfie.identity.templates import Template, TemplateSet, stack_templates
from elfie.parallel import map_in_threads
from elfie.progress import ProgressCallback
from elfie.training.calibration import UNCALIBRATED, CalibrationCohort, CohortTrack, fit_calibration
from elfie.training.dataset import TrainingPerson
from elfie.training.embedding_model import PersonObservations, learn_embedding_models
from elfie.training.quality_model import PersonFeatures, learn_quality_model
from elfie.training.trials import MIN_SESSION_PHOTO_COUNT, Trial, TrialGenerator

FOLD_COUNT = 2
_MAX_NETWORK_GROUP_SIZE = 400  # people per collection of photos
_MAX_PIXEL_GROUP_SIZE = 200
_PIXEL_MATCHERS = [names for names in (*ENGINE_MATCHERS.values(), *ABLATION_MATCHERS) if NETWORK not in names]


@dataclass(frozen=True, eq=False)
class PersonGroup:
    """People who may be compared with one another. With `is_families`, a `collection_id` is a family."""

    people: Sequence[TrainingPerson]
    is_families: bool = False

    @property
    def is_session(self) -> bool:
        return sum(len(person.photos) for person in self.people) >= MIN_SESSION_PHOTO_COUNT * len(self.people)

    @property
    def weight(self) -> float:
        """Impostors with the same camera and room, or from the same family, are the typical and hardest case."""
        return 2.0 if self.is_session or self.is_families or self.people[0].clips else 1.0


class NetworkTrial(NamedTuple):
    """A trial without its images. Each probe lacks the network's embedding, which depends on the fold."""

    fold_index: int
    family_id: int | None
    enrollment: list[NetworkFeatures]
    tracks: list[list[tuple[NetworkFeatures, Probe]]]


def extract_network_trials(
    group: PersonGroup,
    generator: TrialGenerator,
    run_network: Callable[[AlignedFace], NetworkFeatures],
    appearances: AppearanceModels,
) -> list[NetworkTrial]:
    """Run the network on a trial of each person. Relatives stay in one fold."""
    fusion = replace(build_score_fusion((PATCHES,), appearances, None, UNCALIBRATED), matchers={})
    no_templates = TemplateSet(np.empty(0), {})

    def measure_track(faces: Sequence[FaceFeatures]) -> list[tuple[NetworkFeatures, Probe]]:
        return [(run_network(face.aligned_face), fusion.extract_probe(face, no_templates)) for face in faces]

    trials = []
    for person in group.people if group.is_families else group.people[:_MAX_NETWORK_GROUP_SIZE]:
        trial = generator.generate_trial(person, is_session=group.is_session)
        with map_in_threads(measure_track, [trial.enrollment_faces, *trial.tracks]) as (enrollment, *tracks):
            family_id = person.collection_id if group.is_families else None
            fold_index = (person.person_id if family_id is None else family_id) % FOLD_COUNT
            trials.append(NetworkTrial(fold_index, family_id, [features for features, _ in enrollment], tracks))
    return trials


def fit_network_models(
    trials_by_group: Mapping[PersonGroup, Sequence[NetworkTrial]],
    run_network: Callable[[AlignedFace], NetworkFeatures],
    appearances: AppearanceModels,
) -> tuple[dict[str, EmbeddingModel], dict[str, Calibration]]:
    """Return the embedding models from all people, and their calibrations from models that held each fold out."""

    def learn_models(held_out_index: int | None) -> dict[str, EmbeddingModel]:
        groups = [
            [
                PersonFeatures(trial.enrollment, [features for track in trial.tracks for features, _ in track])
                for trial in trials
                if trial.fold_index != held_out_index
            ]
            for trials in trials_by_group.values()
        ]
        quality = learn_quality_model(groups)
        people = [
            PersonObservations(*([*map(quality.build_observation, images)] for images in person))
            for group in groups
            for person in group
        ]
        return learn_embedding_models(people, quality)

    def generate_cohorts(name: str) -> Iterator[CalibrationCohort]:
        for fold_index, fold_models in enumerate(models_by_fold):
            matcher = SFaceMatcher(fold_models[name], run_network)
            fusion = build_score_fusion((name,), appearances, matcher, UNCALIBRATED)
            for group, trials in trials_by_group.items():
                held_out_trials = [trial for trial in trials if trial.fold_index == fold_index]
                if sum(bool(trial.enrollment) for trial in held_out_trials) > 1:
                    yield _build_network_cohort(fusion, name, fold_models[name].quality, held_out_trials, group.weight)

    models_by_fold, models = [learn_models(index) for index in range(FOLD_COUNT)], learn_models(None)
    return models, {name: fit_calibration(list(generate_cohorts(name))) for name in models}


def _build_network_cohort(
    fusion: ScoreFusion, name: str, quality: QualityModel, trials: Sequence[NetworkTrial], weight: float
) -> CalibrationCohort:
    matcher = fusion.continuity_matcher
    enrolled_indices = [index for index, trial in enumerate(trials) if trial.enrollment]
    photos = [[*map(quality.build_observation, trials[index].enrollment)] for index in enrolled_indices]
    templates = stack_templates([Template(len(item), {name: matcher.build_template(item, ())}) for item in photos])

    def complete_probe(features: NetworkFeatures, probe: Probe) -> Probe:
        embedding = matcher.compute_embedding(quality.build_observation(features))
        return probe._replace(embedding=embedding, statistics={name: embedding})

    tracks = []
    for person_index, trial in enumerate(trials):
        template_index = enrolled_indices.index(person_index) if trial.enrollment else None
        relative_indices = [
            index
            for index, other in enumerate(enrolled_indices)
            if other != person_index and trial.family_id is not None and trials[other].family_id == trial.family_id
        ]
        for track in trial.tracks:
            probes = [complete_probe(*measurement) for measurement in track]
            tracks.append(CohortTrack(person_index, template_index, relative_indices, probes))
    return CalibrationCohort(fusion, templates, tracks, weight)


def fit_pixel_calibrations(cohorts: Sequence[CalibrationCohort]) -> dict[str, Calibration]:
    return {
        "+".join(names): fit_calibration([cohort.select_matchers(names) for cohort in cohorts])
        for names in _PIXEL_MATCHERS
    }


def generate_pixel_cohorts(
    groups: Sequence[PersonGroup],
    folds: Sequence[AppearanceModels],
    generator: TrialGenerator,
    progress: ProgressCallback,
) -> Iterator[CalibrationCohort]:
    """Yield a cohort per group and fold. `folds[i]` was trained without the people in fold i."""
    matcher_names = sorted({name for names in _PIXEL_MATCHERS for name in names})
    for done_count, (group, (fold_index, appearances)) in enumerate(product(groups, enumerate(folds)), 1):
        people = [
            person for person in group.people[:_MAX_PIXEL_GROUP_SIZE] if person.person_id % FOLD_COUNT == fold_index
        ]
        trials = [generator.generate_trial(person, is_session=group.is_session) for person in people]
        trials = [trial for trial in trials if trial.enrollment_faces and trial.tracks]
        if len(trials) > 1:
            yield _build_pixel_cohort(
                build_score_fusion(matcher_names, appearances, None, UNCALIBRATED), trials, group.weight
            )
        progress(done_count, len(groups) * len(folds))


def _build_pixel_cohort(fusion: ScoreFusion, trials: Sequence[Trial], weight: float) -> CalibrationCohort:
    templates = stack_templates([fusion.build_template(trial.enrollment_faces) for trial in trials])

    def extract_tracks(index: int) -> list[CohortTrack]:
        tracks = ([fusion.extract_probe(face, templates) for face in track] for track in trials[index].tracks)
        return [CohortTrack(index, index, (), probes) for probes in tracks]

    with map_in_threads(extract_tracks, range(len(trials))) as tracks_by_person:
        return CalibrationCohort(fusion, templates, [track for tracks in tracks_by_person for track in tracks], weight)
