"""The particle filter's diagnostics for the selected face."""

from collections.abc import Sequence

import numpy as np
from PyQt6.QtCore import QEvent, QObject, QRectF, QSize, QTimer
from PyQt6.QtGui import QColor, QPainter, QPen
from PyQt6.QtWidgets import QFrame, QGridLayout, QSizePolicy, QWidget

from elfie.array_types import FloatArray, Image
from elfie.pipeline.results import FilterDiagnostics
from elfie_app.window.formatting import format_angle
from elfie_app.window.live.particle_plot import ParticlePlot
from elfie_app.window.qt_utils import assert_not_none
from elfie_app.window.session.frame_model import FrameModel
from elfie_app.window.theme.colors import get_colors
from elfie_app.window.theme.fonts import create_font, create_tabular_font
from elfie_app.window.widgets.factories import (
    STRETCH,
    ElidedLabel,
    create_column,
    create_frame,
    create_label,
    create_row,
)
from elfie_app.window.widgets.painting import (
    ALIGN_CENTER,
    ALIGN_RIGHT,
    ImageTile,
    fill_rounded_rect,
    paint_text,
    stroke_rounded_rect,
)

_UPDATE_INTERVAL_MILLISECONDS = 100
_MIN_WIDTH, _MAX_WIDTH_FRACTION = 330, 0.45
_MARGIN, _SPACING, _EIGEN_SPACING = 12, 8, 3
_PATCH_ASPECT_RATIO = 38 / 30
_MIN_TILE_HEIGHT, _MIN_TEXT_HEIGHT = 40, 200  # the latter for the heading, the captions and the values
_EIGEN_ROW_COUNT, _EIGEN_COLUMN_COUNT = 2, 4
_VALUE_NAMES = ("Yaw", "Pitch", "Roll", "Particles", "Effective size", "Frame rate", "Latency", "Recognition")


class PatchTile(ImageTile):
    """The observed patch. With the `local` engine, each area is labeled and dimmed according to its weight."""

    def __init__(self) -> None:
        super().__init__(0, 0, "What the filter sees")
        self.area_weights: FloatArray | None = None
        self.setFont(create_tabular_font(0.72, bold=True))

    def paint(self, painter: QPainter) -> None:
        super().paint(painter)
        if self.area_weights is None:
            return
        patch = self.get_image_rect()
        rows, columns = self.area_weights.shape
        width, height = patch.width() / columns, patch.height() / rows
        for (row_index, column_index), weight in np.ndenumerate(self.area_weights):
            cell = QRectF(patch.x() + column_index * width, patch.y() + row_index * height, width, height).adjusted(
                1, 1, -1, -1
            )
            fill_rounded_rect(painter, cell, 5, QColor(0, 0, 0, round(190 * (1 - float(weight)))))
            stroke_rounded_rect(painter, cell, 5, QPen(QColor(get_colors().particle), 1))
            weight_rect = QRectF(-14, -12, 28, 12).translated(cell.center().x(), cell.bottom())
            fill_rounded_rect(painter, weight_rect, 4, get_colors().scrim)
            paint_text(painter, weight_rect, f"{weight:.2f}", get_colors().on_video, ALIGN_CENTER)


