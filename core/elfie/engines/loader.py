"""Select an engine and load its models."""

import math
import zlib
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import cv2
import threadpoolctl

import elfie_resources
from elfie.engines.engine import Engine
from elfie.engines.model import MODEL_FILE_NAME, MODEL_SCHEMA, Model
from elfie.engines.registry import ENGINE_MATCHERS, NETWORK, build_score_fusion
from elfie.errors import ElfieError
from elfie.faces.detector import Detector
from elfie.identity.sface_matcher import SFaceMatcher
from elfie.networks import model_files
from elfie.options import ENGINES
from elfie.progress import ProgressCallback
from elfie.serialization import load_archive

_BUNDLED_MODEL_PATH = elfie_resources.RESOURCE_DIRECTORY / MODEL_FILE_NAME
_TEMPLATE_VERSION = 2  # increment when the code that builds templates changes
_AUTO_FIRST_BYTE_TIMEOUT_SECONDS = 4.0  # "auto" has a fallback, so it must not block for long when offline


def load_engine(
    name: str = "auto", models: Path | None = None, *, download: bool = True, progress: ProgressCallback | None = None
) -> Engine:
    """Load the engine `name`. The `models` directory holds the networks and, optionally, a custom model.npz.

    This limits OpenCV and BLAS to one thread in the whole process, because on small arrays their pools only busy-wait.
    """
    if name not in ENGINES:
        raise ElfieError(f"there is no engine called {name!r}; the engines are {', '.join(ENGINES)}")
    cv2.setNumThreads(1)
    threadpoolctl.threadpool_limits(1, "blas")
    custom_path = model_files.get_models_directory(models) / MODEL_FILE_NAME
    model_path = custom_path if custom_path.exists() else _BUNDLED_MODEL_PATH
    if name not in ("auto", "neural"):
        return _build_engine(name, model_path, None)
    timeout_seconds = _AUTO_FIRST_BYTE_TIMEOUT_SECONDS if name == "auto" else math.inf
    try:
        networks = model_files.find_model_files(models) or (
            model_files.fetch_model_files(models, progress, first_byte_timeout_seconds=timeout_seconds)
            if download
            else None
        )
        if networks is None:
            raise ElfieError("the networks have not been downloaded; run 'elfie models' to fetch them")
    except ElfieError as error:
        if name == "neural":
            raise
        return replace(_build_engine("builtin", model_path, None), notice=f"using the builtin engine: {error}")
    return _build_engine("neural", model_path, networks)


def _build_engine(name: str, model_path: Path, networks: model_files.NetworkFiles | None) -> Engine:
    model, checksum = _load_model(model_path, model_path.stat().st_mtime_ns)
    detector: Detector = model.detector
    matcher_names, network = ENGINE_MATCHERS[name], None
    if networks:
        # Imported here, so that the other engines do not load ONNX Runtime.
        from elfie.faces.neural_detector import NeuralDetector
        from elfie.identity.sface_features import SFaceObserver

        detector = NeuralDetector(networks.yunet)
        network = SFaceMatcher(model.embeddings[NETWORK], SFaceObserver(networks.sface))
    fusion = build_score_fusion(matcher_names, model.appearances, network, model.calibrations["+".join(matcher_names)])
    return Engine(name, f"{_TEMPLATE_VERSION}:{checksum:08x}", model, detector, fusion)


@lru_cache(maxsize=1)
def _load_model(path: Path, _modification_time: int) -> tuple[Model, int]:
    """Return the model at `path` and the checksum of the files that it came from."""
    model, checksum = load_archive(Model, path, MODEL_SCHEMA), zlib.crc32(path.read_bytes())
    if model.embeddings:
        return model, checksum
    # Release 0.1 trained no embedding model, and its network calibrations describe a score that no longer exists.
    bundled = load_archive(Model, _BUNDLED_MODEL_PATH, MODEL_SCHEMA)
    calibrations = {**model.calibrations, **{name: bundled.calibrations[name] for name in bundled.embeddings}}
    checksum = zlib.crc32(_BUNDLED_MODEL_PATH.read_bytes(), checksum)
    return replace(model, calibrations=calibrations, embeddings=bundled.embeddings), checksum
