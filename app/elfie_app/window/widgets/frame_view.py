"""A widget that displays video frames at low CPU cost."""

from typing import cast

import cv2
import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen, QRegion
from PyQt6.QtWidgets import QSizePolicy, QWidget
from PyQt6.sip import voidptr

from elfie.array_types import Image
from elfie.geometry import Box
from elfie_app.window.theme.colors import get_colors
from elfie_app.window.widgets.painting import SMOOTH_RENDER_HINTS, stroke_rounded_rect


class FrameView(QWidget):
    """Scales a BGR image to fit, optionally mirrored. Subclasses implement `paint_overlay` in widget coordinates.

    OpenCV converts to the screen's resolution and pixel format with the GIL released, so Qt only copies. Conversion
    happens at paint time, so skipped frames are never converted.
    """

    def __init__(self) -> None:
        super().__init__()
        self._image: Image | None = None
        self._is_mirrored = False
        self._screen_pixels: Image = np.empty((0, 0, 4), np.uint8)
        self._screen_image = QImage()
        self._is_converted = False
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def set_image(self, image: Image | None, *, is_mirrored: bool = False) -> None:
        if image is not self._image:
            self._image, self._is_mirrored, self._is_converted = image, is_mirrored, False
        self.update()

    def paint_overlay(self, painter: QPainter) -> None:
        raise NotImplementedError

    def get_image_rect(self) -> QRectF:
        """Return the image's rectangle in widget coordinates, aligned to device pixels."""
        if self._image is None:
            return QRectF(self.rect())
        ratio = self.devicePixelRatioF()
        height, width = self._image.shape[:2]
        scale = min(self.width() / width, self.height() / height) * ratio
        scaled_width, scaled_height = max(round(width * scale), 1), max(round(height * scale), 1)
        left, top = (self.width() * ratio - scaled_width) // 2, (self.height() * ratio - scaled_height) // 2
        return QRectF(left / ratio, top / ratio, scaled_width / ratio, scaled_height / ratio)

    def map_from_image(self, x: float, y: float) -> QPointF:
        """Map the image pixel (`x`, `y`) to widget coordinates."""
        if self._image is None:
            return QPointF()
        rect = self.get_image_rect()
        x_fraction, y_fraction = x / self._image.shape[1], y / self._image.shape[0]
        return QPointF(
            rect.x() + rect.width() * (1 - x_fraction if self._is_mirrored else x_fraction),
            rect.y() + rect.height() * y_fraction,
        )

    def map_box_from_image(self, box: Box) -> QRectF:
        return QRectF(
            self.map_from_image(box.x, box.y), self.map_from_image(box.x + box.width, box.y + box.height)
        ).normalized()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            if self._image is None:
                painter.fillRect(self.rect(), QColor(get_colors().video_background))
                return
            rect = self.get_image_rect()
            painter.setClipRegion(QRegion(self.rect()) - QRegion(rect.toRect().adjusted(1, 1, -1, -1)))
            painter.fillRect(self.rect(), QColor(get_colors().video_background))
            painter.setClipping(False)
            painter.drawImage(rect.topLeft(), self._convert_for_screen(self._image, rect))
            painter.setRenderHints(SMOOTH_RENDER_HINTS)
            self.paint_overlay(painter)

    def _convert_for_screen(self, image: Image, rect: QRectF) -> QImage:
        ratio = self.devicePixelRatioF()
        width, height = round(rect.width() * ratio), round(rect.height() * ratio)
        if self._screen_pixels.shape[:2] != (height, width) or self._screen_image.devicePixelRatio() != ratio:
            self._screen_pixels = np.empty((height, width, 4), np.uint8)
            address = cast("bytes", voidptr(self._screen_pixels.ctypes.data))  # shared, not copied
            self._screen_image = QImage(address, width, height, 4 * width, QImage.Format.Format_RGB32)
            self._screen_image.setDevicePixelRatio(ratio)
            self._is_converted = False
        if not self._is_converted:
            cv2.cvtColor(cv2.resize(image, (width, height)), cv2.COLOR_BGR2BGRA, dst=self._screen_pixels)
            if self._is_mirrored:
                cv2.flip(self._screen_pixels, 1, dst=self._screen_pixels)
            self._is_converted = True
        return self._screen_image


def paint_face_box(painter: QPainter, rect: QRectF, pen: QPen) -> None:
    """Stroke `rect` with `pen` over a translucent black outline, for contrast on any background."""
    radius = min(12.0, rect.width() / 6)
    stroke_rounded_rect(painter, rect, radius, QPen(QColor(0, 0, 0, 80), pen.widthF() + 2))
    stroke_rounded_rect(painter, rect, radius, pen)
