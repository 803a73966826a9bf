"""Run the training pipeline of `elfie train`, from a dataset directory to the model files."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

import elfie_resources
from elfie.demo.face_model import FACE_MODEL_SCHEMA
from elfie.demo.identities import FACE_MODEL_FILE_NAME
from elfie.engines.model import MODEL_FILE_NAME, MODEL_SCHEMA, AppearanceModels, Model
from elfie.errors import ElfieError
from elfie.faces.detector import Detector
from elfie.faces.neural_detector import NeuralDetector
from elfie.filesystem import atomic_write
from elfie.identity.sface_features import SFaceObserver
from elfie.networks.model_files import NetworkFiles
from elfie.parallel import map_in_threads
from elfie.progress import ProgressCallback, scale_progress
from elfie.serialization import ArchiveSchema, load_archive, save_archive
from elfie.training.appearance_models import AppearanceTrainer
from elfie.training.augmentation import Augmenter
from elfie.training.dataset import Sample, group_by_person, read_samples, read_video_people
from elfie.training.demo_face_model import train_face_model
from elfie.training.detector import DetectorTrainer
from elfie.training.identity_model import (
    FOLD_COUNT,
    PersonGroup,
    extract_network_trials,
    fit_network_models,
    fit_pixel_calibrations,
    generate_pixel_cohorts,
)
from elfie.training.trials import MAX_ENROLLMENT_YAW_DEGREES, TrialGenerator

MIN_PERSON_COUNT = 20
MIN_FULL_TRAINING_PHOTO_COUNT = 3000
"""With fewer photos, the detector and the demo face model are not trained: the bundled ones would be better."""


@dataclass(frozen=True)
class TrainingData:
    """`photos` trains everything. `videos` and `families` train only the identity model."""

    photos: Path
    videos: Path | None = None
    families: Path | None = None


def train_models(
    data: TrainingData, output_directory: Path, networks: NetworkFiles, *, seed: int, progress: ProgressCallback
) -> list[Path]:
    """Train on `data` and return the paths written in `output_directory`. `progress` gets percent."""
    # Multithreading changes the summation order, which would make the result depend on the thread count.
    cv2.setNumThreads(1)
    threadpool_limits(1)
    output_directory.mkdir(parents=True, exist_ok=True)
    labeling_detector = NeuralDetector(networks.yunet)
    samples = read_samples(data.photos, labeling_detector, scale_progress(progress, 0, 4, 100))
    usable_person_count = sum(
        photo_count > 1 for photo_count in Counter(sample.person_id for sample in samples).values()
    )
    if usable_person_count < MIN_PERSON_COUNT or not any(sample.has_single_face for sample in samples):
        raise ElfieError(
            f"{data.photos}: needs {MIN_PERSON_COUNT} people with two or more photos of each, "
            f"and has {usable_person_count}"
        )
    groups = read_groups(data, samples, labeling_detector, scale_progress(progress, 4, 7, 100))
    augmenter = Augmenter(samples, np.random.default_rng(seed))
    is_full_training = len(samples) >= MIN_FULL_TRAINING_PHOTO_COUNT
    if is_full_training:
        detector = DetectorTrainer(samples, augmenter, sample_count=60_000).train(scale_progress(progress, 7, 50, 100))
    else:
        detector = load_archive(Model, elfie_resources.RESOURCE_DIRECTORY / MODEL_FILE_NAME, MODEL_SCHEMA).detector
    trainer = AppearanceTrainer(samples, augmenter, detector.aligner)
    progress(55, 100)
    appearance_models = trainer.train(np.unique([sample.person_id for sample in samples]))
    folds = train_folds(samples, trainer)
    progress(60, 100)

    # Each stage has its own generator, so that its result does not depend on the draws of the others.
    network_augmenter, pixel_augmenter = (Augmenter(samples, np.random.default_rng((seed, stage))) for stage in (1, 2))
    run_network = SFaceObserver(networks.sface)
    generator = TrialGenerator(network_augmenter, labeling_detector, detector.aligner)
    trials = {}
    for group in groups:
        trials[group] = extract_network_trials(group, generator, run_network, appearance_models)
        progress(60 + 22 * len(trials) // len(groups), 100)
    generator = TrialGenerator(pixel_augmenter, detector, detector.aligner)
    unrelated_groups = [group for group in groups if not group.is_families]
    cohorts = list(generate_pixel_cohorts(unrelated_groups, folds, generator, scale_progress(progress, 82, 95, 100)))
    if not cohorts:
        raise ElfieError(
            f"{data.photos}: calibration needs 2 people per fold and collection, each with 2 photos, "
            f"one of them with abs(yaw) < {MAX_ENROLLMENT_YAW_DEGREES}°"
        )
    embeddings, calibrations = fit_network_models(trials, run_network, appearance_models)
    model = Model(detector, appearance_models, calibrations | fit_pixel_calibrations(cohorts), embeddings)
    output_paths = [_save_model(model, output_directory / MODEL_FILE_NAME, MODEL_SCHEMA)]
    if is_full_training:
        output_paths.append(
            _save_model(train_face_model(samples), output_directory / FACE_MODEL_FILE_NAME, FACE_MODEL_SCHEMA)
        )
    progress(100, 100)
    return output_paths


def read_groups(
    data: TrainingData, samples: Sequence[Sample], detector: Detector, progress: ProgressCallback
) -> list[PersonGroup]:
    """Return a group for each collection of `samples` and of the videos, and one for all families."""
    sources = [group_by_person(samples)]
    if data.videos:
        sources.append(read_video_people(data.videos, detector, scale_progress(progress, 0, 50, 100)))
        if not any(person.clips for person in sources[-1]):
            raise ElfieError(f"{data.videos}: no person's directory has both a photo and a video with a face")
    groups = [
        PersonGroup(list(people))
        for source in sources
        for _, people in groupby(source, lambda person: person.collection_id)
    ]
    if data.families:
        relatives = group_by_person(read_samples(data.families, detector, scale_progress(progress, 50, 100, 100)))
        if not relatives:
            raise ElfieError(f"{data.families}: expected a directory per family, with a directory of photos per member")
        groups.append(PersonGroup(relatives, is_families=True))
    return groups


def train_folds(samples: Sequence[Sample], trainer: AppearanceTrainer) -> list[AppearanceModels]:
    """Return appearance models, of which number i is trained without every `FOLD_COUNT`-th person from i."""
    person_ids = np.unique([sample.person_id for sample in samples])
    subsets = [np.setdiff1d(person_ids, person_ids[index::FOLD_COUNT]) for index in range(FOLD_COUNT)]
    with map_in_threads(trainer.train, subsets) as folds:
        return list(folds)


def _save_model(model: object, path: Path, schema: ArchiveSchema) -> Path:
    with atomic_write(path) as temporary_path:
        save_archive(model, temporary_path, schema)
    return path
