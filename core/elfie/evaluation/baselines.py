"""The decision rule of [ZM], and its single-frame baselines: PCA and LDA, on the whole face or per local area."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import product

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from elfie.array_types import FloatArray, IntArray
from elfie.engines.engine import Engine
from elfie.evaluation.predictions import FramePrediction
from elfie.faces.aligned_face import AlignedFace
from elfie.faces.face import Portrait
from elfie.geometry import make_translation
from elfie.identity.config import MAX_REPORTED_CANDIDATE_COUNT
from elfie.identity.local.areas import extract_face_crop, split_areas
from elfie.identity.local.matcher import LocalMatcher
from elfie.media.base import Frame

_MAX_COMPONENT_COUNT = 100
# Translations, in face heights.
_LOCALIZATION_ERRORS = [make_translation(x, y) for x, y in product((-0.02, 0.0, 0.02), repeat=2)]


class BaselineData:
    """The inputs that all baselines share: each photo's crop under each localization error, and each frame's face."""

    def __init__(self, engine: Engine, portraits_by_name: Mapping[str, Sequence[Portrait]]) -> None:
        self._engine = engine
        self.names = list(portraits_by_name)
        self.faces_by_person = [
            [engine.extract_features(portrait).aligned_face for portrait in portraits]
            for portraits in portraits_by_name.values()
        ]
        self.faces = [face for faces in self.faces_by_person for face in faces]
        self.face_labels = np.repeat(range(len(self.names)), [len(faces) for faces in self.faces_by_person])
        self.crops = [extract_face_crop(face, error) for face in self.faces for error in _LOCALIZATION_ERRORS]
        self.crop_labels = np.repeat(self.face_labels, len(_LOCALIZATION_ERRORS))
        self.detect_face: Callable[[Frame], AlignedFace | None] = lru_cache(maxsize=1)(self._detect_face)

    def get_top_candidates(self, scores: FloatArray) -> dict[str, float]:
        """Return the `MAX_REPORTED_CANDIDATE_COUNT` highest of `scores` (people,) by name, in descending order."""
        return {self.names[index]: float(scores[index]) for index in (-scores).argsort()[:MAX_REPORTED_CANDIDATE_COUNT]}

    def _detect_face(self, frame: Frame) -> AlignedFace | None:
        faces = self._engine.detect_faces(frame.image)
        return AlignedFace.from_image(frame.image, faces[0]) if faces else None


class SubspaceClassifier:
    """Nearest-neighbor matching on eigenfaces or, with `use_lda`, Fisherfaces. `labels` must be in ascending order."""

    def __init__(self, samples: FloatArray, labels: IntArray, *, use_lda: bool) -> None:
        # With more components than samples minus classes, the within-class scatter matrix would be singular.
        component_count = min(_MAX_COMPONENT_COUNT, len(samples) - len(set(labels.tolist())), samples.shape[1])
        pca = PCA(component_count, svd_solver="randomized", random_state=0).fit(samples)
        self._projection: FloatArray = pca.components_.T
        if use_lda:
            lda = LinearDiscriminantAnalysis(solver="eigen", shrinkage=0.1).fit(samples @ self._projection, labels)
            self._projection = self._projection @ lda.scalings_[:, : labels.max()]
        self._projected_samples = samples @ self._projection
        self._class_start_indices = np.unique(labels, return_index=True)[1]

    def compute_distances(self, pixels: FloatArray) -> FloatArray:
        """Return the distance from `pixels` to the nearest sample of each class."""
        distances = np.linalg.norm(self._projected_samples - pixels @ self._projection, axis=1)
        return np.minimum.reduceat(distances, self._class_start_indices)


class SubspaceMethod:
    """Ranks people and assigns no name. Its posterior is a normalized similarity, as in Eq. 4, and not calibrated."""

    is_stateful = False

    def __init__(self, data: BaselineData, *, is_local: bool, use_lda: bool, stride: int = 1) -> None:
        self._data, self._is_local, self.stride = data, is_local, stride
        samples_by_area = np.stack([self._split_crop(crop) for crop in data.crops], axis=1)
        self._classifiers = [
            SubspaceClassifier(samples, data.crop_labels, use_lda=use_lda) for samples in samples_by_area
        ]

    def reset(self) -> None:
        """Do nothing, since the method is stateless."""

    def predict_frame(self, frame: Frame) -> FramePrediction:
        face = self._data.detect_face(frame)
        if face is None:
            return FramePrediction(frame.time)
        pairs = zip(self._classifiers, self._split_crop(extract_face_crop(face)), strict=True)
        distances = np.array([classifier.compute_distances(pixels) for classifier, pixels in pairs])
        similarities = 1 / (distances**2 + 1e-9)
        # Normalize per area, so that an occluded area cannot dominate the others.
        scores = (similarities / similarities.sum(1, keepdims=True)).mean(0)
        return FramePrediction(frame.time, self._data.get_top_candidates(scores))

    def _split_crop(self, crop: FloatArray) -> FloatArray:
        """Return (areas, pixels). A global method has one area."""
        return split_areas(crop) if self._is_local else crop.reshape(1, -1)


class SequentialTest:
    """The decision rule of [ZM] §2.2: stop once a person's mean Q exceeds `thresholds`, a scalar or one per person."""

    def __init__(self, thresholds: FloatArray | float) -> None:
        self.mean_scores: FloatArray = np.zeros(1)
        self.decided_index: int | None = None
        self._thresholds, self._frame_count = thresholds, 0

    def add_scores(self, scores: FloatArray) -> None:
        if self.decided_index is not None:
            return
        self._frame_count += 1
        self.mean_scores = self.mean_scores + (scores - self.mean_scores) / self._frame_count
        if (is_accepted := self.mean_scores > self._thresholds).any():
            self.decided_index = int((self.mean_scores * is_accepted).argmax())