class DiagnosticsPanel(QFrame):
    """Its width and its tiles follow the size of its parent. Images and directions are mirrored as the video is."""

    def __init__(self, frame_model: FrameModel) -> None:
        super().__init__()
        self._frame_model = frame_model
        self.observed = PatchTile()
        self.rendered = ImageTile(0, 0, "The leading person's light-field in the same pose")
        self.eigen_tiles = [
            ImageTile(0, 0, f"Eigen light-field {index + 1}") for index in range(_EIGEN_ROW_COUNT * _EIGEN_COLUMN_COUNT)
        ]
        self.particle_plot = ParticlePlot()
        self._observed_caption, self._rendered_caption, eigen_caption = (
            ElidedLabel(create_font(0.85), "muted", ALIGN_CENTER) for _ in range(3)
        )
        eigen_caption.set_text("Eigen light-fields")
        self.value_labels = {name: ElidedLabel(create_tabular_font(0.9), "text", ALIGN_RIGHT) for name in _VALUE_NAMES}
        self.value_labels["Effective size"].setToolTip("The effective sample size: 1 / Σ weight²")
        eigen_grid = QGridLayout()
        eigen_grid.setSpacing(_EIGEN_SPACING)
        for index, tile in enumerate(self.eigen_tiles):
            eigen_grid.addWidget(tile, *divmod(index, _EIGEN_COLUMN_COUNT))
        tile_row = create_row(
            create_column(self.observed, self._observed_caption, spacing=3),
            create_column(self.rendered, self._rendered_caption, spacing=3),
            create_column(eigen_grid, eigen_caption, spacing=3),
            spacing=_SPACING,
        )
        rows = [
            create_row(create_label(name, "caption"), value, spacing=2) for name, value in self.value_labels.items()
        ]
        self._values = create_frame("plain", create_column(*rows[:3], 4, *rows[3:5], 4, *rows[5:], STRETCH, spacing=1))
        plot_row = create_row(self.particle_plot, self._values, spacing=12)
        layout = create_column(
            create_label("Inside the filter", "strong"), tile_row, plot_row, spacing=7, margins=(_MARGIN, 8, _MARGIN, 6)
        )
        layout.setStretchFactor(plot_row, 1)
        self.setLayout(layout)
        # The tiles follow the panel's size, so they must not constrain it.
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(_MIN_WIDTH, 1)
        self._preferred_width = _MIN_WIDTH
        self.setProperty("kind", "sidebar")
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._update_content)
        self.hide()

    def set_enabled(self, is_enabled: bool) -> None:
        self._frame_model.set_diagnostics_enabled(is_enabled)
        self.setVisible(is_enabled)
        if is_enabled:
            self._timer.start(_UPDATE_INTERVAL_MILLISECONDS)
            self._update_content()
        else:
            self._timer.stop()

    def scale_with(self, container: QWidget) -> None:
        """Resize whenever `container`, which holds the video and this panel, does."""
        container.installEventFilter(self)

    def sizeHint(self) -> QSize:
        return QSize(self._preferred_width, 1)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if event and event.type() is QEvent.Type.Resize and isinstance(watched, QWidget):
            self._update_sizes(watched.width(), watched.height())
        return False

    def _update_sizes(self, available_width: int, height: int) -> None:
        width = max(min(height, round(_MAX_WIDTH_FRACTION * available_width)), _MIN_WIDTH)
        self._preferred_width = width
        self.updateGeometry()
        tile_width = (width - 2 * _MARGIN - 2 * _SPACING - 1) // 4
        tile_height = max(min(round(tile_width * _PATCH_ASPECT_RATIO), height - _MIN_TEXT_HEIGHT), _MIN_TILE_HEIGHT)
        for tile in (self.observed, self.rendered):
            tile.setFixedSize(tile_width, tile_height)
        for tile in self.eigen_tiles:
            tile.setFixedSize(
                (2 * tile_width + _EIGEN_SPACING) // _EIGEN_COLUMN_COUNT - _EIGEN_SPACING,
                (tile_height + _EIGEN_SPACING) // _EIGEN_ROW_COUNT - _EIGEN_SPACING,
            )
        assert_not_none(self._values.layout()).setSpacing(max((height - tile_height - _MIN_TEXT_HEIGHT - 40) // 10, 0))
        self._values.setFixedWidth(max(round(0.3 * width), 11 * self.fontMetrics().horizontalAdvance("MM") // 2))

    def _update_content(self) -> None:
        frame_model = self._frame_model
        diagnostics, face = frame_model.diagnostics, frame_model.selected_face
        x_sign = -1 if frame_model.is_mirrored else 1
        images: Sequence[Image | None] = (
            (diagnostics.observed, diagnostics.rendered, *diagnostics.eigen_light_fields) if diagnostics else ()
        )
        for index, tile in enumerate((self.observed, self.rendered, *self.eigen_tiles)):
            image = images[index] if index < len(images) else None
            tile.set_pixels(None if image is None else image[:, ::x_sign])
        weights = diagnostics.area_weights if diagnostics else None
        self.observed.area_weights = None if weights is None else weights[:, ::x_sign]
        self.particle_plot.set_particles(diagnostics, face.box.height if face else 1.0, x_sign)
        self._observed_caption.set_text("Observed" if weights is None else "Area weights")
        self._rendered_caption.set_text((diagnostics and diagnostics.top_candidate) or "Light-field")
        values = _describe_filter(diagnostics, x_sign) if diagnostics else {}
        if fps := frame_model.stats.fps:
            values |= {"Frame rate": f"{fps:.0f} fps", "Latency": f"{frame_model.stats.latency_seconds * 1000:.0f} ms"}
        if frame_model.latest_update:
            values["Recognition"] = f"{frame_model.stats.recognition_seconds * 1000:.1f} ms"
        for name, value_label in self.value_labels.items():
            value_label.set_text(values.get(name, "–"))


def _describe_filter(diagnostics: FilterDiagnostics, x_sign: int) -> dict[str, str]:
    return {
        "Yaw": format_angle(x_sign * diagnostics.yaw, "left", "right"),
        "Pitch": format_angle(diagnostics.pitch, "up", "down"),
        "Roll": format_angle(x_sign * diagnostics.roll, "right", "left"),
        "Particles": str(len(diagnostics.particles)),
        "Effective size": f"{diagnostics.effective_sample_size:.0f}",
    }
