"""The state machine of one tracked face."""

from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from elfie.array_types import FloatArray, Image
from elfie.faces.aligned_face import AlignedFace
from elfie.faces.face import Face
from elfie.faces.warping import InnerFaceRegion
from elfie.tracking.change_detector import FrameChangeDetector
from elfie.tracking.config import TrackerConfig
from elfie.tracking.mean_shift import MeanShiftTracker
from elfie.tracking.particle_filter import ParticleFilter
from elfie.tracking.scene_monitor import FrameTransition


class TrackState(Enum):
    TRACKED = auto()
    """The detector or the particle filter locates the face."""
    TURNED_AWAY = auto()
    """Mean shift locates the head."""
    OCCLUDED = auto()
    """Another face is in front, and the position is extrapolated."""
    LOST = auto()


@dataclass(frozen=True, eq=False)
class TrackUpdate:
    """One track's result for one frame."""

    face: Face
    state: TrackState
    is_visible: bool
    """True if the box should be shown."""
    is_nameable: bool
    """True if the face was detected recently enough to keep a name."""
    is_confirmed: bool
    """True if the face is tracked, and the detector's last attempt found it."""
    excess_distance: float
    """The filter's distance above the track's baseline."""
    has_moved: bool
    """False if the face has been still since it appeared, as a framed photo is."""
    is_filter_skipped: bool
    """True if the filter step was skipped because the face region did not change."""
    detection: AlignedFace | None
    """Set if the detector ran in this frame and found the face."""
    is_resumed: bool
    """True if `detection` ends an interval in which the face was not tracked."""


@dataclass(frozen=True, eq=False)
class FilterStep:
    """The measurements of one step of the particle filter."""

    patch_change: float
    """One minus the correlation between the best particle's patches in this step and the previous one."""
    embedding: FloatArray
    """The identity embedding of the best particle's patch."""


@dataclass(frozen=True, eq=False)
class TrackPrediction:
    """One track's state in a frame before the detector runs."""

    face: Face
    excess_distance: float
    should_detect: bool
    """True if tracking needs a detection in this frame."""
    is_detection_due: bool
    """True if `detection_interval_seconds` have passed since the detector's last attempt."""
    is_scene_cut: bool
    """True for a partial cut too."""
    step: FilterStep | None
    """None if the filter was skipped, or the face is not tracked."""


