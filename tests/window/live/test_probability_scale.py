import numpy as np

from elfie_app.window.live.probability_scale import convert_to_height


def test_probabilities_near_zero_and_one_are_distinct_and_inside_the_plot():
    heights = convert_to_height([0, 1e-20, 1e-12, 1e-3, 0.5, 0.999, 0.9999, 0.99999, 1])
    assert (heights[0], heights[-1]) == (0, 1)
    assert np.diff(heights).min() > 0.04
    assert np.isnan(convert_to_height(np.nan))
