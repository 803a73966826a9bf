import numpy as np
import pytest

from elfie.faces.enhancement import enhance_contrast

RAMP = np.tile(np.linspace(-1, 1, 100)[None, :, None], (100, 1, 3))


def test_low_contrast_crop_is_amplified():
    crop = (30 + 20 * RAMP).astype(np.uint8)
    assert enhance_contrast(crop)[30:80, 30:70].std() == pytest.approx(23, abs=3)


@pytest.mark.parametrize(("mean", "amplitude"), [(128, 127), (245, 60)], ids=["well exposed", "overexposed"])
def test_other_crops_are_unchanged(mean, amplitude):
    crop = (mean + amplitude * RAMP).clip(0, 255).astype(np.uint8)
    assert enhance_contrast(crop) is crop
