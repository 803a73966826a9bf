"""PyQt utility functions."""

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QImage

from elfie.array_types import Image


def assert_not_none[T](value: T | None) -> T:
    """Narrow the type of `value`. PyQt annotates every C++ pointer as optional, even if it is never null."""
    assert value is not None
    return value


def convert_to_qimage(image: Image, size: int | None = None) -> QImage:
    """Copy a BGR or grayscale `image`, scaled to fit `size` pixels if given. QPainter's own downscaling aliases."""
    pixels = np.ascontiguousarray(image)
    pixel_format = QImage.Format.Format_BGR888 if pixels.ndim == 3 else QImage.Format.Format_Grayscale8
    view = QImage(pixels.tobytes(), pixels.shape[1], pixels.shape[0], pixels.strides[0], pixel_format)
    result = view.convertToFormat(QImage.Format.Format_RGB32)
    if size is None:
        return result
    return result.scaled(size, size, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation)
