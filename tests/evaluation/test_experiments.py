from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

from elfie import Recognizer
from elfie.demo.source import render_photo
from elfie.evaluation import experiments
from elfie.evaluation.baselines import SubspaceClassifier
from elfie.evaluation.dataset import Clip, IssueLog
from elfie.evaluation.experiments import ExperimentFactory
from elfie.evaluation.predictions import RecognizerMethod, collect_predictions
from elfie.evaluation.runner import EvaluationRunner
from elfie.media.base import Frame


@pytest.fixture(scope="module")
def gallery(dataset_directory, builtin):
    with EvaluationRunner(builtin).open_temporary_gallery(dataset_directory / "photos") as gallery:
        yield gallery


@pytest.fixture
def clip(dataset_directory):
    return Clip(dataset_directory / "clips/Maple/turn.avi", "Maple", 10)


def collect_probabilities(experiment, clip):
    """Return every posterior probability that each method gives on `clip`, by the method's label."""
    predictions = collect_predictions([clip], lambda _: experiment.methods.values(), IssueLog())
    return {
        label: tuple(value for frame in predictions[method][0].frames for value in frame.posterior.values())
        for label, method in experiment.methods.items()
    }


def describe_method(method):
    """Return the settings of a `RecognizerMethod` that an experiment can change."""
    engine = method.recognizer.engine
    settings = {
        "engine": engine.name,
        "matchers": set(engine.fusion.matchers),
        "is_full_affine": method.recognizer.config.tracker.is_full_affine,
        "is_stateful": method.is_stateful,
        "stride": method.stride,
    }
    if matcher := engine.fusion.matchers.get("local"):
        settings |= vars(matcher.config)
    return settings


def get_changed_settings(experiment):
    """Return the settings in which each `RecognizerMethod` differs from the default method, by label."""
    defaults = describe_method(experiment.default_method)
    return {
        label: {key: value for key, value in describe_method(method).items() if value != defaults.get(key, True)}
        for label, method in experiment.methods.items()
        if isinstance(method, RecognizerMethod)
    }


def test_each_elf_method_changes_only_its_setting(gallery):
    assert get_changed_settings(ExperimentFactory(gallery, stride=5).create_elf_experiment()) == {
        "evidence integration": {},
        "single frames": {"is_stateful": False, "stride": 5},
        "1 photo": {},
        "2 photos": {},
        "3 photos": {},
        "scale and translation only": {"is_full_affine": False},
    }


def test_elf_photo_count_methods_use_gallery_subsets(gallery, monkeypatch):
    monkeypatch.setattr(experiments, "Recognizer", lambda gallery, *_, **__: SimpleNamespace(gallery=gallery))
    methods = ExperimentFactory(gallery).create_elf_experiment().methods
    for label, expected_count in (("1 photo", 1), ("2 photos", 2), ("3 photos", 3), ("single frames", 3)):
        assert [person.photo_count for person in methods[label].recognizer.gallery.people()] == [expected_count] * 3


def test_each_local_method_changes_only_its_setting(gallery, monkeypatch):
    for class_name in ("SequentialTestMethod", "SubspaceMethod"):
        monkeypatch.setattr(experiments, class_name, lambda *_, **options: options)
    experiment = ExperimentFactory(gallery, stride=5).create_local_experiment()
    assert {**experiment.methods, **get_changed_settings(experiment)} == {
        "video method": {},
        "without expression weights": {"has_expression_weights": False},
        "without pose weights": {"has_pose_weights": False},
        "without localization errors": {"has_localization_errors": False},
        "without local areas": {"has_local_areas": False},
        "the same method, single frames": {"is_stateful": False, "stride": 5},
        "stopping at a global threshold": {"use_personal_thresholds": False, "stride": 5},
        "stopping at a personal threshold": {"use_personal_thresholds": True, "stride": 5},
        "global PCA, single frames": {"is_local": False, "use_lda": False, "stride": 5},
        "global LDA, single frames": {"is_local": False, "use_lda": True, "stride": 5},
        "local PCA, single frames": {"is_local": True, "use_lda": False, "stride": 5},
        "local LDA, single frames": {"is_local": True, "use_lda": True, "stride": 5},
    }


def get_matcher_names(experiment):
    """Return each method's matchers by label, without the label's "(default)" suffix."""
    return {
        label.removesuffix(" (default)"): describe_method(method)["matchers"]
        for label, method in experiment.methods.items()
    }