def compute_personal_thresholds(scores: FloatArray, labels: IntArray) -> FloatArray:
    """Return each person's highest impostor score, given Q (images, people) and each image's person in `labels`."""
    impostor_scores = np.where(np.arange(scores.shape[1]) == labels[:, None], 0, scores)
    thresholds: FloatArray = (impostor_scores / impostor_scores.sum(1, keepdims=True)).max(0)
    return thresholds


class SequentialTestMethod:
    """Accumulates frames until the running mean of Q exceeds a threshold, and then keeps that decision.

    The per-person thresholds are computed from the enrolled photos. The global threshold is their maximum.
    """

    is_stateful = True

    def __init__(
        self, data: BaselineData, matcher: LocalMatcher, *, use_personal_thresholds: bool, stride: int = 1
    ) -> None:
        self._data, self._matcher, self.stride = data, matcher, stride
        self._templates = np.array(
            [matcher.build_template([*map(matcher.extract_features, faces)], ()) for faces in data.faces_by_person]
        )
        scores = np.array([self._compute_scores(face) for face in data.faces])
        thresholds = compute_personal_thresholds(scores, data.face_labels)
        self._thresholds = thresholds if use_personal_thresholds else float(thresholds.max())
        self.reset()

    def reset(self) -> None:
        self._test = SequentialTest(self._thresholds)

    def predict_frame(self, frame: Frame) -> FramePrediction:
        if face := self._data.detect_face(frame):
            self._test.add_scores(self._compute_scores(face))
        scores, decided_index = self._test.mean_scores, self._test.decided_index
        if decided_index is not None:
            scores = (scores + (np.arange(len(scores)) == decided_index)) / 2
        return FramePrediction(frame.time, self._data.get_top_candidates(scores) if scores.any() else {})

    def _compute_scores(self, face: AlignedFace) -> FloatArray:
        """Return Q (people,), normalized over the enrolled people."""
        scores = self._matcher.compute_statistic(self._matcher.extract_features(face), self._templates)[:-1]
        return np.asarray(scores / scores.sum())
