import shutil

import numpy as np
import pytest

import elfie_resources
from elfie import ElfieError
from elfie.engines.loader import load_engine
from elfie.engines.model import MODEL_FILE_NAME, MODEL_SCHEMA, Model
from elfie.serialization import load_archive, save_archive

BUNDLED_MODEL_PATH = elfie_resources.RESOURCE_DIRECTORY / MODEL_FILE_NAME


def test_missing_networks_make_auto_fall_back_and_neural_fail(tmp_path):
    engine = load_engine("auto", tmp_path, download=False)
    assert engine.name == "builtin"
    assert "elfie models" in engine.notice
    with pytest.raises(ElfieError, match="elfie models"):
        load_engine("neural", tmp_path, download=False)


def test_auto_selects_neural_when_networks_exist(shared):
    engine = load_engine("auto", shared / "models", download=False)
    assert (engine.name, engine.notice) == ("neural", None)


def test_unknown_engine_name_is_rejected():
    with pytest.raises(ElfieError, match="no engine called 'dlib'"):
        load_engine("dlib")


def test_custom_model_is_loaded_and_changes_template_key(builtin, tmp_path):
    model = load_archive(Model, BUNDLED_MODEL_PATH, MODEL_SCHEMA)
    model.detector.aligner.pitch_regressor.biases[0][:] = 7
    save_archive(model, tmp_path / MODEL_FILE_NAME, MODEL_SCHEMA)
    custom_engine = load_engine("builtin", tmp_path)
    assert custom_engine.model.detector.aligner.pitch_regressor.biases[0] == 7
    assert custom_engine.key != builtin.key
    np.testing.assert_array_equal(custom_engine.model.appearances.patches.axes, builtin.model.appearances.patches.axes)


@pytest.mark.parametrize("damage", ["truncated", "text", "pickle", "other"])
def test_damaged_model_error_names_the_file(tmp_path, damage):
    path = shutil.copy(BUNDLED_MODEL_PATH, tmp_path / MODEL_FILE_NAME)
    if damage in ("truncated", "text"):
        path.write_bytes(path.read_bytes()[:100_000] if damage == "truncated" else b"hello")
    else:
        np.savez(path, **{"model.detector.scanner.weights.0": np.array([print] if damage == "pickle" else [1.0])})
    with pytest.raises(ElfieError, match=f"{MODEL_FILE_NAME}: damaged"):
        load_engine("builtin", tmp_path)


def test_bundled_models_are_at_most_8_mb():
    assert 0 < sum(path.stat().st_size for path in elfie_resources.RESOURCE_DIRECTORY.glob("*.npz")) <= 8_000_000