def test_builtin_methods_use_the_matchers_in_their_labels(gallery):
    assert get_matcher_names(ExperimentFactory(gallery).create_builtin_experiment()) == {
        "gradients alone": {"gradients"},
        "gradients + ELF": {"gradients", "patches"},
        "gradients + ELF + local": {"gradients", "patches", "local"},
    }


def test_neural_methods_use_the_matchers_in_their_labels(gallery, shared):
    experiment = ExperimentFactory(gallery, shared / "models").create_neural_experiment()
    assert get_changed_settings(experiment)["default, detection alone"] == {"is_stateful": False}
    assert get_matcher_names(experiment) == {
        "cosine": {"cosine"},
        "cosine + population": {"cosine_population"},
        "light-field": {"light_field"},
        "light-field + population": {"network"},
        "default, detection alone": describe_method(experiment.default_method)["matchers"],
    }


def test_elf_methods_give_distinct_posteriors(gallery, clip):
    probabilities = collect_probabilities(ExperimentFactory(gallery).create_elf_experiment(), clip)
    assert probabilities.pop("3 photos") == probabilities["evidence integration"]
    assert len(set(probabilities.values())) == len(probabilities) == 5


@pytest.mark.parametrize(("engine_name", "expected_count"), [("local", 11), ("builtin", 3)])
def test_ablations_give_distinct_posteriors(gallery, clip, engine_name, expected_count):
    probabilities = collect_probabilities(ExperimentFactory(gallery, stride=5).builders[engine_name](), clip)
    # On this clip both sequential tests decide at the first frame.
    probabilities.pop("stopping at a personal threshold", None)
    assert len(set(probabilities.values())) == len(probabilities) == expected_count


def test_neural_ablations_give_distinct_posteriors(gallery, clip, shared):
    probabilities = collect_probabilities(
        ExperimentFactory(gallery, shared / "models").create_neural_experiment(), clip
    )
    assert len(set(probabilities.values())) == len(probabilities) == 5


def test_single_frame_predictions_are_independent_of_earlier_frames(gallery, clip):
    unstrided = RecognizerMethod(Recognizer(gallery), is_stateful=False)
    strided = RecognizerMethod(Recognizer(gallery), is_stateful=False, stride=3)
    predictions = collect_predictions([clip], lambda _: [unstrided, strided], IssueLog())
    assert predictions[strided][0].frames == predictions[unstrided][0].frames[::3]
    assert {frame.top_candidate for frame in predictions[strided][0].frames} == {"Maple"}


@pytest.mark.parametrize("stated_frame_count", [0, 4, 10])
def test_progress_is_monotonic_and_bounded_for_any_stated_frame_count(clip, stated_frame_count):
    method, calls = RecognizerMethod(Mock(**{"update.return_value.faces": ()})), []
    clips = [replace(clip, frame_count=stated_frame_count), clip]
    collect_predictions(clips, lambda _: [method], IssueLog(), lambda *arguments: calls.append(arguments))
    total = stated_frame_count + 10
    assert calls == sorted(calls)
    assert (calls[9], calls[-1]) == ((stated_frame_count, total), (total, total))


def test_predict_frame_uses_the_largest_face(gallery):
    image = np.hstack([np.pad(render_photo(1)[::2, ::2], ((100, 100), (0, 0), (0, 0)), "edge"), render_photo(0)])
    recognizer = Recognizer(gallery)
    assert len(recognizer.update(image, 0).faces) == 2
    assert RecognizerMethod(recognizer, is_stateful=False).predict_frame(Frame(image, 0, 0)).top_candidate == "Maple"


def test_lda_outperforms_pca_under_large_within_class_variance():
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1], 30)

    def generate_samples():
        """Return ten high-variance nuisance dimensions and one low-variance identity dimension."""
        return np.column_stack([rng.normal(0, 1, (len(labels), 10)), labels + rng.normal(0, 0.02, len(labels))])

    samples, probes = generate_samples(), generate_samples()
    classifiers = [SubspaceClassifier(samples, labels, use_lda=use_lda) for use_lda in (False, True)]
    pca_accuracy, lda_accuracy = (
        np.mean([classifier.compute_distances(probe).argmin() for probe in probes] == labels)
        for classifier in classifiers
    )
    assert pca_accuracy < 0.85 < lda_accuracy
