"""The particle filter of [ELF] §4, over affine transforms, views and identities."""

import numpy as np

from elfie.array_types import FloatArray, IntArray
from elfie.faces.aligned_face import AlignedFace
from elfie.faces.face import Face
from elfie.faces.pose import get_mean_landmarks
from elfie.faces.warping import FaceRegion
from elfie.geometry import make_translation, transform_points
from elfie.lightfield.features import PATCH, observe_patch
from elfie.tracking import motion
from elfie.tracking.appearance import LIKELIHOOD_PIXELS, AppearanceModel, ViewTable
from elfie.tracking.kernels import PITCH, VELOCITY_X, VELOCITY_Y, YAW, compute_affines, warp_patches

PARTICLE_COUNT = 32
LIKELIHOOD_PRECISION = 40.0
"""1 / 2σ² in Eq. 2."""
IDENTITY_LOGIT_SCALE = 12.0
"""Log-odds of a person against Unknown per unit of similarity, independent of the track's length."""
_MAX_LAYER_COUNT = 3
_ANNEALING_THRESHOLD = 0.025  # a smaller increase in distance since the last frame needs no further layer
_DETECTION_NOISE_SECONDS = 0.002  # the duration whose process noise equals the detector's localization error

_GRID = np.ascontiguousarray(
    transform_points(PATCH.to_face, np.mgrid[: PATCH.height, : PATCH.width][::-1].reshape(2, -1).T).T, np.float32
)
_LIKELIHOOD_GRID = np.ascontiguousarray(_GRID[:, LIKELIHOOD_PIXELS])
_UNIFORM_WEIGHTS = np.full(PARTICLE_COUNT, 1 / PARTICLE_COUNT)
_IDENTITY_TRANSFORM = make_translation(0, 0)


