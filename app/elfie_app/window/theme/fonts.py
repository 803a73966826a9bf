"""Fonts derived from the system font."""

from PyQt6.QtGui import QFont, QGuiApplication


def create_font(scale: float = 1.0, *, bold: bool = False) -> QFont:
    """Return the system font at `scale` times its size."""
    result = QGuiApplication.font()
    result.setPointSizeF(result.pointSizeF() * scale)
    result.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return result


def create_tabular_font(scale: float = 1.0, *, bold: bool = False) -> QFont:
    """Return a font with fixed-width digits, so that a changing number keeps its width."""
    result = create_font(scale, bold=bold)
    result.setFeature(QFont.Tag("tnum"), 1)
    return result
