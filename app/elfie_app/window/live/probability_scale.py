"""The plot's vertical scale."""

import numpy as np
from numpy.typing import ArrayLike

from elfie.array_types import FloatArray

TICKS = {0.5: "50%", 0.999: "99.9%", 0.99999: "99.999%", 1e-3: "0.1%", 1e-12: "10⁻¹⁰%", 1e-6: "0.0001%"}
"""In order of priority, for a plot that is too short to label all of them."""
_LOG_ODDS_RANGE = (-30.0, 7.0)  # base 10
# The scale is linear in the log-odds up to about these magnitudes, and logarithmic beyond.
_POSITIVE_LINEAR_RANGE, _NEGATIVE_LINEAR_RANGE = 8.0, 1.3


def convert_to_height(probability: ArrayLike) -> FloatArray:
    """Map `probability` to 0 at the plot's bottom and 1 at its top. NaN stays NaN.

    The scale is log-odds, so that probabilities near 1 stay distinguishable. It is compressed below 0.5, where the
    other candidates span tens of orders of magnitude.
    """
    values = np.asarray(probability, float)
    with np.errstate(divide="ignore"):
        log_odds = np.clip(np.log10(values) - np.log10(np.maximum(1 - values, 0)), *_LOG_ODDS_RANGE)
    return np.asarray((_compress_log_odds(log_odds) - _BOTTOM) / (_TOP - _BOTTOM))


def _compress_log_odds(log_odds: FloatArray) -> FloatArray:
    linear_range = np.where(log_odds > 0, _POSITIVE_LINEAR_RANGE, _NEGATIVE_LINEAR_RANGE)
    return np.asarray(linear_range * np.arcsinh(log_odds / linear_range))


_BOTTOM, _TOP = _compress_log_odds(np.array(_LOG_ODDS_RANGE)).tolist()
