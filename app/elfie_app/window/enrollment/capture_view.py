"""The enrollment dialog's video view, with the guided capture prompts as an overlay."""

import time
from typing import TYPE_CHECKING

from PyQt6.QtCore import QRectF, QTimer, pyqtSignal
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPen

from elfie.faces.eyes import measure_eye_contrast
from elfie.faces.face import Portrait
from elfie.faces.portrait import extract_portrait
from elfie.faces.quality import find_quality_issues, measure_sharpness
from elfie.gallery.analysis import select_primary_face
from elfie_app.window.enrollment.guided_capture import STEPS, FrameAssessment, GuidedCapture
from elfie_app.window.formatting import describe_source_state
from elfie_app.window.session.capture_thread import CapturedFrame
from elfie_app.window.session.engine_manager import EngineManager
from elfie_app.window.session.frame_model import FrameModel
from elfie_app.window.session.source_controller import SourceController
from elfie_app.window.session.workers import Job, Worker
from elfie_app.window.theme.colors import get_colors
from elfie_app.window.theme.fonts import create_font
from elfie_app.window.theme.icons import paint_icon
from elfie_app.window.widgets.frame_view import FrameView, paint_face_box
from elfie_app.window.widgets.painting import ALIGN_CENTER, fill_rounded_rect, paint_text

if TYPE_CHECKING:
    from elfie.engines.engine import Engine

_ASSESSMENT_INTERVAL_MILLISECONDS = 100
_FLASH_SECONDS = 0.25


