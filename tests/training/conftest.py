import pytest

from elfie.training.dataset import Sample
from tests.synthetic_frames import render_cached_photo


@pytest.fixture(scope="module")
def samples(builtin):
    photos = [
        (identity_index, render_cached_photo(identity_index, yaw))
        for identity_index in range(5)
        for yaw in (-30, 0, 30)
    ]
    return [
        Sample(0, identity_index, photo, builtin.detect_faces(photo)[0], None, True) for identity_index, photo in photos
    ]