class Track:
    """Each frame calls `predict_state`, and then `update_with_detection` or `mark_missed`."""

    def __init__(self, face: Face, time: float, particle_filter: ParticleFilter, config: TrackerConfig) -> None:
        self.particle_filter = particle_filter
        self.face = self.last_detection = face
        self.state = TrackState.TRACKED
        self.is_low_priority = False
        """Set by the owner for a face that will not be named, so that a less precise position suffices."""
        self._config = config
        self._time = self._filter_time = self._located_time = time
        self._detection_time = self._attempt_time = self._velocity_time = time
        self._has_failed_detection = False
        self._is_filter_skipped = False
        self._excess_distance = 0.0
        self._baseline_distance = config.initial_baseline_distance
        self._first_landmarks, self._has_moved = face.landmarks, False
        self._first_patch, self._patch_noise = particle_filter.best_patch, 0.0
        self._pose = face.yaw, face.pitch
        self._transition = FrameTransition.CONTINUOUS
        self._head_size = face.size
        self._velocity: FloatArray = np.zeros(2)
        self._filter_velocity: FloatArray = np.zeros(2)
        self._change_detector: FrameChangeDetector | None = None
        self._head_tracker: MeanShiftTracker | None = None

    @property
    def is_tracked(self) -> bool:
        return self.state is TrackState.TRACKED

    @property
    def is_expired(self) -> bool:
        return not self._is_visible and self._time - self._located_time > self._config.max_age_seconds

    def predict_state(self, frame: Image, time: float, transition: FrameTransition) -> TrackPrediction:
        """Advance to `frame`, at `time` seconds, without the detector."""
        elapsed_seconds, self._time, step = time - self._time, time, None
        self._transition = transition
        self._is_filter_skipped = transition is FrameTransition.BLANK
        if self.is_tracked and not self._is_filter_skipped:
            self.face = self.face.translate(elapsed_seconds * self._filter_velocity)
            self._is_filter_skipped = not self._is_scene_cut and self._is_face_unchanged(frame)
            step = None if self._is_filter_skipped else self._run_filter_step(frame)
        elif not self._is_filter_skipped:
            self._locate_untracked_face(frame, elapsed_seconds)
        is_due = time - self._attempt_time >= self._config.detection_interval_seconds
        return TrackPrediction(
            self.face, self._excess_distance, self._should_detect(), is_due, self._is_scene_cut, step
        )

    def update_with_detection(self, detection: AlignedFace, *, has_adjacent_track: bool = False) -> TrackUpdate:
        """Correct the track. With an adjacent track the face may be partly occluded, and its position inaccurate."""
        config, face = self._config, detection.face
        elapsed_seconds = self._time - self._velocity_time
        if elapsed_seconds > (config.max_extrapolation_seconds if has_adjacent_track else 0):
            measured_velocity = (face.affine[:, 2] - self.last_detection.affine[:, 2]) / elapsed_seconds
            gain = 1 - np.exp(-elapsed_seconds / config.velocity_smoothing_seconds)
            self._velocity += (measured_velocity - self._velocity) * gain
            self.last_detection, self._velocity_time = face, self._time
        decay = np.exp(-config.size_decay_rate * self._seconds_since_detection)
        self._head_size = max(face.size, self._head_size * decay)

        is_resumed = not self.is_tracked
        if not is_resumed and not self._is_scene_cut:
            face = self._smooth_pose(face)
        self._pose = face.yaw, face.pitch
        self.particle_filter.reinitialize_from_detection(replace(detection, face=face), self._velocity)
        self._has_moved = self._has_moved or self._has_changed_since_start(face)
        self.face, self.state, self._excess_distance, self._head_tracker = face, TrackState.TRACKED, 0.0, None
        self._located_time = self._detection_time = self._attempt_time = self._filter_time = self._time
        self._has_failed_detection = self._is_filter_skipped = False
        self._change_detector, self._filter_velocity = FrameChangeDetector(detection.image, face), self._velocity.copy()
        return self.create_update(detection, is_resumed=is_resumed)

    def mark_missed(self, frame: Image, *, has_run_detector: bool, has_adjacent_track: bool) -> TrackUpdate:
        """End a frame without a detection."""
        if self.is_tracked and not self._is_filter_skipped:
            self._change_detector = FrameChangeDetector(frame, self.face)
        if has_run_detector:
            self._attempt_time, self._has_failed_detection = self._time, True
        if self._transition is FrameTransition.CUT:
            # The position means nothing in another scene, so the track expires at once.
            self.state, self._head_tracker, self._located_time = TrackState.LOST, None, -np.inf
        elif not self.is_tracked:
            if self.state is (TrackState.TURNED_AWAY if has_adjacent_track else TrackState.OCCLUDED):
                self.state, self._head_tracker = TrackState.LOST, None
        elif not self._has_failed_detection or (not has_adjacent_track and self._is_filter_reliable):
            self._located_time = self._time
        elif not has_adjacent_track and abs(self.last_detection.yaw) > self._config.profile_yaw_degrees:
            self.state, self._excess_distance = TrackState.TURNED_AWAY, np.inf
            self._head_tracker = MeanShiftTracker(frame, self.face, self._head_size)
        else:
            self.state = TrackState.OCCLUDED if has_adjacent_track else TrackState.LOST
            self._excess_distance = np.inf
            elapsed_seconds = min(self._time - self._velocity_time, self._config.max_extrapolation_seconds)
            self.face = self._extrapolate_face(self.last_detection, elapsed_seconds)
        return self.create_update()

    def create_update(self, detection: AlignedFace | None = None, *, is_resumed: bool = False) -> TrackUpdate:
        return TrackUpdate(
            face=self.face,
            state=self.state,
            is_visible=self._is_visible,
            is_nameable=self._is_nameable,
            is_confirmed=self.is_tracked and not self._has_failed_detection,
            excess_distance=self._excess_distance,
            is_filter_skipped=self._is_filter_skipped,
            detection=detection,
            is_resumed=is_resumed,
            has_moved=self._has_moved,
        )

    @property
    def _is_scene_cut(self) -> bool:
        return self._transition in (FrameTransition.CUT, FrameTransition.PARTIAL_CUT)

    @property
    def _seconds_since_detection(self) -> float:
        return self._time - self._detection_time

    @property
    def _is_visible(self) -> bool:
        if self.is_tracked:
            return True
        timeout_seconds = {
            TrackState.TURNED_AWAY: self._config.turned_away_visible_seconds,
            TrackState.OCCLUDED: self._config.occluded_visible_seconds,
            TrackState.LOST: self._config.lost_visible_seconds,
        }[self.state]
        return self._time - self._located_time <= timeout_seconds

    @property
    def _is_nameable(self) -> bool:
        # Color alone is too little evidence to keep a name.
        is_color_only = (
            self.state is TrackState.TURNED_AWAY and self._time - self._located_time > self._config.lost_visible_seconds
        )
        return self._seconds_since_detection <= self._config.max_undetected_seconds and not is_color_only

    @property
    def _is_filter_reliable(self) -> bool:
        is_close = self.particle_filter.distance < self._config.max_distance
        return self._is_nameable and is_close and self._excess_distance < self._config.failure_distance

    def _should_detect(self) -> bool:
        config = self._config
        if self._is_filter_skipped:
            return False
        if self._is_scene_cut or (self.is_tracked and self._excess_distance > config.failure_distance):
            return True
        is_drifting = self._excess_distance > config.drift_distance
        if self.is_low_priority and not (self.is_tracked and self._has_failed_detection):
            interval_seconds = config.confident_interval_seconds
        elif is_drifting and self._seconds_since_detection < config.retry_duration_seconds:
            interval_seconds = config.retry_interval_seconds
        elif self._has_failed_detection or self.particle_filter.distance >= config.confident_distance:
            interval_seconds = config.detection_interval_seconds
        else:
            interval_seconds = config.confident_interval_seconds
        return self._time - self._attempt_time >= interval_seconds

    def _is_face_unchanged(self, frame: Image) -> bool:
        config = self._config
        if self._change_detector is None or self._time - self._filter_time >= config.max_skip_seconds:
            return False
        max_change = config.low_priority_skipped_change if self.is_low_priority else config.max_skipped_change
        return self._change_detector.is_unchanged(frame, self.face.center, max_change)

    def _locate_untracked_face(self, frame: Image, elapsed_seconds: float) -> None:
        if self._head_tracker and (head := self._head_tracker.locate_head(frame, elapsed_seconds)):
            self.face = head
            return
        if self._head_tracker:
            self.state, self._head_tracker = TrackState.LOST, None
        self.face = self._extrapolate_face(self.face, elapsed_seconds)

    def _run_filter_step(self, frame: Image) -> FilterStep:
        config, particle_filter = self._config, self.particle_filter
        elapsed_seconds, self._filter_time = self._time - self._filter_time, self._time
        previous_patch = particle_filter.best_patch
        particle_filter.update_weights(InnerFaceRegion(frame, particle_filter.predict_states(elapsed_seconds)))
        self.face, self._filter_velocity = particle_filter.estimate_face(), particle_filter.estimate_velocity()

        gain = min(1.0, config.baseline_rate * elapsed_seconds)
        self._excess_distance = particle_filter.distance - self._baseline_distance
        self._baseline_distance += gain * min(self._excess_distance, config.drift_distance)
        patch_change = _compute_patch_change(particle_filter.best_patch, previous_patch)
        self._patch_noise += gain * (patch_change - self._patch_noise)
        return FilterStep(patch_change, particle_filter.compute_best_embedding())

    def _has_changed_since_start(self, face: Face) -> bool:
        """Return whether the position or the expression differs from the first detection's by more than noise."""
        config, displacement = self._config, float(np.linalg.norm((face.landmarks - self._first_landmarks).mean(0)))
        patch_change = _compute_patch_change(self.particle_filter.best_patch, self._first_patch)
        return (
            displacement > max(config.min_motion * face.size, config.min_motion_pixels)
            or patch_change > config.min_expression_change + 2 * self._patch_noise
        )

    def _smooth_pose(self, face: Face) -> Face:
        """Move the previous pose toward that of `face`. Low-confidence landmarks, as on a bowed head, are erratic."""
        gain = max(
            float(np.interp(face.confidence, self._config.pose_confidence_range, (0, 1))) ** 2,
            self._config.min_pose_gain,
        )
        yaw, pitch = (old + gain * (new - old) for old, new in zip(self._pose, (face.yaw, face.pitch), strict=True))
        return replace(face, yaw=yaw, pitch=pitch)

    def _extrapolate_face(self, face: Face, elapsed_seconds: float) -> Face:
        return face.translate(elapsed_seconds * self._velocity)


def _compute_patch_change(first: FloatArray, second: FloatArray) -> float:
    """Return one minus the correlation of two standardized patches."""
    return 1 - float(first @ second) / len(first)
