"""The video, with a box and a label for each face."""

import math

import numpy as np
from PyQt6.QtCore import QPoint, QPointF, QRectF, Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QColor, QContextMenuEvent, QFontMetricsF, QMouseEvent, QPainter, QPen, QPolygonF

from elfie.pipeline.results import FilterDiagnostics, Status, TrackedFace
from elfie_app.window.formatting import format_face_label
from elfie_app.window.live.face_label import FaceLabel, render_face_label
from elfie_app.window.session.capture_thread import CapturedFrame
from elfie_app.window.session.frame_model import FrameModel
from elfie_app.window.session.people_model import PeopleModel
from elfie_app.window.theme.colors import get_colors
from elfie_app.window.theme.fonts import create_tabular_font
from elfie_app.window.widgets.frame_view import FrameView, paint_face_box
from elfie_app.window.widgets.painting import ALIGN_CENTER, fill_rounded_rect, paint_text

# Line style, icon and text encode the status too, so that it does not depend on color.
_LINE_STYLES = {
    Status.NAMED: Qt.PenStyle.SolidLine,
    Status.CHECKING: Qt.PenStyle.DashLine,
    Status.UNKNOWN: Qt.PenStyle.DotLine,
}
_STATUS_ICONS = {Status.NAMED: "check", Status.CHECKING: "search", Status.UNKNOWN: "question"}
_LARGE_FONT_SCALE, _SMALL_FONT_SCALE = 1.05, 0.85
_MAX_LABEL_WIDTH = 240
_MIN_LABELED_BOX_WIDTH = 40
_HINT_MILLISECONDS = 3000
_LAG_TEXT = "Recognition is falling behind, so some faces are not marked"