class GuidedCaptureView(FrameView):
    portrait_captured = pyqtSignal(str, Portrait)
    completed = pyqtSignal()
    failed = pyqtSignal(str)

    def __init__(self, engines: EngineManager, source: SourceController, frame_model: FrameModel) -> None:
        super().__init__()
        self.guided_capture = GuidedCapture()
        self._engines, self._source, self._frame_model = engines, source, frame_model
        self._worker = Worker("guided-capture", self.failed.emit)
        self._assessment_job: Job | None = None
        self._assessed_frame: CapturedFrame | None = None
        self._latest_assessment: FrameAssessment | None = None
        self._flash_time = 0.0
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._assess_latest_frame)
        self.setAccessibleName("Guided capture")
        self.setMinimumHeight(200)
        frame_model.changed.connect(self._update_image)

    def start_capture(self) -> None:
        self.guided_capture, self._latest_assessment, self._assessed_frame = GuidedCapture(), None, None
        self._timer.start(_ASSESSMENT_INTERVAL_MILLISECONDS)
        self._update_image()

    def stop_capture(self) -> None:
        self._timer.stop()

    def release_resources(self) -> None:
        self.stop_capture()
        self._frame_model.changed.disconnect(self._update_image)
        self._worker.close()

    def take_snapshot(self) -> None:
        """Emit the latest portrait regardless of its pose and quality."""
        if self._latest_assessment and self._latest_assessment.portrait:
            self._emit_portrait("Snapshot", self._latest_assessment.portrait)
            self._latest_assessment = None

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        if self._frame_model.captured_frame is None:
            with QPainter(self) as painter:
                _, title, _ = describe_source_state(self._source.state)
                paint_text(painter, QRectF(self.rect()), title, get_colors().on_video, ALIGN_CENTER)

    def paint_overlay(self, painter: QPainter) -> None:
        if face := self._frame_model.selected_face:
            color = get_colors().success if self.guided_capture.hold_fraction else get_colors().on_video
            paint_face_box(
                painter,
                self.map_box_from_image(face.box),
                QPen(QColor(color), 2 + 2 * self.guided_capture.hold_fraction),
            )
        self._paint_steps(painter)
        self._paint_prompt(painter)
        if (flash_intensity := 1 - (time.monotonic() - self._flash_time) / _FLASH_SECONDS) > 0:
            painter.fillRect(self.get_image_rect(), QColor(255, 255, 255, round(110 * flash_intensity)))

    def _paint_steps(self, painter: QPainter) -> None:
        colors = get_colors()
        painter.setFont(create_font(0.9, bold=True))
        width = max(painter.fontMetrics().horizontalAdvance(step.name) for step in STEPS) + 42
        for index, step in enumerate(STEPS):
            rect = QRectF(10, 10 + 30 * index, width, 25)
            is_done, is_current = (
                step not in self.guided_capture.pending_steps,
                step is self.guided_capture.current_step,
            )
            foreground = colors.on_person if is_done or is_current else colors.on_video
            fill_rounded_rect(
                painter, rect, 12.5, colors.success if is_done else colors.on_video if is_current else colors.scrim
            )
            marker_rect = QRectF(rect.x() + 9, rect.y() + 5.5, 14, 14)
            if is_done:
                paint_icon(painter, "check", foreground, marker_rect)
            else:
                paint_text(painter, marker_rect, str(index + 1), foreground, ALIGN_CENTER)
            paint_text(painter, rect.adjusted(28, 0, 0, 0), step.name, foreground)

    def _paint_prompt(self, painter: QPainter) -> None:
        step, captured_frame, colors = (
            self.guided_capture.current_step,
            self._frame_model.captured_frame,
            get_colors(),
        )
        if step is None or captured_frame is None:
            return
        hint = self.guided_capture.hint if self._engines.engine else "Getting ready…"
        bar_rect = QRectF(0, self.height() - 52, self.width(), 52)
        painter.fillRect(bar_rect, QColor(colors.scrim))
        painter.fillRect(
            QRectF(0, bar_rect.top(), bar_rect.width() * self.guided_capture.hold_fraction, 3), QColor(colors.success)
        )
        painter.setFont(create_font(0.92))
        paint_text(
            painter,
            bar_rect.adjusted(0, 28, 0, -4),
            hint or "The photo is taken for you",
            colors.on_video_muted,
            ALIGN_CENTER,
        )
        painter.setFont(create_font(1.15, bold=True))
        paint_text(painter, bar_rect.adjusted(0, 6, 0, -22), step.prompt, colors.on_video, ALIGN_CENTER)
        if direction := step.direction * (1 if captured_frame.is_mirrored else -1):
            arrow_offset = painter.fontMetrics().horizontalAdvance(step.prompt) / 2 + 30
            arrow = QRectF(-12, -12, 24, 24).translated(
                bar_rect.center().x() + direction * arrow_offset, bar_rect.center().y()
            )
            paint_icon(painter, "arrow-left" if direction < 0 else "arrow-right", colors.on_video, arrow)

    def _update_image(self) -> None:
        captured_frame = self._frame_model.captured_frame
        self.set_image(
            captured_frame.frame.image if captured_frame else None,
            is_mirrored=captured_frame is not None and captured_frame.is_mirrored,
        )

    def _assess_latest_frame(self) -> None:
        captured_frame, engine = self._frame_model.captured_frame, self._engines.engine
        if (
            captured_frame
            and engine
            and captured_frame is not self._assessed_frame
            and (self._assessment_job is None or self._assessment_job.is_finished)
        ):
            self._assessed_frame = captured_frame
            self._assessment_job = self._worker.submit(
                lambda _: _assess_frame(engine, captured_frame), self._on_assessment
            )

    def _on_assessment(self, assessment: FrameAssessment) -> None:
        if not self._timer.isActive():
            return
        self._latest_assessment = assessment
        if result := self.guided_capture.add_assessment(assessment):
            self._emit_portrait(result[0].name, result[1])
        if step := self.guided_capture.current_step:
            self.setAccessibleDescription(f"{step.prompt}. {self.guided_capture.hint}")
            self.update()
        else:
            self.completed.emit()

    def _emit_portrait(self, label: str, portrait: Portrait) -> None:
        self._flash_time = time.monotonic()
        self.portrait_captured.emit(label, portrait)


def _assess_frame(engine: Engine, captured_frame: CapturedFrame) -> FrameAssessment:
    image = captured_frame.frame.image
    faces = engine.detect_faces(image)
    primary_face = select_primary_face(faces, image.shape)
    if primary_face is None:
        return FrameAssessment(captured_frame.frame.time, len(faces))
    portrait = extract_portrait(image, primary_face)
    return FrameAssessment(
        captured_frame.frame.time,
        len(faces),
        portrait,
        find_quality_issues(portrait),
        measure_sharpness(portrait),
        measure_eye_contrast(portrait.image, portrait.face),
    )
