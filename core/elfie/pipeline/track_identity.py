"""The identity of the face in one track: when to probe it, its posterior, and its name."""

from collections.abc import Iterator, Sequence

import numpy as np

from elfie.array_types import FloatArray
from elfie.identity.estimator import IdentityEstimator
from elfie.identity.features import FaceFeatures
from elfie.identity.fusion import ScoreFusion
from elfie.identity.posterior import Posterior
from elfie.identity.replacement import ReplacementMonitor
from elfie.identity.templates import TemplateSet
from elfie.pipeline.config import RecognizerConfig
from elfie.pipeline.name_assignment import NAME_RELEASE_THRESHOLD, NameAssigner
from elfie.pipeline.portrait_buffer import BestPortraitBuffer
from elfie.pipeline.probe_scheduler import ProbeRequest, estimate_information_gain
from elfie.tracking.track import TrackPrediction, TrackState, TrackUpdate

_MAX_STORED_PROBE_COUNT = 3


class TrackIdentity:
    """`number`, the name, the rejections and the stored views belong to one face, and restart when it is replaced."""

    def __init__(
        self,
        numbers: Iterator[int],
        fusion: ScoreFusion,
        templates: TemplateSet,
        features: FaceFeatures,
        time: float,
        config: RecognizerConfig,
    ) -> None:
        self._numbers, self._fusion, self._config = numbers, fusion, config
        self._time = self._probe_time = self._filter_time = time
        self._is_tracked, self._filter_weight = True, 0.0
        self._posterior: Posterior | None = None
        self._restart_estimator(templates, [features])
        self._monitor = ReplacementMonitor(
            fusion.calibration, fusion.extract_probe(features, templates), config.replacement
        )
        self.probe_posterior: Posterior | None = self._estimator.compute_probe_posterior()
        """The posterior given only this frame's probe, if one was taken."""
        self._start_face()
        self._store_features(features)
        self._detection_weight = self._quality_weight

    @property
    def shortlist_templates(self) -> FloatArray:
        return self._estimator.shortlist_templates

    @property
    def probe_features(self) -> list[FaceFeatures]:
        """The features of the highest-quality probes, in descending order of quality."""
        return [features for _, features in self._best_probes]

    @property
    def match_probability(self) -> float:
        """The top candidate's probability, without the discount for a suspected replacement."""
        return self._get_undiscounted_posterior().top_probability

    @property
    def is_low_priority(self) -> bool:
        """True if nobody is a plausible candidate, and faces do not take turns at this position."""
        recent_count = self._monitor.recent_replacement_count
        return max(self.match_probability, recent_count) < self._config.max_low_priority_probability

    def reject_person(self, person_id: int) -> None:
        self._rejected_ids.add(person_id)
        self._posterior = None

    def rescore_probes(self, templates: TemplateSet) -> None:
        """Restart the estimate for changed `templates`, from the best probes so far."""
        self._restart_estimator(templates, self.probe_features)

    def add_prediction(self, prediction: TrackPrediction, time: float) -> ProbeRequest:
        """Advance to `time`, and return why the face needs a detection."""
        elapsed_seconds, self._time, self.probe_posterior = time - self._time, time, None
        self._monitor.add_frame(
            elapsed_seconds, prediction.step, is_tracked=self._is_tracked, is_scene_cut=prediction.is_scene_cut
        )
        if prediction.is_scene_cut:
            self.assigner.name = None
        is_informative = prediction.is_detection_due and self._is_informative()
        return ProbeRequest(self._get_suspected_replacement() * self._is_tracked, is_informative)

    def add_update(self, update: TrackUpdate, *, should_verify: bool) -> None:
        """Probe the detection in `update` if `should_verify`, or if it is informative."""
        self._is_tracked = update.state is TrackState.TRACKED
        if update.state is TrackState.OCCLUDED:
            self._monitor.discard_pixel_evidence()
        if update.detection:
            self._detection_weight = self._fusion.calibration.compute_quality_weight(update.detection.degradations)
            should_verify = should_verify or (update.is_resumed and self._get_suspected_replacement() > 0)
            if should_verify or not self._fusion.has_costly_matcher or self._is_informative():
                self._add_probe(FaceFeatures(update.detection))
            elif self._monitor.probability < self._config.replacement.verification_probability:
                self.portrait_buffer.add_detection(update.detection, self._detection_weight)

    def advance_filter_weight(self, update: TrackUpdate) -> float:
        """Return this frame's fraction of the evidence in Eq. 8, which is weighted by seconds, quality and fit."""
        config, elapsed_seconds, self._filter_time = self._config.identity, self._time - self._filter_time, self._time
        min_seconds, weight = config.filter_weight_range_seconds
        if self._filter_weight:
            fit = float(np.exp(-config.excess_distance_decay * max(update.excess_distance, 0)))
            weight = max(min(elapsed_seconds, weight), min_seconds) * self._quality_weight * fit
        self._filter_weight = min(self._filter_weight, config.filter_memory_seconds) + weight
        return weight / self._filter_weight

    def set_filter_scores(self, filter_scores: FloatArray) -> None:
        self._estimator.set_filter_scores(filter_scores)
        self._posterior = None

    def get_posterior(self) -> Posterior:
        """Return the posterior given the probes, discounted if a suspected replacement could not be verified."""
        if probability := self._get_suspected_replacement():
            return self._estimator.compute_posterior(probability, self._rejected_ids)
        return self._get_undiscounted_posterior()

    def _get_undiscounted_posterior(self) -> Posterior:
        if self._posterior is None:
            self._posterior = self._estimator.compute_posterior(0.0, self._rejected_ids)
        return self._posterior

    def _get_suspected_replacement(self) -> float:
        """Return the probability of a replacement if that needs verification, and otherwise 0."""
        has_candidate = self.match_probability >= NAME_RELEASE_THRESHOLD
        should_verify = self._monitor.should_verify(self._detection_weight, has_candidate=has_candidate)
        return self._monitor.probability if should_verify else 0.0

    def _is_informative(self) -> bool:
        config, posterior = self._config.probe_scheduler, self._get_undiscounted_posterior()
        total_weight, elapsed_seconds = self._estimator.total_weight, self._time - self._probe_time
        gain = estimate_information_gain(posterior, self._detection_weight, total_weight, elapsed_seconds, config)
        return gain >= config.min_information_gain

    def _add_probe(self, features: FaceFeatures) -> None:
        estimator, probe = self._estimator, self._fusion.extract_probe(features, self._templates)
        start_index = estimator.start_index
        probability = estimator.add_probe(probe, self._time - self._probe_time, self._monitor.prior_log_odds)
        self._monitor.add_probe(probe, probability)
        self._probe_time, self._posterior, self.probe_posterior = self._time, None, estimator.compute_probe_posterior()
        weighted_probability = estimator.replacement_probability * self._detection_weight**2
        if estimator.start_index != start_index:
            self._start_face()
        elif weighted_probability > self._config.naming.max_replacement_probability:
            self.assigner.name = None
        # A probe that may show a replacement must not be stored for enrollment.
        if probability < self._config.replacement.verification_probability or not self._best_probes:
            self._store_features(features)

    def _restart_estimator(self, templates: TemplateSet, features: Sequence[FaceFeatures]) -> None:
        first, *others = (self._fusion.extract_probe(item, templates) for item in features)
        self._templates = templates
        self._posterior = None
        self._estimator = IdentityEstimator(self._fusion, templates, first, self._config.identity)
        for probe in others:
            self._estimator.add_probe(probe, np.inf, replacement_log_odds=-np.inf)
        prior = self._estimator.prior
        self.prior, self.unknown_prior = float(prior[:-1].max(initial=0)), float(prior[-1])

    def _start_face(self) -> None:
        self.number = next(self._numbers)
        self.assigner = NameAssigner(self._time, self._config.naming)
        self.portrait_buffer = BestPortraitBuffer()
        self._best_probes: list[tuple[float, FaceFeatures]] = []
        self._rejected_ids: set[int] = set()
        self._filter_weight = 0.0

    def _store_features(self, features: FaceFeatures) -> None:
        self.last_features = features
        self._quality_weight = self._fusion.calibration.compute_quality_weight(features.aligned_face.degradations)
        self.portrait_buffer.add_detection(features.aligned_face, self._quality_weight)
        features.release_frame()
        ranked = sorted([(self._quality_weight, features), *self._best_probes], key=lambda entry: -entry[0])
        self._best_probes = ranked[:_MAX_STORED_PROBE_COUNT]