class VideoView(FrameView):
    face_menu_requested = pyqtSignal(QPoint)
    double_clicked = pyqtSignal()

    def __init__(self, frame_model: FrameModel, people_model: PeopleModel) -> None:
        super().__init__()
        self._frame_model, self._people_model = frame_model, people_model
        self._painted_frame: CapturedFrame | None = None
        self._message_font = create_tabular_font(_SMALL_FONT_SCALE, bold=True)
        self._hint = ""
        self._hint_timer = QTimer(self)
        self._hint_timer.setSingleShot(True)
        self._hint_timer.timeout.connect(self.show_hint)
        self.setAccessibleName("Video")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        frame_model.changed.connect(self._update_image)

    @property
    def overlay_text(self) -> str:
        return self._hint or (_LAG_TEXT if self._frame_model.is_lagging else "")

    def show_hint(self, text: str = "") -> None:
        """Show `text` over the video for a few seconds."""
        self._hint = text
        if text:
            self._hint_timer.start(_HINT_MILLISECONDS)
        self.update()

    def find_face_at(self, point: QPointF) -> TrackedFace | None:
        hit_faces = [
            face for face in self._frame_model.located_faces if self.map_box_from_image(face.box).contains(point)
        ]
        return min(hit_faces, key=lambda face: face.box.height, default=None)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and (face := self.find_face_at(event.position())):
            self._frame_model.select_track(face.track)

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        if event and event.button() is Qt.MouseButton.LeftButton:
            self.double_clicked.emit()

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        is_over_face = event is not None and self.find_face_at(event.position()) is not None
        self.setCursor(Qt.CursorShape.PointingHandCursor if is_over_face else Qt.CursorShape.ArrowCursor)

    def contextMenuEvent(self, event: QContextMenuEvent | None) -> None:
        if event and self._frame_model.selected_face:
            self.face_menu_requested.emit(event.globalPos())

    def paint_overlay(self, painter: QPainter) -> None:
        frame_model = self._frame_model
        selected, faces = frame_model.selected_face, frame_model.located_faces
        for face in sorted(faces, key=lambda face: face is selected):
            self._paint_face(painter, face, is_marked=face is selected and len(frame_model.faces) > 1)
        if selected and selected in faces and frame_model.diagnostics:
            self._paint_diagnostics(painter, frame_model.diagnostics, self.map_box_from_image(selected.box))
        if text := self.overlay_text:
            self._paint_message(painter, text)
        if frame_model.captured_frame and frame_model.captured_frame is not self._painted_frame:
            self._painted_frame = frame_model.captured_frame
            frame_model.stats.record_paint(frame_model.captured_frame)

    def _update_image(self) -> None:
        captured_frame = self._frame_model.captured_frame
        self.set_image(
            captured_frame.frame.image if captured_frame else None, is_mirrored=self._frame_model.is_mirrored
        )

    def _paint_message(self, painter: QPainter, text: str) -> None:
        painter.setFont(self._message_font)
        metrics = QFontMetricsF(painter.font())
        rect = QRectF(0, 10, min(metrics.horizontalAdvance(text) + 28, self.width() - 16), metrics.height() + 12)
        rect.moveLeft((self.width() - rect.width()) / 2)
        fill_rounded_rect(painter, rect, rect.height() / 2, get_colors().scrim)
        paint_text(painter, rect.adjusted(10, 0, -10, 0), text, get_colors().on_video, ALIGN_CENTER)

    def _paint_face(self, painter: QPainter, face: TrackedFace, *, is_marked: bool) -> None:
        rect = self.map_box_from_image(face.box)
        is_named = face.status is Status.NAMED
        color = self._people_model.get_color(face.name) if is_named else QColor(get_colors().on_video)
        paint_face_box(
            painter, rect, QPen(color, 2.5 if is_named else 2, _LINE_STYLES[face.status], Qt.PenCapStyle.RoundCap)
        )
        self._paint_label(painter, face, rect, color)
        if is_marked:
            tip = QPointF(rect.center().x(), rect.top() - 5)
            painter.setPen(QPen(QColor(get_colors().scrim), 1))
            painter.setBrush(color)
            painter.drawPolygon(QPolygonF([tip, tip + QPointF(-8, -10), tip + QPointF(8, -10)]))

    def _paint_label(self, painter: QPainter, face: TrackedFace, box: QRectF, color: QColor) -> None:
        colors, is_named = get_colors(), face.status is Status.NAMED
        # Omit the text of small unnamed faces: in a crowd it would cover other faces.
        has_text = is_named or box.width() > _MIN_LABELED_BOX_WIDTH or face is self._frame_model.selected_face
        text, probability = format_face_label(face) if has_text else ("", "")
        max_width = (
            _MAX_LABEL_WIDTH if len(self._frame_model.faces) == 1 else max(int(1.5 * box.width()) // 20 * 20, 120)
        )
        label = FaceLabel(
            _STATUS_ICONS[face.status],
            text,
            probability,
            foreground=colors.on_person if is_named else colors.on_video,
            background=color.name() if is_named else colors.scrim,
            font_scale=_LARGE_FONT_SCALE if box.width() > 90 else _SMALL_FONT_SCALE,
            max_text_width=min(max_width, _MAX_LABEL_WIDTH),
        )
        ratio = self.devicePixelRatioF()
        image = render_face_label(label, ratio)
        size = image.deviceIndependentSize()
        left = max(4.0, min(box.center().x() - size.width() / 2, self.width() - size.width() - 4))
        top = min(box.bottom() + 6, self.height() - size.height() - 4)
        # Whole device pixels keep the text sharp.
        painter.drawImage(QPointF(round(left * ratio), round(top * ratio)) / ratio, image)

    def _paint_diagnostics(self, painter: QPainter, diagnostics: FilterDiagnostics, box: QRectF) -> None:
        """Paint the particle positions and a line in the direction of the estimated head pose."""
        origin = self.map_from_image(0, 0)
        scale = self.map_from_image(1, 1) - origin
        points = diagnostics.particles * (scale.x(), scale.y()) + (origin.x(), origin.y())
        painter.setPen(QPen(QColor(get_colors().particle), 2))
        painter.drawPoints(QPolygonF([QPointF(x, y) for x, y in points.tolist()]))
        center = QPointF(*np.average(points, axis=0, weights=diagnostics.weights))
        yaw, pitch = math.radians(diagnostics.yaw), math.radians(diagnostics.pitch)
        x_sign = -math.copysign(1, scale.x())
        tip = center + QPointF(x_sign * math.sin(yaw) * math.cos(pitch), -math.sin(pitch)) * box.height() * 0.6
        painter.setPen(QPen(QColor(get_colors().on_video), 2, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
        painter.setBrush(QColor(get_colors().on_video))
        painter.drawLine(center, tip)
        painter.drawEllipse(tip, 2.5, 2.5)
