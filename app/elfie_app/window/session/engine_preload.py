"""Engine loading that does not stall the GUI thread.

numba's compiler holds the GIL for long periods, as does garbage collection of the objects that its import creates.
A child process therefore fills an empty kernel cache, and this process only reads it.
"""

import gc
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from elfie.engines.engine import Engine
    from elfie.progress import ProgressCallback

_POLL_INTERVAL_SECONDS = 0.1


class _KernelCacheMiss(Exception):
    """A kernel is not in numba's cache."""


def preload_engine(name: str, models_directory: Path | None, progress: ProgressCallback) -> Engine:
    """Load the engine `name` and its kernels, without downloading. `progress` is called only while kernels compile."""
    with _suspend_garbage_collection(), ExitStack() as stack:
        from elfie.jit import COMMON_KERNEL_MODULES, load_kernels

        # The common kernels compile while the engine loads.
        children = [stack.enter_context(_compile_in_child(COMMON_KERNEL_MODULES))]
        import elfie.pipeline.recognizer  # noqa: F401 (the recognition thread needs it next)
        from elfie.engines.loader import load_engine

        engine = load_engine(name, models_directory, download=False)
        other_modules = [module for module in engine.kernel_modules if module not in COMMON_KERNEL_MODULES]
        children.append(stack.enter_context(_compile_in_child(other_modules)))
        for child in filter(None, children):
            while child.poll() is None:
                progress(0, 0)
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_POLL_INTERVAL_SECONDS)
        load_kernels(engine.kernel_modules)
        return engine


@contextmanager
def _compile_in_child(module_names: Sequence[str]) -> Iterator[subprocess.Popen[bytes] | None]:
    """Yield a process that compiles the kernels of `module_names`, or None if all are in the cache."""
    from elfie.jit import load_kernels

    try:
        with _forbid_compilation():
            load_kernels(module_names)
    except _KernelCacheMiss:
        command = [sys.executable, "-P", "-m", __name__, *module_names]
    else:
        yield None
        return
    # The child's errors are ignored: the subsequent load in this process raises them again.
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        try:
            yield child
        finally:
            child.kill()


@contextmanager
def _suspend_garbage_collection() -> Iterator[None]:
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # modules are never freed, so later collections can skip them
        gc.enable()


@contextmanager
def _forbid_compilation() -> Iterator[None]:
    """Raise _KernelCacheMiss if this thread starts a numba compilation, which happens only on a cache miss."""
    from numba.core import event

    loader_thread = threading.current_thread()

    class CacheMissListener(event.Listener):
        def on_start(self, _: object) -> None:
            if threading.current_thread() is loader_thread:
                raise _KernelCacheMiss

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", CacheMissListener()):
        yield


if __name__ == "__main__":
    # The window waits for this process, so it skips garbage collection and the interpreter's teardown.
    gc.disable()
    from elfie.jit import load_kernels

    load_kernels(sys.argv[1:])
    os._exit(0)
