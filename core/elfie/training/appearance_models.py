"""Train the light-field bases and the local eigenspaces on augmented photos."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from elfie.array_types import IntArray
from elfie.engines.model import AppearanceModels
from elfie.faces.aligned_face import AlignedFace
from elfie.faces.aligner import Aligner
from elfie.identity.local.areas import extract_face_crop, simulate_localization_errors, split_areas
from elfie.identity.local.weights import extract_small_crop
from elfie.lightfield.basis import LightFieldBasis, Observation
from elfie.lightfield.features import GRADIENTS, PATCH, PREVIEW, observe_gradients, observe_patch, observe_preview
from elfie.lightfield.views import ViewGrid
from elfie.training.augmentation import Augmenter
from elfie.training.dataset import Sample
from elfie.training.eigenspaces import learn_area_spaces, learn_view_spaces
from elfie.training.lightfield_em import EMConfig, learn_basis

_YAWS = np.linspace(0, 90, 5)
_SEVERITIES = (0.0, 0.5, 1.0)
_MAX_EFFECTIVE_IMAGE_COUNT = 10.0  # per person: photos from one session are correlated


class AppearanceTrainer:
    """Extracts features once per sample and severity, so that models can be trained on any subset of the people."""

    def __init__(self, samples: Sequence[Sample], augmenter: Augmenter, aligner: Aligner) -> None:
        self._observations: dict[Callable[[AlignedFace], Observation], list[Observation]] = {
            extract_observation: [] for extract_observation in (observe_patch, observe_gradients, observe_preview)
        }
        areas, localization_errors, self._small_crops = [], [], []
        for sample in map(Sample.to_grayscale, samples):
            for severity in _SEVERITIES:
                image, face = augmenter.augment_sample(sample, augmenter.sample_parameters(severity))
                face = replace(face, affine=augmenter.jitter_affine(face.affine, 0.004 + 0.01 * severity))
                aligned_face = aligner.estimate_attributes(image, face)
                for extract_observation, observations in self._observations.items():
                    observations.append(extract_observation(aligned_face))
                areas.append(split_areas(extract_face_crop(aligned_face)))
                self._small_crops.append(extract_small_crop(aligned_face))
                if len(areas) % 100 == 1:
                    localization_errors.append(simulate_localization_errors(aligned_face) - areas[-1])
        self._areas, self._localization_errors = np.array(areas), np.concatenate(localization_errors)
        self._yaws = np.array([observation.yaw for observation in self._observations[observe_patch]])
        self._person_ids = np.repeat([sample.person_id for sample in samples], len(_SEVERITIES))
        self._is_clean = np.tile(np.array(_SEVERITIES) == 0, len(samples))

    def train(self, person_ids: IntArray) -> AppearanceModels:
        """Train the appearance models on the samples of `person_ids`."""
        is_selected = np.isin(self._person_ids, person_ids)
        zero_pitch, pitches = np.zeros(1), np.array([-20.0, 0, 20])
        # [ZM] compares only similar poses, so its within-person covariance is estimated on near-frontal faces.
        is_frontal, clean_indices = is_selected & (abs(self._yaws) < 40), np.flatnonzero(is_selected & self._is_clean)
        return AppearanceModels(
            area_spaces=learn_area_spaces(
                self._areas[is_frontal], self._localization_errors, self._person_ids[is_frontal]
            ),
            view_spaces=learn_view_spaces(
                [self._small_crops[index] for index in clean_indices], self._yaws[clean_indices]
            ),
            patches=self._train_basis(
                observe_patch, is_selected, ViewGrid(_YAWS, pitches, PATCH.mirror_order), EMConfig(200, 64)
            ),
            gradients=self._train_basis(
                observe_gradients, is_selected, ViewGrid(_YAWS, zero_pitch, GRADIENTS.mirror_order), EMConfig(450, 128)
            ),
            previews=self._train_basis(
                observe_preview,
                is_selected & self._is_clean,
                ViewGrid(np.linspace(0, 90, 7), zero_pitch, PREVIEW.mirror_order),
                EMConfig(100, 48, field_prior_count=30, noise_prior_count=300, noise_floor=0.3),
            ),
        )

    def _train_basis(
        self,
        extract_observation: Callable[[AlignedFace], Observation],
        is_selected: NDArray[np.bool],
        views: ViewGrid,
        config: EMConfig,
    ) -> LightFieldBasis:
        indices = np.flatnonzero(is_selected)
        person_ids = self._person_ids[indices]
        augmentation_count = 1 if self._is_clean[indices].all() else len(_SEVERITIES)
        weights = np.minimum(1 / augmentation_count, _MAX_EFFECTIVE_IMAGE_COUNT / np.bincount(person_ids)[person_ids])
        return learn_basis(
            [self._observations[extract_observation][index] for index in indices], person_ids, weights, views, config
        )
