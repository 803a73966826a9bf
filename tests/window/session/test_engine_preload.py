import os
import sys

import pytest

from elfie import jit
from elfie.engines.engine import Engine
from elfie_app.window.session.engine_preload import preload_engine

KERNEL_MODULE_SOURCE = """
from elfie.jit import jit_compile

@jit_compile("int64(int64)")
def double(x):
    return 2 * x
"""


@pytest.mark.parametrize("is_common", [True, False])
def test_kernels_compile_in_child_process_only_on_cache_miss(tmp_path, monkeypatch, is_common):
    module_name = f"cached_kernel_{is_common}"
    (tmp_path / f"{module_name}.py").write_text(KERNEL_MODULE_SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(jit, "COMMON_KERNEL_MODULES", (module_name,) if is_common else ())
    monkeypatch.setattr(Engine, "kernel_modules", (module_name,))
    first_progress, second_progress = [], []

    preload_engine("builtin", None, lambda *counts: first_progress.append(counts))
    preload_engine("builtin", None, lambda *counts: second_progress.append(counts))

    kernel = sys.modules[module_name].double
    assert sum(kernel.stats.cache_hits.values()) == 1
    assert kernel(4) == 8
    assert first_progress
    assert not second_progress
