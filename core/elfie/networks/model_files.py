"""Locating, verifying and downloading the ONNX model files."""

import hashlib
import math
import os
from contextlib import closing
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from elfie.errors import ElfieError
from elfie.filesystem import USER_DIRECTORIES, atomic_write
from elfie.networks.download import DownloadError, download_file
from elfie.progress import ProgressCallback


@dataclass(frozen=True)
class RemoteModelFile:
    """A file that OpenCV publishes on the Hugging Face hub. `size` is in bytes."""

    repository: str
    name: str
    size: int
    sha256: str


YUNET = RemoteModelFile(
    "opencv/face_detection_yunet",
    "face_detection_yunet_2023mar.onnx",
    232_589,
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)
SFACE = RemoteModelFile(
    "opencv/face_recognition_sface",
    "face_recognition_sface_2021dec_int8bq.onnx",
    10_667_852,
    "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
)


@dataclass(frozen=True)
class NetworkFiles:
    yunet: Path
    sface: Path


class FileState(StrEnum):
    READY = "ready"
    MISSING = "missing"
    CORRUPT = "corrupt"


def get_models_directory(directory: Path | None = None) -> Path:
    """Return `directory`, or else ELFIE_MODELS, or else "models" in the user data directory."""
    configured = directory or os.environ.get("ELFIE_MODELS")
    return Path(configured).expanduser() if configured else USER_DIRECTORIES.user_data_path / "models"


def verify_model_files(directory: Path | None = None) -> dict[RemoteModelFile, FileState]:
    """Return the state of each model file in `directory`, without network access."""
    return {file: _get_file_state(get_models_directory(directory) / file.name, file) for file in (YUNET, SFACE)}


def find_model_files(directory: Path | None = None) -> NetworkFiles | None:
    """Return both paths, or None if a file is missing, without network access. Raise `ElfieError` if one is corrupt."""
    directory = get_models_directory(directory)
    states = verify_model_files(directory)
    for file, state in states.items():
        if state is FileState.CORRUPT:
            raise ElfieError(
                f"{directory / file.name}: corrupt (its SHA-256 is wrong); run 'elfie models' to replace it"
            )
    return None if FileState.MISSING in states.values() else _get_network_files(directory)


def fetch_model_files(
    directory: Path | None = None,
    progress: ProgressCallback | None = None,
    *,
    first_byte_timeout_seconds: float = math.inf,
) -> NetworkFiles:
    """Download each file that is missing or corrupt, and return both paths. `progress` counts bytes.

    `first_byte_timeout_seconds` limits the time from each request to its first byte, in addition to the hub client's
    own timeouts. It is for a caller that has a fallback.
    """
    directory = get_models_directory(directory)
    pending_files = [file for file, state in verify_model_files(directory).items() if state is not FileState.READY]
    completed_bytes, total_bytes = 0, sum(file.size for file in pending_files)
    for file in pending_files:
        content = bytearray()
        try:
            with closing(download_file(file.repository, file.name, first_byte_timeout_seconds)) as chunks:
                for chunk in chunks:
                    content += chunk
                    if len(content) > file.size:
                        break
                    if progress:
                        progress(completed_bytes + len(content), total_bytes)
            if hashlib.sha256(content).hexdigest() != file.sha256:
                raise DownloadError("the downloaded file has the wrong SHA-256")
        except DownloadError as error:
            remedy = (
                f"put {' and '.join(f'{file.name} (from {file.repository})' for file in pending_files)} in {directory}"
            )
            cause = f"cannot download the networks from the Hugging Face hub: {error}"
            raise ElfieError(f"{cause}; run 'elfie models' to try again, or {remedy}") from error
        with atomic_write(directory / file.name, create_parents=True, is_private=False) as temporary_path:
            temporary_path.write_bytes(content)
        completed_bytes += file.size
    return _get_network_files(directory)


def _get_network_files(directory: Path) -> NetworkFiles:
    return NetworkFiles(directory / YUNET.name, directory / SFACE.name)


def _get_file_state(path: Path, file: RemoteModelFile) -> FileState:
    try:
        is_intact = path.stat().st_size == file.size and hashlib.sha256(path.read_bytes()).hexdigest() == file.sha256
    except FileNotFoundError:
        return FileState.MISSING
    except OSError as error:
        raise ElfieError(f"{path}: {error.strerror}") from error
    return FileState.READY if is_intact else FileState.CORRUPT
