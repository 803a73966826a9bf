"""Painting functions for rounded rectangles, images, text and avatars."""

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QBrush, QColor, QImage, QPainter, QPaintEvent, QPen, QTransform
from PyQt6.QtWidgets import QWidget

from elfie.array_types import Image
from elfie_app.window.qt_utils import convert_to_qimage
from elfie_app.window.theme.colors import get_colors
from elfie_app.window.theme.icons import paint_icon

SMOOTH_RENDER_HINTS = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
ALIGN_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
ALIGN_CENTER = Qt.AlignmentFlag.AlignCenter


def fill_rounded_rect(painter: QPainter, rect: QRectF, radius: float, fill: QBrush | QColor | str) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(fill) if isinstance(fill, str) else fill)
    painter.drawRoundedRect(rect, radius, radius)


def stroke_rounded_rect(painter: QPainter, rect: QRectF, radius: float, pen: QPen) -> None:
    painter.setPen(pen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(rect, radius, radius)


def paint_text(painter: QPainter, rect: QRectF, text: str, color: str, align: Qt.AlignmentFlag = ALIGN_LEFT) -> None:
    """Paint one line of `text` in the painter's font, elided to fit `rect`."""
    painter.setPen(QColor(color))
    elided_text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, round(rect.width()) + 1)
    painter.drawText(rect, align, elided_text)


def paint_image(painter: QPainter, rect: QRectF, image: QImage, radius: float) -> None:
    # A texture brush antialiases the corners; a clip path does not.
    brush = QBrush(image)
    transform = QTransform.fromTranslate(rect.x(), rect.y())
    brush.setTransform(transform.scale(rect.width() / image.width(), rect.height() / image.height()))
    fill_rounded_rect(painter, rect, radius, brush)


def paint_avatar(
    painter: QPainter, rect: QRectF, image: QImage | None, ring_color: QColor, icon_name: str = "person"
) -> None:
    """Paint a circular `image` inside a ring, or the icon `icon_name` if `image` is None."""
    stroke_rounded_rect(painter, rect.adjusted(1, 1, -1, -1), rect.width() / 2, QPen(ring_color, 2))
    if image is None:
        margin = rect.width() * 0.24
        paint_icon(painter, icon_name, get_colors().muted, rect.adjusted(margin, margin, -margin, -margin))
    else:
        paint_image(painter, rect.adjusted(3, 3, -3, -3), image, rect.width() / 2)


class Canvas(QWidget):
    """A widget whose `paint` method gets an antialiasing painter."""

    def paint(self, painter: QPainter) -> None:
        raise NotImplementedError

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH_RENDER_HINTS)
            self.paint(painter)


class ImageTile(Canvas):
    """An image with rounded corners, or a placeholder icon while `image` is None."""

    def __init__(self, width: int, height: int, name: str, icon_name: str = "person") -> None:
        super().__init__()
        self.image: QImage | None = None
        self._icon_name = icon_name
        self.setFixedSize(width, height)
        self.setAccessibleName(name)

    def set_pixels(self, pixels: Image | None) -> None:
        self.image = None if pixels is None else convert_to_qimage(pixels)
        self.update()

    def get_image_rect(self) -> QRectF:
        rect = QRectF(self.rect())
        if self.image is not None:
            rect.setSize(self.image.size().toSizeF().scaled(rect.size(), Qt.AspectRatioMode.KeepAspectRatio))
            rect.moveCenter(QRectF(self.rect()).center())
        return rect

    def paint(self, painter: QPainter) -> None:
        rect = self.get_image_rect()
        if self.image is not None:
            paint_image(painter, rect, self.image, 8)
            return
        fill_rounded_rect(painter, rect, 8, get_colors().hover)
        paint_icon(painter, self._icon_name, get_colors().subtle, QRectF(-14, -14, 28, 28).translated(rect.center()))
