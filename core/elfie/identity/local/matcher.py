"""[ZM] as a matcher."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from elfie.array_types import FloatArray
from elfie.faces.aligned_face import AlignedFace
from elfie.identity.local import areas
from elfie.identity.local.areas import (
    AREA_COUNT,
    COLUMN_COUNT,
    COMPONENT_COUNT,
    COMPONENT_LENGTH,
    ROW_COUNT,
    AreaSpaces,
)
from elfie.identity.local.weights import (
    SMALL_CROP,
    ViewSpaces,
    compute_expression_weights,
    compute_flow_magnitudes,
    compute_pose_weights,
    extract_small_crop,
)
from elfie.identity.matchers import Matcher

_MAX_PHOTO_COUNT = 4  # per person, spread over yaw
_FLOW_CANDIDATE_COUNT = 3  # people for whom optical flow is computed
_RATIO_EXPONENT = 0.15  # tempers each area's density ratio; otherwise one area would dominate the sum in Eq. 3
_SCORE_DIVISOR, _SCORE_OFFSET = 4.0, 0.3  # map the log-ratio to the range of the other matchers' scores

# The layout of one photo in a template: a validity flag, the yaw, the small crop, and then the mixtures.
_IS_VALID, _YAW, _CROP = 0, 1, slice(2, 2 + SMALL_CROP.width * SMALL_CROP.height)
_PHOTO_LENGTH = _CROP.stop + AREA_COUNT * COMPONENT_COUNT * COMPONENT_LENGTH


@dataclass(frozen=True)
class LocalMatcherConfig:
    """The parts of the method that `elfie evaluate --papers` disables one at a time."""

    has_expression_weights: bool = True
    has_pose_weights: bool = True
    has_localization_errors: bool = True
    has_local_areas: bool = True
    """If False, all six areas must match at once, as in a global method."""


@dataclass(frozen=True, eq=False)
class LocalFeatures:
    """`projected_areas` is (6, dimensions), and `yaw` is the estimate of Eq. 8 in degrees."""

    aligned_face: AlignedFace
    projected_areas: FloatArray
    small_crop: FloatArray
    yaw: float


@dataclass(frozen=True, eq=False)
class LocalMatcher(Matcher[LocalFeatures]):
    area_spaces: AreaSpaces
    view_spaces: ViewSpaces
    config: LocalMatcherConfig = LocalMatcherConfig()

    template_length = _MAX_PHOTO_COUNT * _PHOTO_LENGTH

    def extract_features(self, aligned_face: AlignedFace) -> LocalFeatures:
        projected_areas = self.area_spaces.project_areas(areas.split_areas(areas.extract_face_crop(aligned_face)))
        small_crop = extract_small_crop(aligned_face)
        return LocalFeatures(
            aligned_face.discard_image(), projected_areas, small_crop, self.view_spaces.estimate_yaw(small_crop)
        )

    def build_template(
        self, photos: Sequence[LocalFeatures], low_resolution_photos: Iterable[LocalFeatures]
    ) -> FloatArray:
        by_yaw = sorted(photos, key=lambda photo: photo.aligned_face.face.yaw)
        indices = np.linspace(0, len(photos) - 1, min(len(photos), _MAX_PHOTO_COUNT)).round().astype(int)
        template = np.zeros((_MAX_PHOTO_COUNT, _PHOTO_LENGTH), np.float32)
        for row, index in zip(template, indices, strict=False):
            photo = by_yaw[index]
            row[:] = np.concatenate([[1, photo.yaw], photo.small_crop.ravel(), self._fit_mixtures(photo)])
        return template.ravel()

    def compute_statistic(self, features: LocalFeatures, templates: FloatArray) -> FloatArray:
        """Return Q of Eq. 4 for each person, and then for an impostor."""
        likelihoods = np.append(_average_ratios(*self._compare_areas(features, templates)), 1.0)
        normalized: FloatArray = likelihoods / likelihoods.sum()
        return normalized

    def compute_scores(self, statistic: FloatArray, templates: FloatArray) -> FloatArray:
        """Return the log of mean Q relative to an impostor's, which does not depend on the gallery's size."""
        ratios: FloatArray = statistic[:-1] / statistic[-1]
        return np.log(ratios) / _SCORE_DIVISOR + _SCORE_OFFSET

    def compute_area_weights(self, features: LocalFeatures, templates: FloatArray) -> FloatArray:
        """Return the weights (3, 2) of the best-matching person's areas, scaled to a maximum of 1, for display."""
        ratios, weights = self._compare_areas(features, templates)
        totals = weights[_average_ratios(ratios, weights).argmax()].sum(0) if len(templates) else np.zeros(AREA_COUNT)
        scaled: FloatArray = totals / (totals.max() + 1e-9)
        return scaled.reshape(ROW_COUNT, COLUMN_COUNT)

    def _fit_mixtures(self, photo: LocalFeatures) -> FloatArray:
        if not self.config.has_localization_errors:
            return np.ravel([areas.make_point_mixture(point) for point in photo.projected_areas])
        points = self.area_spaces.project_areas(areas.simulate_localization_errors(photo.aligned_face))
        return np.ravel([areas.fit_mixture(points[:, area]) for area in range(AREA_COUNT)])

    def _compare_areas(self, features: LocalFeatures, templates: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the density ratios and their weights, each (people, photos, 6)."""
        photos = templates.reshape(len(templates), _MAX_PHOTO_COUNT, _PHOTO_LENGTH)
        crop, ratios = features.small_crop, self._compute_ratios(features.projected_areas, photos)
        weights = np.repeat(photos[..., _IS_VALID, None], AREA_COUNT, axis=2)
        if self.config.has_pose_weights:
            weights *= compute_pose_weights(features.yaw, photos[..., _YAW])[..., None]
        if self.config.has_expression_weights and len(photos):
            is_candidate = np.zeros(photos.shape[:2], bool)
            is_candidate[_average_ratios(ratios, weights).argsort()[-_FLOW_CANDIDATE_COUNT:]] = True
            is_candidate &= photos[..., _IS_VALID] > 0
            photo_crops = photos[..., _CROP][is_candidate].reshape(-1, *crop.shape)
            magnitudes = np.array([compute_flow_magnitudes(crop, photo_crop) for photo_crop in photo_crops])
            weights[is_candidate] *= compute_expression_weights(magnitudes)
        return ratios, weights

    def _compute_ratios(self, projected_areas: FloatArray, photos: FloatArray) -> FloatArray:
        """Return each area's density under each photo over its density under an impostor, tempered."""
        shape = (len(photos), _MAX_PHOTO_COUNT, AREA_COUNT, COMPONENT_COUNT, COMPONENT_LENGTH)
        log_densities = areas.compute_log_densities(photos[..., _CROP.stop :].reshape(shape), projected_areas)
        log_ratios = log_densities - self.area_spaces.compute_impostor_log_densities(projected_areas)
        if not self.config.has_local_areas:
            log_ratios[:] = log_ratios.mean(-1, keepdims=True)
        ratios: FloatArray = np.exp(_RATIO_EXPONENT * log_ratios.clip(-100, 100))
        return ratios


def _average_ratios(ratios: FloatArray, weights: FloatArray) -> FloatArray:
    """Apply Eq. 10 as a weighted mean, so that more photos give no advantage. With zero weights the result is 1."""
    likelihoods: FloatArray = ((weights * ratios).sum((1, 2)) + 1) / (weights.sum((1, 2)) + 1)
    return likelihoods
