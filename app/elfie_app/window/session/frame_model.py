"""The displayed frame, its faces and the selected face."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from PyQt6.QtCore import QObject, Qt, QTimer, pyqtSignal

from elfie.geometry import Box
from elfie.pipeline.results import FilterDiagnostics, Result, TrackedFace
from elfie_app.window.session.capture_thread import CapturedFrame, SourcePhase
from elfie_app.window.session.frame_stats import FrameStats
from elfie_app.window.session.posterior_history import PosteriorHistory
from elfie_app.window.session.recognition_thread import RecognitionThread, RecognitionUpdate
from elfie_app.window.session.source_controller import SourceController

_RESULT_TIMEOUT_MILLISECONDS = 12
_PAUSED_RESULT_TIMEOUT_MILLISECONDS = 400
_MAX_RESULT_AGE_SECONDS = 1.0
_MAX_BOX_DISPLACEMENT = 0.4  # face heights
_INITIAL_FACE_SPEED = 1.0  # face heights per second, until it has been measured
_SPEED_SMOOTHING_SECONDS = 0.2
_MIN_LAG_SECONDS, _MIN_LAG_FRAME_COUNT = 0.4, 3
_LAG_HOLD_SECONDS = 2.0


class FrameModel(QObject):
    """Emits `changed` once per displayed frame.

    A frame waits up to _RESULT_TIMEOUT_MILLISECONDS for its recognition result, so that both are painted together.
    After the timeout it is displayed with the faces of an earlier frame. `located_faces` omits those that have
    probably left their boxes since. `is_lagging` is True while recognition cannot keep up.
    """

    changed = pyqtSignal()
    updated = pyqtSignal(RecognitionUpdate, CapturedFrame)
    segment_ended = pyqtSignal()
    track_limit_reached = pyqtSignal()
    """Emitted once per source."""

    def __init__(self, source: SourceController, recognition_thread: RecognitionThread) -> None:
        super().__init__()
        self.captured_frame: CapturedFrame | None = None
        self.faces: tuple[TrackedFace, ...] = ()
        self.latest_update: RecognitionUpdate | None = None
        self.history = PosteriorHistory()
        self._has_diagnostics = False
        self.stats = FrameStats()
        self._source, self._recognition_thread = source, recognition_thread
        self._selected_track: int | None = None
        self._histories: dict[int, PosteriorHistory] = {}
        # The histories before a seek, which continue if it has moved within them.
        self._previous_histories: list[PosteriorHistory] = []
        self._previous_selection: PosteriorHistory | None = None
        self._face_speeds: dict[int, float] = {}
        self._lag_time = -math.inf
        self._has_reported_track_limit = False
        self._result_timer = QTimer(self)
        self._result_timer.setSingleShot(True)
        self._result_timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._result_timer.timeout.connect(self._present_frame)
        source.frame_available.connect(self._on_frame_available)
        source.changed.connect(self._on_source_changed)
        recognition_thread.updated.connect(self._on_recognition_update)

    @property
    def selected_face(self) -> TrackedFace | None:
        return next((face for face in self.faces if face.track == self._selected_track), None)

    @property
    def located_faces(self) -> tuple[TrackedFace, ...]:
        age_seconds = self._get_result_age()
        return tuple(
            face for face in self.faces if self._face_speeds[face.track] * age_seconds <= _MAX_BOX_DISPLACEMENT
        )

    @property
    def is_lagging(self) -> bool:
        return self.is_playing and time.monotonic() - self._lag_time < _LAG_HOLD_SECONDS

    @property
    def is_playing(self) -> bool:
        return self._source.state.phase is SourcePhase.PLAYING

    @property
    def is_mirrored(self) -> bool:
        return self.captured_frame is not None and self.captured_frame.is_mirrored

    @property
    def diagnostics(self) -> FilterDiagnostics | None:
        update = self.latest_update
        return update.diagnostics if update and self._has_diagnostics and self.selected_face else None

    def select_track(self, track: int) -> None:
        self._set_selected_track(track)
        self.changed.emit()

    def select_next_face(self) -> None:
        """Select the next face from left to right in display coordinates."""
        tracks = [face.track for face in sorted(self.faces, key=lambda face: face.box.x, reverse=self.is_mirrored)]
        if self._selected_track in tracks:
            self.select_track(tracks[(tracks.index(self._selected_track) + 1) % len(tracks)])

    def set_diagnostics_enabled(self, is_enabled: bool) -> None:
        self._has_diagnostics = is_enabled
        self._recognition_thread.set_diagnostics_track(self._selected_track if is_enabled else None)
        self.changed.emit()

    def rename_people(self, renames: Mapping[str, str]) -> None:
        for history in {self.history, *self._histories.values(), *self._previous_histories}:
            history.rename_people(renames)

    def clear_faces(self) -> None:
        self._end_segment()
        self._previous_histories, self._previous_selection = [], None
        self.changed.emit()

    def _end_segment(self) -> None:
        if self._histories:
            self._previous_histories, self._previous_selection = list(self._histories.values()), self.history
        self.faces, self.latest_update, self._selected_track = (), None, None
        self._histories, self.history = {}, PosteriorHistory()
        self.segment_ended.emit()

    def _get_result_age(self) -> float:
        """Return the seconds of video between the latest result and the displayed frame."""
        frame, update = self.captured_frame, self.latest_update
        return max(frame.frame.time - update.result.time, 0.0) if frame and update else 0.0

    def _on_source_changed(self) -> None:
        if not self._source.state.has_frames:
            self.captured_frame, self._lag_time = None, -math.inf
            self._has_reported_track_limit &= self._source.state.phase is not SourcePhase.OPENING
            self.clear_faces()
        elif not self.is_playing:
            self.changed.emit()

    def _on_frame_available(self) -> None:
        if self._source.latest_frame is not self.captured_frame and not self._result_timer.isActive():
            frame = self._source.latest_frame
            # Waiting for the preroll keeps the boxes and the plot from vanishing at each step back.
            timeout = _PAUSED_RESULT_TIMEOUT_MILLISECONDS if frame and frame.preroll else _RESULT_TIMEOUT_MILLISECONDS
            self._result_timer.start(timeout if self.latest_update else 0)

    def _present_frame(self) -> None:
        self._result_timer.stop()
        captured_frame, update = self._source.latest_frame, self.latest_update
        if captured_frame is None or not self._source.state.has_frames:
            return
        self.captured_frame = captured_frame
        if update and update.segment_id != captured_frame.segment_id:
            self._end_segment()
        elif update:
            lag_seconds = self._get_result_age() / self._source.speed
            if (
                lag_seconds > _MIN_LAG_SECONDS
                and captured_frame.frame.index - update.frame_index >= _MIN_LAG_FRAME_COUNT
            ):
                self._lag_time = time.monotonic()
            if lag_seconds > _MAX_RESULT_AGE_SECONDS:
                self.faces = ()
        self.changed.emit()

    def _on_recognition_update(self, update: RecognitionUpdate) -> None:
        captured_frame = self._source.latest_frame
        if (
            captured_frame is None
            or captured_frame.segment_id != update.segment_id
            or not self._source.state.has_frames
        ):
            return
        if self.latest_update and self.latest_update.segment_id != update.segment_id:
            self._end_segment()
        self._update_faces(update)
        self.stats.record_recognition(update.elapsed_seconds)
        self.updated.emit(update, captured_frame)
        if update.result.is_track_limit_reached and not self._has_reported_track_limit:
            self._has_reported_track_limit = True
            self.track_limit_reached.emit()
        if not self.is_playing or (
            captured_frame is not self.captured_frame and captured_frame.capture_time == update.capture_time
        ):
            self._present_frame()

    def _update_faces(self, update: RecognitionUpdate) -> None:
        result, previous = update.result, self.latest_update
        elapsed_seconds = result.time - previous.result.time if previous else 0.0
        boxes = {face.track: face.box for face in self.faces}
        self._update_face_speeds(result, previous.result.faces if previous else (), elapsed_seconds)
        self.latest_update = update
        self.faces = tuple(
            replace(face, box=smooth_box(boxes.get(face.track, face.box), face.box, elapsed_seconds))
            for face in result.faces
        )
        for preroll_result in update.preroll_results:
            self._add_to_histories(preroll_result, preroll_result.frame)
        if previous is None:
            self._resume_histories(result)
        self._add_to_histories(result, update.frame_index)
        if self.faces:
            self._set_selected_track((self.selected_face or max(self.faces, key=lambda face: face.box.height)).track)

    def _update_face_speeds(
        self, result: Result, previous_faces: Sequence[TrackedFace], elapsed_seconds: float
    ) -> None:
        """Estimate each face's speed in face heights per second, by exponential smoothing."""
        centers = {face.track: face.box.center for face in previous_faces}
        gain, speeds = 1 - math.exp(-max(elapsed_seconds, 0.0) / _SPEED_SMOOTHING_SECONDS), {}
        for face in result.faces:
            speeds[face.track] = speed = self._face_speeds.get(face.track, _INITIAL_FACE_SPEED)
            if gain and face.track in centers:
                distance = math.dist(face.box.center, centers[face.track]) / face.box.height
                speeds[face.track] += gain * (distance / elapsed_seconds - speed)
        self._face_speeds = speeds

    def _add_to_histories(self, result: Result, frame_index: int) -> None:
        self._histories = {face.track: self._histories.get(face.track) or PosteriorHistory() for face in result.faces}
        for face in result.faces:
            self._histories[face.track].add_face(face, result.time, frame_index)

    def _resume_histories(self, result: Result) -> None:
        """Give each face of a segment's first `result` the history that it had at that time before the seek."""
        for face in result.faces:
            for history in self._previous_histories:
                if history.has_face_at(face.box, result.time):
                    self._previous_histories.remove(history)
                    self._histories[face.track] = history.rewind_to(result.time)
                    if history is self._previous_selection:
                        self._selected_track = face.track
                    break
        self._previous_histories, self._previous_selection = [], None

    def _set_selected_track(self, track: int) -> None:
        self._selected_track = track
        self.history = self._histories.get(track, self.history)
        self._recognition_thread.set_diagnostics_track(track if self._has_diagnostics else None)


def smooth_box(displayed: Box, measured: Box, elapsed_seconds: float) -> Box:
    """Move `displayed` toward `measured` by exponential smoothing whose rate grows with their distance."""
    distance = max(abs(new - old) for old, new in zip(displayed, measured, strict=True)) / max(measured.height, 1.0)
    gain = 1 - math.exp(-max(elapsed_seconds, 0.0) * (3 + 250 * distance))
    return Box(*(old + gain * (new - old) for old, new in zip(displayed, measured, strict=True)))
