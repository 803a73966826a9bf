import pytest

from elfie import Status
from elfie.identity.posterior import Posterior
from elfie.pipeline.name_assignment import (
    NameAssigner,
    NameRequest,
    NamingConfig,
    assign_unique_names,
    get_candidate_name,
)
from elfie.tracking.track import TrackState, TrackUpdate
from tests.tracking.fakes import make_face


def make_request(*, probability=0.999, size=80, has_moved=True, current_name=None):
    update = TrackUpdate(make_face(320, size=size), TrackState.TRACKED, True, True, 0, 0, has_moved, False, None, False)
    return NameRequest(update, Posterior({"Ada": probability}, 1 - probability), current_name, probability)


@pytest.mark.parametrize(
    ("probability", "current_name", "expected"),
    [(0.95, None, "Ada"), (0.94, None, None), (0.5, "Ada", "Ada"), (0.49, "Ada", None), (0.9, "Grace", None)],
)
def test_name_has_hysteresis(probability, current_name, expected):
    assert get_candidate_name("Ada", probability, current_name, 0.95) == expected


@pytest.mark.parametrize(
    ("lower_priority", "higher_priority"),
    [
        ({"size": 50, "current_name": "Ada", "has_moved": False}, {"has_moved": False}),
        ({"size": 90, "current_name": "Ada", "has_moved": False}, {}),
        ({"size": 50, "current_name": "Ada"}, {}),
        ({"size": 85}, {"current_name": "Ada"}),
        ({"size": 110, "probability": 0.96}, {}),
    ],
    ids=["small photo", "large photo", "reflection", "current name", "relative"],
)
def test_contested_name_goes_to_one_face(lower_priority, higher_priority):
    assert assign_unique_names(
        [make_request(**lower_priority), make_request(**higher_priority)], 0.95, NamingConfig()
    ) == [None, "Ada"]


def test_postponed_verification_does_not_move_name_to_reflection():
    person = make_request(current_name="Ada")._replace(posterior=Posterior({"Ada": 0.93}, 0.07))
    assert assign_unique_names([person, make_request(size=60)], 0.95, NamingConfig()) == ["Ada", None]


def test_high_prior_alone_does_not_give_unknown_status():
    assigner = NameAssigner(0.0, NamingConfig())
    assigner.assign_name(None, Posterior({"Ada": 0.04}, 0.96), 0.94, 0.0)
    assert assigner.status is Status.CHECKING


def test_unknown_status_has_hysteresis():
    assigner, statuses = NameAssigner(0.0, NamingConfig()), []
    for unknown in (0.5, 0.9, 0.96, 0.9, 0.7):
        assigner.assign_name(None, Posterior({"Ada": 1 - unknown}, unknown), 0.5, 0.0)
        statuses.append(assigner.status)
    assert statuses == [Status.CHECKING, Status.CHECKING, Status.UNKNOWN, Status.UNKNOWN, Status.CHECKING]
