import numpy as np
import pytest

from elfie.geometry import Box
from elfie.identity.posterior import Posterior
from elfie.pipeline.results import Status, TrackedFace
from elfie_app.window.session.posterior_history import MAX_SAMPLE_COUNT, PosteriorHistory


def make_face(posterior, probe=None):
    box, priors = Box(0, 0, 10, 10), {"prior": 0.05, "unknown_prior": 0.8}
    return TrackedFace(1, box, 0, 0, None, Status.CHECKING, posterior, 0.1, probe=probe, **priors)


def test_curves_have_top_candidate_then_recent_competitor_then_second_candidate():
    history = PosteriorHistory()
    for frame in range(MAX_SAMPLE_COUNT + 100):
        posterior = {"Earlier": 0.9} if frame == MAX_SAMPLE_COUNT else {"Top": 0.9, "Second": 1e-20, "Other": 1e-25}
        history.add_face(make_face(posterior), frame / 30, frame)
    curves = history.get_curves(span_seconds=10, max_people=3)
    assert len(history.samples) == MAX_SAMPLE_COUNT
    assert list(curves.curves) == ["Top", "Second", "Earlier", None]
    assert np.isfinite(curves.curves["Earlier"].integrated).sum() == 1
    assert curves.seconds[[0, -1]] == pytest.approx([113.3, 123.3], abs=0.04)


def test_probe_survives_reprocessing_and_renaming():
    history = PosteriorHistory()
    history.add_face(make_face({"Ada": 0.9}, Posterior({"Ada": 0.6}, 0.4)), 5.0, 0)
    history.add_face(make_face({"Ada": 0.8}), 5.0, 0)
    history.add_face(make_face({"Ada": 0.7}), 5.1, 1)
    history.rename_people({"Ada": "Ava"})
    person, unknown = history.get_curves(10, 3).curves.values()
    assert (person.prior, unknown.prior) == (0.05, 0.8)
    np.testing.assert_array_equal(
        [person.integrated, person.probes, unknown.probes], [[0.8, 0.7], [0.6, np.nan], [0.4, np.nan]]
    )
