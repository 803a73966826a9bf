"""The posterior is a probability distribution for any frames, times and gallery."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from elfie import Gallery, Recognizer
from elfie.engines.loader import load_engine
from elfie.tracking.kernels import warp_patches
from tests.synthetic_frames import render_cached_photo, render_frame

DETERMINISTIC = settings(derandomize=True, deadline=None, database=None, max_examples=15)

shapes = st.tuples(st.integers(1, 90), st.integers(1, 90), st.just(3)) | st.just((480, 640, 3))
constant_frames = st.builds(np.full, shapes, st.integers(0, 255), st.just(np.uint8))
noise = shapes.map(lambda shape: np.random.default_rng(shape).integers(0, 256, shape, np.uint8))
faces = st.builds(lambda x, y: render_frame((0, x, y)), st.integers(-40, 680), st.sampled_from([0, 240, 480]))
frames = st.one_of(st.just(render_frame((0, 320, 240))), faces, constant_frames, noise)
steps = st.sampled_from([0, 1e-9, 1 / 30, 1 / 30, 0.5, 1.9, -1, 36_000])


@pytest.mark.bounds_checked
@pytest.mark.parametrize(
    ("engine", "person_count"), [("builtin", 0), ("builtin", 3), ("elf", 1), ("local", 0), ("local", 2)]
)
def test_posterior_is_normalized_for_arbitrary_input(engine, person_count):
    with Gallery(engine=load_engine(engine)) as gallery:
        for index in range(person_count):
            gallery.enroll(str(index), [render_cached_photo(index)])
        recognizer, results = Recognizer(gallery), []

        @DETERMINISTIC
        @given(st.lists(st.tuples(frames, steps), min_size=4, max_size=12))
        def check_invariants(video):
            recognizer.reset()
            times = np.cumsum([0] + [step for _, step in video])
            for frame, time in zip([render_frame((0, 320, 240)), *(frame for frame, _ in video)], times, strict=True):
                for face in recognizer.update(frame, time).faces:
                    results.append(face)
                    assert np.isfinite([*face.box, face.yaw]).all()
                    assert min([face.unknown, *face.posterior.values()]) >= 0
                    assert face.unknown + sum(face.posterior.values()) == pytest.approx(1)

        check_invariants()
    assert len(results) > 15


@pytest.mark.bounds_checked
@DETERMINISTIC
@given(arrays(float, (4, 2, 3)), st.integers(2, 130), st.integers(2, 130))
def test_warp_patches_is_finite_for_arbitrary_affines(affines, height, width):
    rng = np.random.default_rng(0)
    grid = rng.standard_normal((2, 50), np.float32)
    assert np.isfinite(warp_patches(rng.random((height, width), np.float32), affines, grid)).all()


def test_kernels_pass_with_bounds_checking(tmp_path):
    """numba reads NUMBA_BOUNDSCHECK at compile time, so this needs a subprocess with its own cache."""
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__, "-n0", "-m", "bounds_checked"]
    process = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    # pytest exits with 5 if the marker selects no test.
    assert process.returncode == 0, process.stdout
