import numpy as np
import pytest

from elfie.training.augmentation import AugmentationParameters, Augmenter


@pytest.mark.parametrize("is_mirrored", [False, True])
def test_augment_sample_transforms_landmarks_with_image(builtin, samples, is_mirrored):
    image, true_face = Augmenter(samples, np.random.default_rng(0)).augment_sample(
        samples[0], AugmentationParameters(face_size=80, is_mirrored=is_mirrored)
    )
    np.testing.assert_allclose(builtin.detect_faces(image)[0].landmarks, true_face.landmarks, atol=3)
    assert np.sign(true_face.yaw) == (1 if is_mirrored else -1)
