"""The recognition pipeline: frames in, results out."""

import math
from collections.abc import Mapping
from itertools import count

import cv2
import numpy as np

from elfie.array_types import Image
from elfie.engines.engine import Engine
from elfie.engines.loader import load_engine
from elfie.errors import ElfieError
from elfie.faces.face import Portrait
from elfie.gallery.gallery import Gallery
from elfie.gallery.names import get_name_key
from elfie.identity.features import FaceFeatures
from elfie.identity.fusion import PATCHES
from elfie.identity.posterior import Posterior
from elfie.jit import load_kernels
from elfie.options import Strictness
from elfie.pipeline.config import RecognizerConfig
from elfie.pipeline.diagnostics import build_diagnostics
from elfie.pipeline.name_assignment import NameRequest, assign_unique_names
from elfie.pipeline.probe_scheduler import select_verifications
from elfie.pipeline.results import FilterDiagnostics, Result, TrackedFace
from elfie.pipeline.track_identity import TrackIdentity
from elfie.progress import ProgressCallback
from elfie.tracking.track import Track, TrackPrediction, TrackState, TrackUpdate
from elfie.tracking.tracker import Tracker

_MAX_FRAME_SIDE = 16384


class Recognizer:
    """Names the faces in one video, a frame at a time. Use it from one thread at a time.

    It reloads the gallery when that changes. The same frames, times and `seed` give the same results.
    `progress` is called while templates are built, which happens once per person and engine.
    """

    def __init__(
        self,
        gallery: Gallery,
        engine: Engine | str | None = None,
        *,
        strictness: Strictness | str = Strictness.BALANCED,
        seed: int = 0,
        progress: ProgressCallback | None = None,
        config: RecognizerConfig | None = None,
    ) -> None:
        self.engine = load_engine(engine, gallery.models) if isinstance(engine, str) else engine or gallery.engine
        self.strictness = Strictness(strictness)
        self.config = config or RecognizerConfig()
        self._gallery, self._seed, self._progress = gallery, seed, progress
        self._identities: dict[Track, TrackIdentity] = {}
        load_kernels(self.engine.kernel_modules)
        self._load_templates()
        self.reset()

    def reset(self) -> None:
        """Discard all tracks and restart the numbering, for another video or after a seek."""
        self._frame_indices, self._track_numbers = count(), count(1)
        self._input_time, self._shape = -math.inf, (0, 0)
        self._discard_tracks()

    def update(self, frame: Image, time: float) -> Result:
        """Process the next `frame`: uint8 pixels, BGR or grayscale, captured at `time` seconds.

        All tracks end if `time` decreases or jumps, or if the frame's size changes. A `time` equal to the previous
        one counts as the next frame at 30 fps.
        """
        frame = _validate_frame(frame, time)
        elapsed_seconds = time - self._input_time
        if not 0 <= elapsed_seconds <= self.config.max_gap_seconds or frame.shape[:2] != self._shape:
            self._discard_tracks()
        else:
            self._time += elapsed_seconds or self.config.default_frame_seconds
        self._input_time, self._shape = time, frame.shape[:2]
        if self._gallery.revision != self._revision:
            self._load_templates()
        updates = self._tracker.update_tracks(frame, self._time, self._request_detections)
        self._identities = {track: self._update_identity(track, update) for track, update in updates.items()}

        visible = [(update, self._identities[track]) for track, update in updates.items() if update.is_visible]
        requests = [
            NameRequest(update, item.get_posterior(), item.assigner.name, item.match_probability)
            for update, item in visible
        ]
        names = assign_unique_names(requests, Strictness(self.strictness).threshold, self.config.naming)
        faces = []
        for (update, identity), request, name in zip(visible, requests, names, strict=True):
            identity.assigner.assign_name(name, request.posterior, identity.unknown_prior, self._time)
            faces.append(_build_tracked_face(update, identity, request.posterior))
        return Result(next(self._frame_indices), float(time), tuple(faces), self._tracker.is_track_limit_reached)

    def reject(self, track: int, name: str) -> None:
        """Exclude the person who is now called `name` from the posterior of `track`, until that ends."""
        if found := self._find_track(track):
            for person_id, person_name in zip(self._templates.person_ids, self._templates.names, strict=True):
                if get_name_key(person_name) == get_name_key(name):
                    found[1].reject_person(person_id)

    def best_portraits(self, track: int) -> list[Portrait]:
        """Return the highest-quality views of `track`, for enrollment. They stay in memory until the track ends."""
        found = self._find_track(track)
        return found[1].portrait_buffer.portraits if found else []

    def get_probe_features(self, track: int) -> list[FaceFeatures]:
        """Return the features of the best probes of `track`, for `Engine.build_template` and matching."""
        found = self._find_track(track)
        return found[1].probe_features if found else []

    def get_diagnostics(self, track: int) -> FilterDiagnostics | None:
        """Return the particle filter's state after the last frame, or None if `track` has ended."""
        found = self._find_track(track)
        return found and build_diagnostics(*found, self.engine.fusion, self._templates)

    def _load_templates(self) -> None:
        revision = self._gallery.revision
        self._templates = self._gallery.load_templates(self.engine, self._progress)
        self._revision = revision
        for identity in self._identities.values():
            identity.rescore_probes(self._templates)

    def _discard_tracks(self) -> None:
        engine, rng = self.engine, np.random.default_rng(self._seed)
        self._tracker = Tracker(engine.detector, engine.aligner, engine.view_table, self.config.tracker, rng)
        self._identities, self._time = {}, 0.0

    def _request_detections(self, predictions: Mapping[Track, TrackPrediction]) -> set[Track]:
        requests = {
            track: self._identities[track].add_prediction(item, self._time) for track, item in predictions.items()
        }
        self._tracks_to_verify = select_verifications(requests, self.config.probe_scheduler)
        return self._tracks_to_verify | {track for track, request in requests.items() if request.is_informative}

    def _update_identity(self, track: Track, update: TrackUpdate) -> TrackIdentity:
        fusion, identity = self.engine.fusion, self._identities.get(track)
        if identity:
            identity.add_update(update, should_verify=track in self._tracks_to_verify)
        else:
            assert update.detection, "a track's first update has a detection"
            features = FaceFeatures(update.detection)
            identity = TrackIdentity(self._track_numbers, fusion, self._templates, features, self._time, self.config)
        track.is_low_priority = identity.is_low_priority
        if PATCHES in fusion.matchers and update.state is TrackState.TRACKED and not update.is_filter_skipped:
            frame_fraction = identity.advance_filter_weight(update)
            scores = track.particle_filter.update_identity_weights(identity.shortlist_templates, frame_fraction)
            identity.set_filter_scores(scores)
        return identity

    def _find_track(self, number: int) -> tuple[Track, TrackIdentity] | None:
        return next((pair for pair in self._identities.items() if pair[1].number == number), None)


