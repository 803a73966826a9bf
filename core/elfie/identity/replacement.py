"""The probability that a track's face has been replaced since its last probe."""

import math

import numpy as np

from elfie.identity.calibration import MAX_LOG_RATIO, Calibration
from elfie.identity.config import ReplacementConfig
from elfie.identity.probe import Probe
from elfie.tracking.track import FilterStep


class ReplacementMonitor:
    """Accumulates a hazard, and weighs it by how much the filter's patch resembles the probes of the face.

    The reference levels adapt only when a probe confirms the face, so a series of replacements cannot raise them.
    """

    def __init__(self, calibration: Calibration, probe: Probe, config: ReplacementConfig) -> None:
        self._calibration, self._config = calibration, config
        self._reference_embeddings = probe.patch_embedding[None]
        self._is_last_probe_confirmed = True
        self._degradations = probe.degradations
        self._baseline_change = config.initial_patch_change
        self.recent_replacement_count = 0.0
        self._deferred_hazard, self._deferral_seconds = 0.0, 0.0
        self._hazard = self._pixel_log_ratio = self._max_change = self._elapsed_seconds = 0.0

    @property
    def prior_log_odds(self) -> float:
        """The log-odds of a replacement, from the hazard alone."""
        return math.log(math.expm1(min(self._hazard, MAX_LOG_RATIO)) + 1e-9)

    @property
    def probability(self) -> float:
        return _compute_sigmoid(self.prior_log_odds - self._pixel_log_ratio)

    def should_verify(self, quality_weight: float, *, has_candidate: bool) -> bool:
        """Return whether a probe of `quality_weight` is needed.

        Without one, a face that `has_candidate` may show a wrong name, whereas another only gets its name late.
        """
        config = self._config
        if has_candidate:
            return self.probability > config.verification_probability
        urgency = 1 + self._elapsed_seconds / config.unnamed_delay_seconds + self.recent_replacement_count
        return self.probability * quality_weight * urgency > config.unnamed_verification_threshold

    def add_frame(
        self, elapsed_seconds: float, step: FilterStep | None, *, is_tracked: bool, is_scene_cut: bool
    ) -> None:
        config = self._config
        rate = config.base_rate + self.recent_replacement_count / config.rate_memory_seconds
        self._hazard += (rate + config.untracked_rate * (not is_tracked)) * elapsed_seconds
        self._hazard += (elapsed_seconds / config.gap_seconds) ** 2 + config.scene_cut_hazard * is_scene_cut
        self.recent_replacement_count *= math.exp(-elapsed_seconds / config.rate_memory_seconds)
        self._elapsed_seconds += elapsed_seconds
        self._deferral_seconds -= elapsed_seconds
        if self._deferral_seconds <= 0:
            self._hazard, self._deferred_hazard = self._hazard + self._deferred_hazard, 0.0
        if step:
            threshold = config.jump_threshold + config.jump_baseline_factor * self._baseline_change
            # Successive jumps mostly have one cause, such as an occluder, so their hazard saturates.
            jump_probability = _compute_sigmoid((step.patch_change / threshold - 1) / config.jump_scale)
            self._hazard += config.jump_hazard * jump_probability * math.exp(-self._hazard)
            self._max_change = max(self._max_change, step.patch_change)
            similarity = float((self._reference_embeddings @ step.embedding).max())
            log_ratio = self._calibration.compute_pixel_continuity(similarity, self._degradations)
            lower_bound, upper_bound = config.pixel_log_ratio_range
            self._pixel_log_ratio = min(max(log_ratio, lower_bound), upper_bound)

    def discard_pixel_evidence(self) -> None:
        """Ignore the last patch, because another tracked face explains it."""
        self._pixel_log_ratio = 0.0

    def add_probe(self, probe: Probe, replacement_probability: float) -> None:
        """Start a new interval after `probe`, which showed a replacement with `replacement_probability`."""
        config = self._config
        # The probability of a replacement at even prior odds. It is high for a blend of two faces.
        odds = replacement_probability * math.exp(-self.prior_log_odds)
        ambiguity = odds / (odds + 1 - replacement_probability)
        if self._max_change and replacement_probability < config.verification_probability:
            self._baseline_change += config.adaptation_gain * (self._max_change - self._baseline_change)
        # The last probe is always a reference, but only an unambiguous one remains so.
        start = 0 if self._is_last_probe_confirmed else 1
        stop = config.max_reference_count - 1 if replacement_probability < 0.5 else 0
        self._reference_embeddings = np.vstack([probe.patch_embedding, self._reference_embeddings[start:stop]])
        self._is_last_probe_confirmed = ambiguity < config.verification_probability
        self._degradations = probe.degradations
        self.recent_replacement_count += replacement_probability
        # A poor image is ambiguous without any transition.
        quality_weight = self._calibration.compute_quality_weight(probe.degradations)
        hazard = config.transition_hazard * ambiguity * quality_weight**2 * (1 - replacement_probability)
        if (hazard := min(hazard, config.jump_hazard)) > self._deferred_hazard:
            self._deferred_hazard, self._deferral_seconds = hazard, config.transition_seconds
        self._hazard = self._pixel_log_ratio = self._max_change = self._elapsed_seconds = 0.0


def _compute_sigmoid(value: float) -> float:
    return (1 + math.tanh(value / 2)) / 2
