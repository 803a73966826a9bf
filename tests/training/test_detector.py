import numpy as np

from elfie.faces.warping import FaceRegion
from elfie.geometry import transform_points
from elfie.training.augmentation import Augmenter
from elfie.training.detector import DetectorTrainer


def test_trained_detector_aligns_face_and_is_deterministic(samples):
    def train_detector():
        return DetectorTrainer(samples, Augmenter(samples, np.random.default_rng(0)), sample_count=400).train(
            lambda *_: None
        )

    detector, true_face = train_detector(), samples[1].face
    proposal = true_face.affine + np.array([[0, 0, 0.12], [0, 0, -0.1]]) * true_face.size
    face = detector.aligner.align_face(FaceRegion(samples[1].image, proposal))
    assert np.linalg.norm(transform_points(face.affine, np.zeros(2)) - true_face.affine[:, 2]) < 0.06 * true_face.size
    np.testing.assert_array_equal(
        train_detector().aligner.face_classifier.weights[0], detector.aligner.face_classifier.weights[0]
    )
