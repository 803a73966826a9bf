"""Maintain one track for each face in view."""

from collections.abc import Callable, Container, Mapping

import numpy as np

from elfie.array_types import FloatArray, Image
from elfie.faces.aligned_face import AlignedFace
from elfie.faces.aligner import Aligner
from elfie.faces.detector import Detector, detect_in_any_orientation
from elfie.faces.face import Face, get_bounding_box
from elfie.faces.warping import FaceRegion
from elfie.geometry import get_affine_scale
from elfie.tracking.appearance import ViewTable
from elfie.tracking.config import TrackerConfig
from elfie.tracking.detection_scheduler import DetectionScheduler
from elfie.tracking.located_faces import LocatedFaces, compute_separation
from elfie.tracking.particle_filter import ParticleFilter
from elfie.tracking.scene_monitor import FrameTransition, SceneMonitor
from elfie.tracking.track import Track, TrackPrediction, TrackUpdate


class Tracker:
    """Tracks the faces in one video. It has no knowledge of identities."""

    def __init__(
        self,
        detector: Detector,
        aligner: Aligner,
        view_table: ViewTable,
        config: TrackerConfig,
        rng: np.random.Generator,
    ) -> None:
        self._detector, self._aligner, self._view_table = detector, aligner, view_table
        self._config, self._rng = config, rng
        self._scheduler = DetectionScheduler(detector)
        self._tracks: list[Track] = []
        self._scene_monitor = SceneMonitor(config)
        self.is_track_limit_reached = False
        """True while `max_track_count` leaves a detected face without a track."""

    def update_tracks(
        self,
        frame: Image,
        time: float,
        request_detections: Callable[[Mapping[Track, TrackPrediction]], Container[Track]],
    ) -> dict[Track, TrackUpdate]:
        """Process the BGR `frame` at `time` seconds, and return the update of each live track, oldest first.

        `request_detections` is called once with all predictions, and returns the tracks that it needs a detection of.
        """
        config, transition = self._config, self._scene_monitor.classify_frame(frame, time)
        predictions = {track: track.predict_state(frame, time, transition) for track in self._tracks}
        requested_tracks = request_detections(predictions)
        if transition is FrameTransition.BLANK:
            return {track: track.create_update() for track in self._tracks}
        tracked_count = sum(track.is_tracked for track in self._tracks)
        updates: dict[Track, TrackUpdate] = {}
        located = LocatedFaces(config.max_track_count + len(self._tracks))
        # If two tracks converge on one face, the one with the lower distance keeps it.
        for track, prediction in sorted(predictions.items(), key=lambda item: item[1].excess_distance):
            separation = located.compute_min_separation(prediction.face)
            has_adjacent_track = separation < config.adjacent_separation
            # A track that is already hidden behind another keeps its own schedule.
            is_duplicate = track.is_tracked and separation < config.duplicate_separation
            should_detect = track in requested_tracks or prediction.should_detect or is_duplicate
            detection = self._detect_track(frame, track) if should_detect else None
            if detection and located.compute_min_separation(detection.face) >= config.duplicate_separation:
                updates[track] = track.update_with_detection(detection, has_adjacent_track=has_adjacent_track)
            else:
                updates[track] = track.mark_missed(
                    frame, has_run_detector=should_detect, has_adjacent_track=has_adjacent_track
                )
            if track.is_tracked:
                located.add_face(track.face)

        if transition is FrameTransition.CUT or len(located) < tracked_count:
            self._scheduler.request_search(is_full_frame=transition is FrameTransition.CUT)
        self.is_track_limit_reached &= len(located) >= config.max_track_count
        for proposal in self._scheduler.propose_regions(frame, time, located.boxes):
            detection = self._verify_proposal(frame, proposal, located)
            if detection and len(located) >= config.max_track_count:
                self.is_track_limit_reached = True
                break
            if detection:
                track, update = self._associate_detection(detection, time)
                updates[track] = update
                self._scheduler.report_new_face()
                located.add_face(detection.face)

        self._tracks = [
            track for track in self._tracks if not track.is_expired and self._is_in_frame(track.face, frame)
        ]
        return {track: updates[track] for track in self._tracks}

    def _detect_track(self, frame: Image, track: Track) -> AlignedFace | None:
        """Run the detector at the track's predicted position."""
        region = FaceRegion(frame, track.face.affine)
        face = self._detector.detect_in_region(region)
        if face and self._is_off_center(face, region):
            region = FaceRegion(frame, face.affine)
            face = self._detector.detect_in_region(region)
        min_ratio, max_ratio = self._config.size_ratio_range
        if face is None or not min_ratio < face.size / track.last_detection.size < max_ratio:
            return None
        resume_threshold = self._config.resume_confidence_fraction * self._detector.activation_threshold
        if not track.is_tracked and face.confidence < resume_threshold:
            return None
        return self._aligner.estimate_attributes(frame, face, region)

    def _verify_proposal(self, frame: Image, proposal: FloatArray, located: LocatedFaces) -> AlignedFace | None:
        if located.is_occupied(get_bounding_box(proposal, 0)):
            return None
        face = detect_in_any_orientation(self._detector, frame, proposal)
        if not face or located.is_occupied(face.box):
            return None
        return self._aligner.estimate_attributes(frame, face)

    def _associate_detection(self, detection: AlignedFace, time: float) -> tuple[Track, TrackUpdate]:
        """Resume the nearest lost track with `detection`, or start a new track."""
        config, face = self._config, detection.face
        tracks = [track for track in self._tracks if not track.is_tracked and not track.is_expired]
        separations = compute_separation(
            face, [item.face.center for item in tracks], [item.face.size for item in tracks]
        )
        if separations.min(initial=np.inf) < config.adjacent_separation:
            track = tracks[separations.argmin()]
            return track, track.update_with_detection(detection)
        particle_filter = ParticleFilter(self._view_table, detection, self._rng, is_full_affine=config.is_full_affine)
        self._tracks.append(track := Track(face, time, particle_filter, config))
        return track, track.create_update(detection)

    def _is_off_center(self, face: Face, region: FaceRegion) -> bool:
        size = get_affine_scale(region.affine)
        offset = np.hypot(*(face.affine[:, 2] - region.affine[:, 2]))
        min_ratio, max_ratio = self._config.region_size_ratio_range
        return bool(offset > self._config.max_region_offset * size or not min_ratio < face.size / size < max_ratio)

    def _is_in_frame(self, face: Face, frame: Image) -> bool:
        x, y = face.center.real, face.center.imag
        margin = self._config.frame_margin * face.size
        is_inside = -margin < x < frame.shape[1] + margin and -margin < y < frame.shape[0] + margin
        return bool(is_inside and face.size > self._config.min_face_size)
