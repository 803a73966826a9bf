import pytest

from elfie.identity.posterior import Posterior
from elfie.pipeline.probe_scheduler import (
    ProbeRequest,
    ProbeSchedulerConfig,
    estimate_information_gain,
    select_verifications,
)

CONFIG = ProbeSchedulerConfig()


@pytest.mark.parametrize(
    ("probabilities", "expected"),
    [([0, 0.04, 0], {1}), ([0.04, 0.2, 0.05, 0.1], {1}), ([0.9, 0.05, 0.5, 0.4], {0, 2, 3})],
)
def test_only_urgent_verifications_exceed_the_limit_per_frame(probabilities, expected):
    requests = {index: ProbeRequest(probability, False) for index, probability in enumerate(probabilities)}
    assert select_verifications(requests, CONFIG) == expected


@pytest.mark.parametrize(
    ("top_probability", "quality_weight", "total_weight", "expected"),
    [
        pytest.param(0.5, 0.3, 0.3, True, id="small face with a candidate"),
        pytest.param(0.02, 0.3, 0.3, False, id="small face without one"),
        pytest.param(0.02, 0.9, 0.3, True, id="the same face, closer"),
        pytest.param(0.999, 0.9, 0.9, False, id="named face"),
    ],
)
def test_probe_is_informative_if_it_could_change_the_name(top_probability, quality_weight, total_weight, expected):
    posterior = Posterior({"Ada": top_probability}, 1 - top_probability)
    gain = estimate_information_gain(posterior, quality_weight, total_weight, 1.0, CONFIG)
    assert (gain >= CONFIG.min_information_gain) is expected
