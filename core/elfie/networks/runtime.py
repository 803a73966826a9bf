"""ONNX Runtime sessions with one thread, no spin-waiting and no telemetry."""

import ctypes
import os
import platform
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from elfie.errors import ElfieError
from elfie.filesystem import USER_DIRECTORIES, atomic_write

# Official builds send telemetry unless this is set before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

_REWRITE_VERSION = 3  # increment when `elfie.networks.graph_rewrite` changes


def open_session(network: str, path: Path) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # Input sizes vary, and a memory plan or an arena would reserve memory for each.
    options.enable_mem_pattern = options.enable_cpu_mem_arena = False
    # Quantized weights are then unpacked once, here, and not on every run.
    options.add_session_config_entry("session.disable_quant_qdq", "1")
    session = onnxruntime.InferenceSession(
        _load_rewritten_model(network, path), options, providers=["CPUExecutionProvider"]
    )
    if platform.libc_ver()[0] == "glibc":
        # Optimizing the graph has freed two copies of the weights, which glibc would keep.
        ctypes.CDLL(None).malloc_trim(0)
    return session


def _load_rewritten_model(network: str, path: Path) -> bytes:
    """Return the model after `elfie.networks.graph_rewrite`. The cache is a zip file, which provides a checksum."""
    cache_path = USER_DIRECTORIES.user_cache_path / f"{path.stem}-{_REWRITE_VERSION}.zip"
    with suppress(OSError, BadZipFile, KeyError), ZipFile(cache_path) as archive:
        return archive.read(network)
    command = [sys.executable, "-P", "-m", "elfie.networks.graph_rewrite", network, str(path)]
    process = subprocess.run(command, capture_output=True, check=False)
    if process.returncode:
        cause = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ElfieError(f"{path}: the network cannot be prepared: {cause}")
    with (
        suppress(ElfieError),
        atomic_write(cache_path, create_parents=True) as temporary_path,
        ZipFile(temporary_path, "w") as archive,
    ):
        archive.writestr(network, process.stdout)
    return process.stdout
