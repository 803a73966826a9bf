"""The grid of enrollment photos, each with its thumbnail and validation status."""

from collections.abc import Hashable

from PyQt6.QtCore import QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen
from PyQt6.QtWidgets import QListView

from elfie_app.window.enrollment.candidates import PhotoCandidate
from elfie_app.window.enrollment.model import EnrollmentModel
from elfie_app.window.list_model import ItemListModel
from elfie_app.window.theme.colors import get_colors
from elfie_app.window.theme.fonts import create_font
from elfie_app.window.theme.icons import paint_icon
from elfie_app.window.widgets.list_view import PaintedListView
from elfie_app.window.widgets.painting import (
    ALIGN_CENTER,
    fill_rounded_rect,
    paint_image,
    paint_text,
    stroke_rounded_rect,
)

CARD_SIZE = QSize(124, 152)
_THUMBNAIL_SIZE = 104


class PhotoListModel(ItemListModel[PhotoCandidate]):
    def __init__(self, enrollment: EnrollmentModel) -> None:
        super().__init__()
        self._enrollment = enrollment

    def get_key(self, item: PhotoCandidate) -> Hashable:
        return item

    def get_text(self, item: PhotoCandidate) -> str:
        return item.detail or f"{item.label}: {self.get_status(item)[0]}"

    def get_status(self, candidate: PhotoCandidate) -> tuple[str, str]:
        """Return the status text of `candidate` and its color role."""
        crop, group = candidate.crop, candidate.group
        if crop is None:
            return (
                (f"Pick 1 of {len(group.crops)} faces", "accent_text") if group else (candidate.error_message, "danger")
            )
        if self._enrollment.is_excluded(candidate):
            return "Left out", "warning"
        if self._enrollment.is_outlier(candidate):
            return "Someone else?", "warning"
        if crop.quality_issues:
            return ", ".join(crop.quality_issues).capitalize(), "warning"
        return ("Change face", "accent_text") if group else ("Good", "muted")


class PhotoGrid(PaintedListView[PhotoCandidate]):
    """Delete removes a photo. A click or Enter on a group photo emits `face_choice_requested`."""

    face_choice_requested = pyqtSignal(PhotoCandidate)

    def __init__(self, model: EnrollmentModel) -> None:
        photo_model = PhotoListModel(model)
        super().__init__("Photos", CARD_SIZE, photo_model)
        self.photo_model = photo_model
        self._enrollment = model
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setAccessibleDescription("Delete removes a photo. Enter picks a face in a photo that has several.")
        model.changed.connect(self._update_items)

    def paint_item(self, painter: QPainter, rect: QRectF, item: PhotoCandidate) -> None:
        candidate, colors = item, get_colors()
        status, role = self.photo_model.get_status(candidate)
        thumbnail_rect = QRectF(rect.center().x() - _THUMBNAIL_SIZE / 2, rect.y() + 8, _THUMBNAIL_SIZE, _THUMBNAIL_SIZE)
        fill_rounded_rect(painter, thumbnail_rect, 9, colors.hover)
        if candidate.crop:
            painter.setOpacity(0.6 if self._enrollment.is_excluded(candidate) else 1.0)
            thumbnail = candidate.crop.thumbnail.mirrored(self._enrollment.is_mirrored, False)
            paint_image(painter, thumbnail_rect, thumbnail, 9)
            painter.setOpacity(1.0)
        elif candidate.preview:
            preview_rect = QRectF(thumbnail_rect)
            preview_rect.setSize(
                candidate.preview.size().toSizeF().scaled(thumbnail_rect.size(), Qt.AspectRatioMode.KeepAspectRatio)
            )
            preview_rect.moveCenter(thumbnail_rect.center())
            painter.setOpacity(1.0 if candidate.group else 0.45)
            paint_image(painter, preview_rect, candidate.preview, 5)
            painter.setOpacity(1.0)
        else:
            paint_icon(painter, "warning", colors.subtle, thumbnail_rect.adjusted(36, 36, -36, -36))
        if role in ("warning", "danger") or candidate.crop is None:
            stroke_rounded_rect(painter, thumbnail_rect, 9, QPen(QColor(getattr(colors, role)), 2))
        remove_button_rect = _get_remove_button_rect(rect)
        fill_rounded_rect(painter, remove_button_rect, 10, colors.scrim)
        paint_icon(painter, "close", colors.on_video, remove_button_rect.adjusted(3, 3, -3, -3))
        text_rect = QRectF(rect.x() + 3, thumbnail_rect.bottom() + 3, rect.width() - 6, 17)
        painter.setFont(create_font(0.86))
        paint_text(painter, text_rect, candidate.label, colors.text, ALIGN_CENTER)
        painter.setFont(create_font(0.86, bold=role != "muted"))
        paint_text(painter, text_rect.translated(0, 15), status, getattr(colors, role), ALIGN_CENTER)

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        super().mouseReleaseEvent(event)
        if event is None or event.button() is not Qt.MouseButton.LeftButton:
            return
        index = self.indexAt(event.position().toPoint())
        candidate = self.get_item(index)
        if candidate and _get_remove_button_rect(QRectF(self.visualRect(index))).contains(event.position()):
            self._enrollment.remove_candidate(candidate)
        elif candidate and candidate.group:
            self.face_choice_requested.emit(candidate)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        key, candidate = event.key() if event else None, self.current_item
        if candidate and key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._enrollment.remove_candidate(candidate)
        elif candidate and candidate.group and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.face_choice_requested.emit(candidate)
        else:
            super().keyPressEvent(event)

    def _update_items(self) -> None:
        candidates = self._enrollment.candidates
        previous_row, previous_count = self.currentIndex().row(), self.photo_model.rowCount()
        self.photo_model.set_items(candidates)
        self.update_viewport()
        if self.current_item is None:
            self.select_row(min(previous_row, len(candidates) - 1))  # the neighbor of a removed photo
        if len(candidates) > previous_count > 0:
            self.scrollToBottom()


def _get_remove_button_rect(card: QRectF) -> QRectF:
    return QRectF(card.center().x() + _THUMBNAIL_SIZE / 2 - 24, card.y() + 12, 20, 20)
