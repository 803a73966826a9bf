"""Assigns the tracks of unknown faces to visitors, with the engine's identity model."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from elfie.faces.thumbnail import encode_thumbnail
from elfie.gallery.records import encode_portrait
from elfie.identity.templates import stack_templates
from elfie.options import Strictness
from elfie.pipeline.results import Result, Status, TrackedFace
from elfie.visitors.registry import Visitor, VisitorFace, VisitorRegistry

if TYPE_CHECKING:
    from elfie.engines.engine import Engine
    from elfie.faces.face import Portrait
    from elfie.identity.features import FaceFeatures


@dataclass(frozen=True)
class VisitorConfig:
    return_prior: float = 0.5
    """The prior probability that an unknown face is one of the known visitors, who share it equally."""
    min_unknown_seconds: float = 0.5
    """How long a face must be Unknown before it becomes a new visitor."""
    match_interval_seconds: float = 0.25
    """The minimum time between two comparisons of one track with the visitors."""
    max_track_age_seconds: float = 30.0
    """How long the state of a track that is absent from the results is kept."""


class TrackEvidence(Protocol):
    """The part of `Recognizer` that the matcher reads. A scan replays it."""

    engine: Engine
    strictness: Strictness

    def get_probe_features(self, track: int) -> list[FaceFeatures]: ...

    def best_portraits(self, track: int) -> list[Portrait]: ...


class VisitorAssignment(NamedTuple):
    """`numbers` maps the frame's tracks to visitors, except ignored ones.

    `corrections` maps each number withdrawn in this frame to the earlier visitor that it proved to be, or to None if
    it proved to be an enrolled person.
    """

    numbers: Mapping[int, int]
    corrections: Mapping[int, int | None]


@dataclass
class _TrackState:
    unknown_since: float
    last_time: float
    match_time: float = -np.inf
    number: int | None = None
    is_first_track: bool = False
    """True if this track created its visitor, so that later evidence may withdraw that."""
    features: Sequence[FaceFeatures] = field(default_factory=list)


class VisitorMatcher:
    """Call `update` after each `Recognizer.update`, on the same thread. Create a new matcher after `Recognizer.reset`.

    With `requires_motion`, a face that has been still since it appeared is no visitor.
    """

    def __init__(
        self,
        recognizer: TrackEvidence,
        registry: VisitorRegistry,
        *,
        requires_motion: bool = False,
        config: VisitorConfig | None = None,
    ) -> None:
        self._recognizer, self._engine, self._registry = recognizer, recognizer.engine, registry
        self._requires_motion, self._config = requires_motion, config or VisitorConfig()
        self._states: dict[int, _TrackState] = {}

    @property
    def _threshold(self) -> float:
        return Strictness(self._recognizer.strictness).threshold

    def update(self, result: Result) -> VisitorAssignment:
        now, corrections = result.time, dict[int, int | None]()
        max_age_seconds = self._config.max_track_age_seconds
        self._states = {
            track: state for track, state in self._states.items() if abs(now - state.last_time) <= max_age_seconds
        }
        self._rebuild_one_template()
        for face in result.faces:
            if face.status is Status.NAMED:
                state = self._states.pop(face.track, None)
                if state and state.number and state.is_first_track:
                    self._registry.remove_visitor(state.number)
                    corrections[state.number] = None
            elif face.track in self._states or self._is_candidate(face):
                self._update_track(face, result, corrections)
        numbers = {
            track: number
            for track, number in self._get_visible_numbers(result).items()
            if (visitor := self._registry.get_visitor(number)) and not visitor.is_ignored
        }
        return VisitorAssignment(numbers, corrections)

    def _is_candidate(self, face: TrackedFace) -> bool:
        # A weak engine or a poor view may never reach UNKNOWN, and an unenrolled person must still be reported.
        is_unknown = face.status is Status.UNKNOWN or (face.has_weak_evidence and face.unknown >= self._threshold)
        return is_unknown and (face.has_moved or not self._requires_motion)

    def _get_visible_numbers(self, result: Result) -> dict[int, int]:
        states = ((face.track, self._states.get(face.track)) for face in result.faces)
        return {track: state.number for track, state in states if state and state.number}

    def _update_track(self, face: TrackedFace, result: Result, corrections: dict[int, int | None]) -> None:
        now, state = result.time, self._states.get(face.track)
        is_removed = state and state.number and not self._registry.get_visitor(state.number)
        if state is None or is_removed or not (state.number or self._is_candidate(face)):
            state = self._states[face.track] = _TrackState(now, now)
        state.last_time = now
        if not self._is_candidate(face) or abs(now - state.match_time) < self._config.match_interval_seconds:
            return
        state.match_time = now
        if state.number:
            self._registry.mark_seen(state.number)
        features = self._recognizer.get_probe_features(face.track)
        if features and (state.number is None or features != state.features):
            state.features = features
            self._match_track(face.track, state, self._get_visible_numbers(result).values(), corrections)

    def _match_track(
        self, track: int, state: _TrackState, visible_numbers: Collection[int], corrections: dict[int, int | None]
    ) -> None:
        registry = self._registry
        if state.number is None or state.is_first_track:
            candidates = [visitor for visitor in registry.get_visitors() if visitor.number not in visible_numbers]
            if any(visitor.face.engine_key != self._engine.key for visitor in candidates):
                return
            if match := self._find_match(state.features, candidates):
                if state.number:
                    registry.merge_visitors(state.number, match.number)
                    corrections[state.number] = match.number
                state.number, state.is_first_track = match.number, False
        if state.number is None:
            is_due = state.last_time - state.unknown_since >= self._config.min_unknown_seconds
            if is_due and (face := self._build_face(track, state.features)):
                state.number, state.is_first_track = registry.add_visitor(face), True
        elif visitor := registry.get_visitor(state.number):
            is_better = self._compute_quality_weight(state.features) > visitor.face.quality_weight
            if is_better and (face := self._build_face(track, state.features)):
                registry.set_face(state.number, face)

    def _find_match(self, features: Sequence[FaceFeatures], visitors: Sequence[Visitor]) -> Visitor | None:
        """Return the likeliest of `visitors`, if the posterior that the face is one of them reaches the threshold."""
        if not visitors:
            return None
        templates = stack_templates([visitor.face.template for visitor in visitors])
        log_ratios = self._engine.compute_log_likelihood_ratios(templates, features)
        prior, threshold = self._config.return_prior, self._threshold
        # Summed over visitors, since one person who has two numbers would otherwise never match either.
        log_odds = np.logaddexp.reduce(log_ratios) + np.log(prior / len(visitors) / (1 - prior))
        return visitors[int(log_ratios.argmax())] if log_odds >= np.log(threshold / (1 - threshold)) else None

    def _compute_quality_weight(self, features: Sequence[FaceFeatures]) -> float:
        calibration = self._engine.fusion.calibration
        return float(sum(calibration.compute_quality_weight(item.aligned_face.degradations) for item in features))

    def _build_face(self, track: int, features: Sequence[FaceFeatures]) -> VisitorFace | None:
        portraits = self._recognizer.best_portraits(track)
        if not portraits:
            return None
        return VisitorFace(
            tuple(encode_portrait(portrait) for portrait in portraits),
            encode_thumbnail(portraits[0]),
            self._compute_quality_weight(features),
            self._engine.build_template(features),
            self._engine.key,
        )

    def _rebuild_one_template(self) -> None:
        """Convert a template that another engine built. One per frame keeps recognition responsive."""
        engine = self._engine
        if visitor := next(
            (item for item in self._registry.get_visitors() if item.face.engine_key != engine.key), None
        ):
            features = [engine.extract_features(portrait) for portrait in visitor.face.decode_portraits()]
            face = replace(visitor.face, template=engine.build_template(features), engine_key=engine.key)
            self._registry.set_face(
                visitor.number, replace(face, quality_weight=self._compute_quality_weight(features))
            )
