from dataclasses import replace

import cv2
import numpy as np
import pytest

from elfie.demo.drawing import FACE_HEIGHT_PIXELS
from elfie.demo.face_model import FACE_MODEL_SCHEMA, FaceModel
from elfie.demo.source import render_photo
from elfie.errors import ElfieError
from elfie.faces.face import Face
from elfie.serialization import load_archive
from elfie.training import demo_face_model
from elfie.training.dataset import Sample
from elfie_resources import RESOURCE_DIRECTORY

ZERO_TRAITS = np.zeros(2)


@pytest.fixture(scope="module")
def face_model():
    return load_archive(FaceModel, RESOURCE_DIRECTORY / "cast.npz", FACE_MODEL_SCHEMA)


@pytest.fixture(scope="module")
def samples():
    """Forty person ids: each of the five demo identities with eight random affine perturbations."""
    rng = np.random.default_rng(0)
    photos = [render_photo(identity_index) for identity_index in range(5)]
    affines = np.array([[FACE_HEIGHT_PIXELS, 0, 200], [0, FACE_HEIGHT_PIXELS, 190]]) + rng.normal(0, 2, (40, 2, 3))
    return [
        Sample(0, person_id, photos[person_id % 5], Face(affine, np.zeros((5, 2)), 0, 0), None, True)
        for person_id, affine in enumerate(affines)
    ]


@pytest.fixture
def reduced_model_size(monkeypatch):
    monkeypatch.setattr(demo_face_model, "MODE_COUNT", 4)
    monkeypatch.setattr(demo_face_model, "MIN_PERSON_COUNT", 10)


def test_coefficient_rows_are_orthonormal_and_last_is_negatively_correlated(face_model):
    coefficients = face_model.sample_distinct_coefficients(range(5))
    gram_matrix = coefficients @ coefficients.T / len(face_model.modes)
    assert gram_matrix[:4, :4] == pytest.approx(np.eye(4), abs=1e-3)
    assert (gram_matrix[4, :4] < -0.3).all()


def test_sampled_face_is_invariant_to_rotation_of_modes(face_model):
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(len(face_model.modes),) * 2))[0]
    rotated_model = replace(face_model, modes=np.tensordot(rotation, face_model.modes, 1))
    expected, actual = (
        model.synthesize_face(ZERO_TRAITS, model.sample_distinct_coefficients(range(3))[0])[0]
        for model in (face_model, rotated_model)
    )
    assert abs(expected - actual).max() < 0.01


@pytest.mark.usefixtures("reduced_model_size")
def test_training_is_deterministic_and_mean_texture_has_dark_eyes(samples):
    trained_model = demo_face_model.train_face_model(samples)
    assert np.array_equal(trained_model.modes, demo_face_model.train_face_model(samples).modes)
    assert (trained_model.modes.std((1, 2, 3)) > 0.1).all()
    texture, _ = trained_model.synthesize_face(ZERO_TRAITS, np.zeros(4))
    eye, cheek = texture[60, 42], texture[82, 42]
    assert cheek == pytest.approx(1, abs=0.1)
    assert (eye < 0.7).all()


def test_training_rejects_too_few_people(samples):
    for too_few_samples in (samples, []):
        with pytest.raises(ElfieError, match="photos of 100 people"):
            demo_face_model.train_face_model(too_few_samples)


@pytest.mark.usefixtures("reduced_model_size")
def test_training_excludes_grayscale_photos(samples):
    gray_samples = [
        replace(sample, image=cv2.cvtColor(sample.to_grayscale().image, cv2.COLOR_GRAY2BGR)) for sample in samples
    ]
    with pytest.raises(ElfieError, match="color photos"):
        demo_face_model.train_face_model(gray_samples)
