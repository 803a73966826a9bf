"""Train the built-in detector on augmented images, with the labeling detector's output as ground truth."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor

from elfie.array_types import FloatArray, Image
from elfie.faces.aligner import COARSE_DESCRIPTOR, FINE_DESCRIPTOR, Aligner, LandmarkCascade, extract_descriptor
from elfie.faces.builtin_detector import (
    CELL_SIZE,
    FACE_HEIGHT,
    WINDOW_CELL_COUNT,
    BuiltinDetector,
    build_pyramid,
    get_window_affine,
    propose_windows,
    score_windows,
)
from elfie.faces.face import Face
from elfie.faces.hog import HogDescriptor
from elfie.faces.mlp import MLP
from elfie.faces.warping import FaceRegion, invert_affine, resize_image
from elfie.geometry import get_affine_scale, transform_points
from elfie.progress import ProgressCallback
from elfie.training.augmentation import Augmenter
from elfie.training.dataset import Sample


class DetectorTrainer:
    """Trains the components of `BuiltinDetector`. `sample_count` is the base number of images per component."""

    def __init__(self, samples: Sequence[Sample], augmenter: Augmenter, sample_count: int) -> None:
        self._samples = [sample.to_grayscale() for sample in samples]
        self._augmenter, self._rng, self._sample_count = augmenter, augmenter.rng, sample_count
        # Sample each person in proportion to photo_count ** 0.6, so that those with many photos do not dominate.
        person_ids = np.array([sample.person_id for sample in samples])
        sampling_weights = np.bincount(person_ids)[person_ids] ** -0.4
        self._cumulative_probabilities = np.cumsum(sampling_weights / sampling_weights.sum())

    def train(self, progress: ProgressCallback) -> BuiltinDetector:
        progress(0, 5)
        window_classifier = self.train_window_classifier()
        progress(1, 5)
        coarse_regressor = self.train_landmark_regressor(COARSE_DESCRIPTOR, (256, 96), jitter_range=(0.03, 0.16))
        progress(2, 5)
        fine_regressor = self.train_landmark_regressor(FINE_DESCRIPTOR, (192, 64), jitter_range=(0.01, 0.05))
        progress(3, 5)
        pitch_regressor = self.train_pitch_regressor()
        occlusion_regressor = self.train_occlusion_regressor()
        progress(4, 5)
        face_classifier = self.train_face_classifier(
            window_classifier, LandmarkCascade(coarse_regressor, fine_regressor)
        )
        progress(5, 5)
        aligner = Aligner(coarse_regressor, fine_regressor, face_classifier, pitch_regressor, occlusion_regressor)
        return BuiltinDetector(window_classifier, aligner)

    def train_window_classifier(self) -> MLP:
        """Train on faces against random windows, then run two rounds of hard negative mining."""
        positives = [
            self._extract_positive_window(image, face)
            for _, image, face in self._generate_face_images(self._sample_count)
        ]
        negatives: list[FloatArray] = []
        window_classifier = None
        for _ in range(3):
            for image, face in islice(self._generate_mining_images(), self._sample_count // 8):
                negatives += self._mine_negative_windows(window_classifier, image, face)
            window_classifier = self._fit_classifier(positives, negatives, (32, 16))
        assert window_classifier
        return window_classifier

    def train_landmark_regressor(
        self, descriptor: HogDescriptor, hidden_layer_sizes: tuple[int, ...], jitter_range: tuple[float, float]
    ) -> MLP:
        """Train one cascade stage. `jitter_range` is the (min, max) standard deviation of its initial error."""
        inputs, targets = [], []
        for _, image, face in self._generate_face_images(self._sample_count):
            region = FaceRegion(image, face.affine)
            for sigma in self._rng.uniform(*jitter_range, 4):
                proposal = self._augmenter.jitter_affine(face.affine, sigma)
                inputs.append(extract_descriptor(descriptor, region, proposal))
                targets.append(transform_points(invert_affine(proposal), face.landmarks).ravel())
        return self._fit_regressor(hidden_layer_sizes, inputs, np.array(targets, np.float32), target_scale=0.05)

    def train_pitch_regressor(self) -> MLP:
        """Fit a ridge regression. Unlabeled samples get pitch 0 and a low weight, to generalize across datasets."""
        inputs, pitches, weights = [], [], []
        for sample, image, face in self._generate_face_images(self._sample_count // 3):
            inputs.append(
                extract_descriptor(
                    FINE_DESCRIPTOR, FaceRegion(image, face.affine), self._augmenter.jitter_affine(face.affine, 0.01)
                )
            )
            pitches.append(sample.pitch or 0.0)
            weights.append(0.08 if sample.pitch is None else 1.0)
        ridge = Ridge(alpha=10).fit(np.array(inputs), pitches, weights)
        return MLP((ridge.coef_[:, None].astype(np.float32),), (np.array([ridge.intercept_], np.float32),))

    def train_occlusion_regressor(self) -> MLP:
        """Train the regressor of the occluded fraction of a face."""
        inputs, occlusion_fractions = [], []
        for sample in self._draw_samples(self._sample_count):
            parameters = replace(self._augmenter.sample_parameters(1.0), occluder=self._augmenter.sample_occluder(0.4))
            image, face = self._augmenter.augment_sample(sample, parameters)
            inputs.append(
                extract_descriptor(
                    FINE_DESCRIPTOR, FaceRegion(image, face.affine), self._augmenter.jitter_affine(face.affine, 0.02)
                )
            )
            occlusion_fractions.append(parameters.occluder.occlusion_fraction if parameters.occluder else 0.0)
        return self._fit_regressor((48,), inputs, np.array(occlusion_fractions, np.float32)[:, None], target_scale=0.2)

    def train_face_classifier(self, window_classifier: MLP, cascade: LandmarkCascade) -> MLP:
        """Train on aligned faces against the false positives of the window classifier and the landmark cascade."""
        positives, negatives = [], []

        def add_example(image: Image, proposal: FloatArray, true_face: Face | None) -> None:
            face, features = cascade.run_cascade(FaceRegion(image, proposal))
            error = (
                np.linalg.norm(face.landmarks - true_face.landmarks, axis=1).mean() / true_face.size
                if true_face
                else np.inf
            )
            if error < 0.07:
                positives.append(features)
            elif error > 0.16:
                negatives.append(features)

        for _, image, face in self._generate_face_images(self._sample_count * 2 // 3):
            add_example(image, self._augmenter.jitter_affine(face.affine, 0.08), face)
        for image, true_face in islice(self._generate_mining_images(), self._sample_count // 3):
            random_proposal = self._augmenter.jitter_affine(np.array([[0.3, 0, 0.5], [0, 0.3, 0.5]]) * len(image), 0.35)
            for proposal in (random_proposal, *propose_windows(window_classifier, image, max_count=6)):
                add_example(image, proposal, true_face)
        # Fine textures (clothes, foliage) cause most false positives and are rare in portraits.
        for _ in range(self._sample_count // 12):
            image = self._augmenter.apply_camera_model(
                self._augmenter.sample_texture(160), self._augmenter.sample_parameters(0.3)
            )
            for proposal in propose_windows(window_classifier, image, max_count=10, min_score=-1.0):
                add_example(image, proposal, None)
        return self._fit_classifier(positives, negatives, (96,))

    def _draw_samples(self, count: int) -> list[Sample]:
        return [
            self._samples[index]
            for index in np.searchsorted(self._cumulative_probabilities[:-1], self._rng.random(count))
        ]

    def _generate_face_images(self, count: int) -> Iterator[tuple[Sample, Image, Face]]:
        for sample in self._draw_samples(count):
            yield sample, *self._augmenter.augment_sample(sample, self._augmenter.sample_parameters(1.0))

    def _generate_mining_images(self) -> Iterator[tuple[Image, Face | None]]:
        """Yield (image, face or None) indefinitely. Each image contains no other face."""
        single_face_samples = [sample for sample in self._samples if sample.has_single_face]
        while True:
            sample = single_face_samples[self._rng.integers(len(single_face_samples))]
            parameters = self._augmenter.sample_parameters(1.0)
            yield self._augmenter.apply_camera_model(self._augmenter.sample_background(200), parameters), None
            yield self._augmenter.augment_sample(sample, parameters)
            image, to_photo = resize_image(sample.image, self._rng.uniform(1, 1.8))
            yield image, sample.face.apply_transform(invert_affine(to_photo))

    def _extract_positive_window(self, image: Image, face: Face) -> FloatArray:
        resized_image, to_image = resize_image(image, FACE_HEIGHT / face.size * np.exp(self._rng.uniform(-0.14, 0.14)))
        top, left = self._rng.integers(0, CELL_SIZE, 2)
        cells, to_resized = next(build_pyramid(np.ascontiguousarray(resized_image[top:, left:])))
        center = transform_points(
            invert_affine(to_resized), transform_points(invert_affine(to_image), face.affine[:, 2]) - (left, top)
        )
        column, row = np.rint((center - 0.5) / CELL_SIZE - WINDOW_CELL_COUNT / 2).astype(int)
        return cells[row : row + WINDOW_CELL_COUNT, column : column + WINDOW_CELL_COUNT].ravel()

    def _mine_negative_windows(
        self, window_classifier: MLP | None, image: Image, face: Face | None
    ) -> list[FloatArray]:
        scored_windows = []
        for cells, to_image in build_pyramid(image):
            shape = (cells.shape[0] - WINDOW_CELL_COUNT + 1, cells.shape[1] - WINDOW_CELL_COUNT + 1)
            scores = score_windows(window_classifier, cells) if window_classifier else self._rng.normal(-3, 1, shape)
            for row, column in np.argwhere(scores > -1.5).tolist():
                if not face or _is_far_from_face(face, get_window_affine(to_image, row, column)):
                    window = cells[row : row + WINDOW_CELL_COUNT, column : column + WINDOW_CELL_COUNT].ravel()
                    scored_windows.append((scores[row, column], window))
        return [window for _, window in sorted(scored_windows, key=lambda entry: -entry[0])[:12]]

    def _fit_regressor(
        self, hidden_layer_sizes: tuple[int, ...], inputs: list[FloatArray], targets: FloatArray, target_scale: float
    ) -> MLP:
        """Fit a regressor. `targets` are divided by `target_scale` during the fit, so that they are of order 1."""
        mean = targets.mean(0)
        network = self._fit_mlp(MLPRegressor, hidden_layer_sizes, inputs, ((targets - mean) / target_scale).squeeze())
        *weights, output_weights = network.weights
        *biases, output_bias = network.biases
        return MLP((*weights, output_weights * target_scale), (*biases, output_bias * target_scale + mean))

    def _fit_classifier(
        self, positives: list[FloatArray], negatives: list[FloatArray], hidden_layer_sizes: tuple[int, ...]
    ) -> MLP:
        return self._fit_mlp(
            MLPClassifier,
            hidden_layer_sizes,
            positives + negatives,
            np.repeat((1.0, 0.0), (len(positives), len(negatives))),
        )

    def _fit_mlp(
        self, estimator_class: type, hidden_layer_sizes: tuple[int, ...], inputs: list[FloatArray], targets: FloatArray
    ) -> MLP:
        features = np.array(inputs)
        feature_mean, feature_scale = features.mean(0), features[::10].std(0).mean() * 2
        features -= feature_mean
        features /= feature_scale
        seed = int(self._rng.integers(2**31))
        network = estimator_class(
            hidden_layer_sizes=hidden_layer_sizes, batch_size=256, alpha=0.02, warm_start=True, tol=0, random_state=seed
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            for learning_rate, epoch_count in ((1e-3, 5), (3e-4, 3), (6e-5, 2)):
                network.set_params(learning_rate_init=learning_rate, max_iter=epoch_count).fit(features, targets)
        input_weights, *weights = network.coefs_
        input_bias, *biases = network.intercepts_
        return MLP(
            (input_weights / feature_scale, *weights),
            (input_bias - feature_mean @ input_weights / feature_scale, *biases),
        )


def _is_far_from_face(face: Face, affine: FloatArray) -> bool:
    offset = np.linalg.norm(affine[:, 2] - face.affine[:, 2]) / face.size
    return bool(offset > 0.3 or abs(np.log(get_affine_scale(affine) / face.size)) > 0.5)