def _validate_frame(frame: Image, time: float) -> Image:
    """Return `frame` as contiguous BGR pixels."""
    if not math.isfinite(time):
        raise ElfieError(f"time must be a finite number of seconds, got {time}")
    if not isinstance(frame, np.ndarray):
        raise ElfieError(f"frame must be a NumPy array, got {type(frame).__name__}")
    if frame.dtype != np.uint8 or frame.ndim < 2 or frame.shape[2:] not in ((), (3,)):
        expected = "uint8 with shape (height, width, 3) or (height, width)"
        raise ElfieError(f"frame must be {expected}, got {frame.dtype} with shape {frame.shape}")
    if frame.size == 0 or max(frame.shape) > _MAX_FRAME_SIDE:
        raise ElfieError(f"frame must be 1 to {_MAX_FRAME_SIDE} pixels per side, got {frame.shape[1]}×{frame.shape[0]}")
    return cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR) if frame.ndim == 2 else np.ascontiguousarray(frame)


def _build_tracked_face(update: TrackUpdate, identity: TrackIdentity, posterior: Posterior) -> TrackedFace:
    face, assigner = update.face, identity.assigner
    return TrackedFace(
        track=identity.number,
        box=face.box,
        yaw=face.yaw,
        pitch=face.pitch,
        name=assigner.name,
        status=assigner.status,
        posterior=posterior.people,
        unknown=posterior.unknown,
        has_weak_evidence=assigner.has_weak_evidence,
        has_moved=update.has_moved,
        probe=identity.probe_posterior,
        prior=identity.prior,
        unknown_prior=identity.unknown_prior,
    )
