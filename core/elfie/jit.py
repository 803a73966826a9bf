"""Compilation of numba kernels."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any, cast

import numba

COMMON_KERNEL_MODULES = ("elfie.faces.hog", "elfie.tracking.kernels", "elfie.tracking.motion")
"""The modules whose kernels every engine uses."""

# These flags allow vectorized sums and keep comparisons with NaN and infinity correct.
_FASTMATH_FLAGS = {"reassoc", "contract", "arcp", "nsz"}

_kernels_by_module: defaultdict[str, list[tuple[Any, str]]] = defaultdict(list)


def jit_compile[Function: Callable[..., object]](signature: str) -> Callable[[Function], Function]:
    """Declare a kernel, which `load_kernels` or its first call compiles.

    Kernels are serial: two threads inside numba's parallel code would abort the process. They write into their
    arguments, because each allocation in a kernel adds to its compilation time.
    """
    compiler = numba.njit(nogil=True, cache=True, fastmath=_FASTMATH_FLAGS, error_model="numpy")

    def register_kernel(function: Function) -> Function:
        kernel = compiler(function)
        _kernels_by_module[function.__module__].append((kernel, signature))
        return cast("Function", kernel)

    return register_kernel


def load_kernels(module_names: Iterable[str]) -> None:
    """Compile the kernels of `module_names`, or load them from the cache, so that no frame waits for the compiler."""
    for module_name in module_names:
        import_module(module_name)
        for kernel, signature in _kernels_by_module[module_name]:
            kernel.compile(signature)
