"""The keys of model.npz and cast.npz are released, because users train their own."""

import re

import numpy as np
import pytest

from elfie import Gallery, Recognizer
from elfie.demo.face_model import FACE_MODEL_SCHEMA, FaceModel
from elfie.engines.loader import load_engine
from elfie.engines.model import MODEL_SCHEMA, Model
from elfie.identity.calibration import apply_weights
from elfie.serialization import load_archive, save_archive
from elfie_resources import RESOURCE_DIRECTORY
from tests.synthetic_frames import render_cached_photo, render_frame

NETWORK_MATCHERS = "network cosine cosine_population light_field"
ADDED_CALIBRATION_KEYS = ("reliability", "interactions", "relatives", "failure", "pixel_continuity")


def get_saved_keys(model_type, file_name, schema, directory):
    save_archive(load_archive(model_type, RESOURCE_DIRECTORY / file_name, schema), directory / file_name, schema)
    with np.load(directory / file_name) as arrays:
        return {re.sub(r"\.\d+$", "", key) for key in arrays}


def join_keys(prefix, groups, keys):
    return {f"model.{prefix}.{group}.{key}" for group in groups.split() for key in keys.split()}


def test_model_keys_match_released_format(tmp_path):
    networks = "scanner aligner.coarse aligner.fine aligner.judge aligner.tilt aligner.cover"
    basis_keys = "views.yaws views.pitches views.mirror means variances axes fields filters"
    matcher_lists = "gradients+patches patches local gradients gradients+patches+local " + NETWORK_MATCHERS
    assert get_saved_keys(Model, "model.npz", MODEL_SCHEMA, tmp_path) == (
        join_keys("detector", networks, "weights biases")
        | join_keys("appearances", "patches gradients pictures", basis_keys)
        | join_keys("appearances", "area_spaces", "means axes variances")
        | join_keys("appearances", "view_spaces", "yaws means axes variances")
        | join_keys("calibrations", matcher_lists, "slopes bend offsets per_photo losses continuity")
        | join_keys("calibrations", matcher_lists, " ".join(ADDED_CALIBRATION_KEYS))
        | join_keys("embeddings", NETWORK_MATCHERS, " ".join(f"basis.{key}" for key in basis_keys.split()))
        | join_keys("embeddings", NETWORK_MATCHERS, "population.means population.log_weights")
        | join_keys("embeddings", NETWORK_MATCHERS, "quality.weights quality.intercept")
    )


def test_face_model_keys_match_released_format(tmp_path):
    expected = {"model.mean", "model.traits", "model.modes"}
    assert get_saved_keys(FaceModel, "cast.npz", FACE_MODEL_SCHEMA, tmp_path) == expected


@pytest.fixture
def released_model_directory(tmp_path):
    """A model.npz with exactly the keys and array lengths that release 0.1 wrote."""
    with np.load(RESOURCE_DIRECTORY / "model.npz") as archive:
        arrays = {
            key: archive[key] for key in archive if not key.startswith(("model.embeddings.", "model.calibrations."))
        }
    for names in ("network+patches", "network", "gradients+patches", "gradients", "patches", "local"):
        calibration = {
            "slopes": np.array([30.0, 1.0][: names.count("+") + 1]),
            "bend": 0.0,
            "offsets": np.array([-10.0, *[0] * 8]),
            "per_photo": 0.0,
            "losses": np.full(7, 0.2),
            "continuity": np.array([-10.0, 20, *[0] * 8]),
        }
        arrays |= {f"model.calibrations.{names}.{key}": value for key, value in calibration.items()}
    np.savez(tmp_path / "model.npz", **arrays)
    return tmp_path


def identify_first_person(engine):
    with Gallery(engine=engine) as gallery:
        for index in range(2):
            gallery.enroll(str(index), [render_cached_photo(index)])
        recognizer = Recognizer(gallery)
        return [recognizer.update(render_frame((0, 320, 240)), index / 5).faces[0].name for index in range(4)]


def test_released_model_keeps_its_calibration(released_model_directory):
    engine = load_engine("builtin", released_model_directory)
    terms = engine.fusion.calibration.build_design_matrix(
        np.array([[0.5], [0.2]]), np.ones(7), np.empty((1, 0)), 1, np.ones(1)
    )
    assert apply_weights(terms, engine.fusion.calibration.impostor_weights) == pytest.approx([5.2])
    assert identify_first_person(engine) == ["0"] * 4


def test_released_model_takes_bundled_embedding_model(released_model_directory, shared):
    for path in shared.glob("models/*.onnx"):
        (released_model_directory / path.name).symlink_to(path)
    assert identify_first_person(load_engine("neural", released_model_directory)) == ["0"] * 4