class ParticleFilter:
    """Tracks one face.

    `states` (particles, STATE_SIZE) have `weights` that sum to 1. `best_patch` is the patch of the particle with the
    highest weight, or of the last detection.

    Each frame calls `predict_states`, `update_weights`, optionally `reinitialize_from_detection`, and
    `update_identity_weights`. Identity is not sampled (Zhou, Krüger and Chellappa): each particle has a weight per
    person. Its logarithm is linear in the embeddings along the particle's path, so a particle stores their running
    mean, and one matrix product gives its weights for any list of people.
    """

    def __init__(
        self, table: ViewTable, detection: AlignedFace, rng: np.random.Generator, *, is_full_affine: bool = True
    ) -> None:
        self._table, self._rng = table, rng
        self._state_mask = motion.FULL_AFFINE if is_full_affine else motion.SCALE_AND_TRANSLATION
        observation = observe_patch(detection)
        self._appearance, self.best_patch = AppearanceModel(table, observation), observation.feature
        self.embeddings = np.zeros((PARTICLE_COUNT, table.basis.coefficient_count), np.float32)
        self._elapsed_seconds = 0.0
        self.distance = 0.0
        """The distance of the best particle's patch from the track's appearance model, in the last step."""
        self._sample_particles(detection, np.zeros(2))

    def estimate_velocity(self) -> FloatArray:
        """Return the posterior mean (2,), in pixels per second."""
        velocity: FloatArray = self.weights @ self.states[:, VELOCITY_X : VELOCITY_Y + 1]
        return velocity

    def compute_best_embedding(self) -> FloatArray:
        """Return the identity embedding of `best_patch`, after `update_weights`."""
        return self._appearance.compute_embeddings(self.best_patch, self._best_view)

    def estimate_face(self) -> Face:
        """Return the posterior mean."""
        mean = self.weights @ self.states
        affine, (yaw, pitch) = compute_affines(mean[None], _IDENTITY_TRANSFORM)[0], mean[YAW : PITCH + 1].tolist()
        return Face(affine, transform_points(affine, get_mean_landmarks(round(yaw))), yaw, pitch)

    def predict_states(self, elapsed_seconds: float) -> FloatArray:
        """Propagate the particles (Eq. 7), and return their mean affine, at which to extract the `FaceRegion`."""
        self._elapsed_seconds = elapsed_seconds
        if self.weights @ self.weights > 2 / PARTICLE_COUNT:  # the effective sample size is under half
            self._resample_particles()
        motion.propagate_states(self.states, elapsed_seconds)
        self._add_process_noise(elapsed_seconds)
        affine: FloatArray = compute_affines((self.weights @ self.states)[None], _IDENTITY_TRANSFORM)[0]
        return affine

    def update_weights(self, region: FaceRegion) -> None:
        """Weight the particles by Eq. 2. Further annealing layers, with less noise, run only if the distance rose."""
        previous_distance, self._region = self.distance, region
        for layer in range(_MAX_LAYER_COUNT):
            if layer:
                self._resample_particles()
                self._add_process_noise(self._elapsed_seconds, 0.6**layer)
            views = self._find_views()
            distances = self._appearance.compute_distances(self._warp_patches(self.states, _LIKELIHOOD_GRID), views)
            self.distance = float(distances.min())
            self._reweight_particles(LIKELIHOOD_PRECISION * (self.distance - distances))
            if self.distance < previous_distance + _ANNEALING_THRESHOLD:
                break
        index = int(self.weights.argmax())
        self.best_patch, self._best_view = self._warp_patches(self.states[index, None], _GRID)[0], int(views[index])

    def reinitialize_from_detection(self, detection: AlignedFace, velocity: FloatArray) -> None:
        """Add `detection` to the appearance model, and move the particles to it."""
        observation = observe_patch(detection)
        self._appearance.add_observation(observation)
        self.embeddings[:], self.best_patch = self.weights @ self.embeddings, observation.feature
        self._sample_particles(detection, velocity)

    def update_identity_weights(self, templates: FloatArray, frame_fraction: float) -> FloatArray:
        """Apply Eq. 8, and return the log-odds of each of `templates` against Unknown, over `IDENTITY_LOGIT_SCALE`.

        The current frame contributes `frame_fraction` of the evidence, and earlier frames the rest.
        """
        prior_totals = self._compute_odds(templates).sum(1)
        patches, views = self._warp_patches(self.states, _GRID), self._find_views()
        for view in set(views.tolist()):
            is_in_view = views == view
            embeddings = self._appearance.compute_embeddings(patches[is_in_view], view)
            self.embeddings[is_in_view] += frame_fraction * (embeddings - self.embeddings[is_in_view])
        odds = self._compute_odds(templates)
        totals = odds.sum(1)
        self._reweight_particles(np.log(totals / prior_totals))
        marginal = self.weights / totals @ odds
        scores: FloatArray = np.log(marginal[:-1] / marginal[-1]) / IDENTITY_LOGIT_SCALE
        return scores

    def _compute_odds(self, templates: FloatArray) -> FloatArray:
        """Return (particles, people + 1). The last column is Unknown, which is the prior light-field."""
        odds = np.ones((PARTICLE_COUNT, len(templates) + 1))
        odds[:, :-1] = np.exp(IDENTITY_LOGIT_SCALE * (self.embeddings @ templates.T))
        return odds

    def _sample_particles(self, detection: AlignedFace, velocity: FloatArray) -> None:
        """Draw new particles around `detection`, with the detector's localization error."""
        state = motion.convert_face_to_state(detection.face, velocity, self._state_mask)
        self.states, self.weights = state[None].repeat(PARTICLE_COUNT, 0), _UNIFORM_WEIGHTS
        self._add_process_noise(_DETECTION_NOISE_SECONDS)
        self.distance, self._region = 0.0, detection.region

    def _add_process_noise(self, elapsed_seconds: float, scale: float = 1.0) -> None:
        states = self.states[1:]  # the first particle has none, so that a face that moves as predicted fits exactly
        noise = scale * self._state_mask * self._rng.standard_normal(states.shape)
        motion.add_process_noise(states, elapsed_seconds, noise)

    def _find_views(self) -> IntArray:
        return self._table.find_nearest_views(self.states[:, YAW], self.states[:, PITCH])

    def _warp_patches(self, states: FloatArray, grid: FloatArray) -> FloatArray:
        return warp_patches(self._region.contrast_normalized, compute_affines(states, self._region.from_image), grid)

    def _reweight_particles(self, log_likelihoods: FloatArray) -> None:
        weights = self.weights * np.exp(log_likelihoods)
        self.weights = weights / weights.sum()

    def _resample_particles(self) -> None:
        ancestors = resample_systematically(self.weights, self._rng.random())
        # The best particle is kept at index 0.
        ancestors[0] = self.weights.argmax()
        self.states, self.embeddings = self.states.take(ancestors, 0), self.embeddings.take(ancestors, 0)
        self.weights = _UNIFORM_WEIGHTS


def resample_systematically(weights: FloatArray, offset: float) -> IntArray:
    """Return `len(weights)` ancestor indices. `weights` sum to 1, and `offset` is a uniform sample in [0, 1)."""
    return weights[:-1].cumsum().searchsorted((np.arange(len(weights)) + offset) / len(weights), "right")
