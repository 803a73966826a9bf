import numpy as np
import pytest

from elfie.training.calibration import ClassTerms, fit_log_ratio


@pytest.mark.parametrize("operating_points", [{-1.0: 1}, {3.0: 1}, {0.0: 4, 3.0: 1}])
def test_fit_log_ratio_recovers_true_coefficients(operating_points):
    # The log-ratio of N(2, 1) against N(0, 1) is 2x - 2.
    rng = np.random.default_rng(0)
    positives, negatives = (
        ClassTerms(list(np.column_stack([np.ones(count), rng.normal(mean, 1, count)])))
        for mean, count in ((2, 20_000), (0, 60_000))
    )
    np.testing.assert_allclose(fit_log_ratio([positives], [negatives], [1], operating_points), [-2, 2], atol=0.1)
