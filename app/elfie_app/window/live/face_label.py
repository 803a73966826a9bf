"""The label under a face's box."""

import math
from functools import lru_cache
from typing import NamedTuple

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QFontMetricsF, QImage, QPainter

from elfie_app.window.theme.fonts import create_tabular_font
from elfie_app.window.theme.icons import paint_icon
from elfie_app.window.widgets.painting import SMOOTH_RENDER_HINTS, fill_rounded_rect, paint_text


class FaceLabel(NamedTuple):
    """`text` is elided beyond `max_text_width` pixels. `font_scale` is relative to the application's font."""

    icon_name: str
    text: str
    probability: str
    foreground: str
    background: str
    font_scale: float
    max_text_width: int


@lru_cache(maxsize=256)
def render_face_label(label: FaceLabel, device_pixel_ratio: float) -> QImage:
    """Return the label on a transparent image. It is cached, since a label rarely changes between frames."""
    font = create_tabular_font(label.font_scale, bold=True)
    metrics = QFontMetricsF(font)
    height = metrics.height() + 8
    text_width = min(metrics.horizontalAdvance(label.text) + 1, label.max_text_width)
    probability_width = metrics.horizontalAdvance(f" {label.probability} ") if label.probability else 0
    rect = QRectF(0, 0, height + (text_width + probability_width + 8 if label.text else 5), height)
    image = QImage(
        math.ceil(rect.width() * device_pixel_ratio),
        math.ceil(height * device_pixel_ratio),
        QImage.Format.Format_ARGB32_Premultiplied,
    )
    image.setDevicePixelRatio(device_pixel_ratio)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        painter.setRenderHints(SMOOTH_RENDER_HINTS)
        painter.setFont(font)
        fill_rounded_rect(painter, rect, height / 2, label.background)
        paint_icon(painter, label.icon_name, label.foreground, QRectF(8, 5.5, height - 11, height - 11))
        paint_text(painter, QRectF(height, 0, text_width, height), label.text, label.foreground)
        paint_text(painter, rect.adjusted(height + text_width + 5, 0, 0, 0), label.probability, label.foreground)
    return image
