"""The bar under the video: source selection, playback controls and view toggles."""

from functools import partial

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtGui import QAction, QActionGroup, QMouseEvent
from PyQt6.QtWidgets import QFrame, QMenu, QPushButton, QSlider, QStyle, QToolButton

from elfie.formatting import format_duration
from elfie_app.window.actions import Actions, bind_actions
from elfie_app.window.formatting import SOURCE_ICONS, escape_label, escape_tooltip
from elfie_app.window.session.capture_thread import SourcePhase
from elfie_app.window.session.frame_model import FrameModel
from elfie_app.window.session.source_controller import SourceController
from elfie_app.window.theme.fonts import create_tabular_font
from elfie_app.window.theme.icons import set_icon
from elfie_app.window.widgets.factories import ElidedLabel, create_action_button, create_frame, create_label, create_row
from elfie_app.window.widgets.painting import ALIGN_RIGHT

SPEEDS = (0.25, 0.5, 1.0, 1.5, 2.0, 4.0)


class SeekSlider(QSlider):
    """A slider that moves directly to the clicked position."""

    HANDLE_RADIUS = 7

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setProperty("kind", "seek")
        self.setAccessibleName("Position in the video")

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and event.button() is Qt.MouseButton.LeftButton:
            margin = self.HANDLE_RADIUS
            offset = round(event.position().x()) - margin
            self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), offset, self.width() - 2 * margin))
        super().mousePressEvent(event)


class ControlBar(QFrame):
    def __init__(self, source: SourceController, frame_model: FrameModel, actions: Actions, source_menu: QMenu) -> None:
        super().__init__()
        self._source, self._frame_model, self._actions = source, frame_model, actions
        self.source_button = QPushButton()
        self.source_button.setProperty("kind", "picker")
        self.source_button.setAccessibleName("Source")
        self.source_button.setMenu(source_menu)
        self.seek_slider = SeekSlider()
        self.seek_slider.valueChanged.connect(self._seek_to_slider)
        self.seek_slider.sliderReleased.connect(self._on_slider_released)
        self._has_scrubbed = False
        self.speed_menu = self._create_speed_menu()
        self.speed_button = QToolButton()
        self.speed_button.setAccessibleName("Playback speed")
        self.speed_button.setToolTip("Playback speed")
        self.speed_button.setMenu(self.speed_menu)
        self.speed_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.speed_button.setFixedWidth(self.fontMetrics().horizontalAdvance("0.25×") + 18)
        self.time_label = ElidedLabel(create_tabular_font(0.9), "muted", ALIGN_RIGHT)
        buttons = map(create_action_button, (actions.step_back, actions.play, actions.step_forward))
        self._playback = create_frame(
            "plain", create_row(*buttons, 8, self.seek_slider, 6, self.time_label, 4, self.speed_button, spacing=2)
        )
        self._live_label = create_label("", "muted")
        diagnostics = create_action_button(actions.diagnostics)
        diagnostics.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        layout = create_row(
            self.source_button,
            self._playback,
            self._live_label,
            create_action_button(actions.save_snapshot),
            diagnostics,
            create_action_button(actions.settings),
            margins=(14, 7, 10, 7),
        )
        layout.setStretchFactor(self._playback, 1)
        layout.setStretchFactor(self._live_label, 1)
        self.setLayout(layout)
        self.setProperty("kind", "bar")
        self._source.changed.connect(self._on_source_changed)
        self._frame_model.changed.connect(self._on_frame_changed)
        bind_actions({actions.slower: partial(self._step_speed, -1), actions.faster: partial(self._step_speed, 1)})
        self._on_source_changed()

    def _create_speed_menu(self) -> QMenu:
        menu, group = QMenu("Spee&d", self), QActionGroup(self)
        for speed in SPEEDS:
            action = QAction(f"{speed:g}×", group)
            action.setCheckable(True)
            bind_actions({action: partial(self._source.set_speed, speed)})
        self._speed_actions = dict(zip(SPEEDS, group.actions(), strict=True))
        menu.addActions(group.actions())
        menu.addSeparator()
        menu.addActions([self._actions.slower, self._actions.faster])
        return menu

    def _step_speed(self, offset: int) -> None:
        self._source.set_speed(SPEEDS[max(min(SPEEDS.index(self._source.speed) + offset, len(SPEEDS) - 1), 0)])

    def _seek_to_slider(self) -> None:
        self._has_scrubbed = self.seek_slider.isSliderDown()
        self._source.seek(self.seek_slider.value(), is_scrubbing=self._has_scrubbed)

    def _on_slider_released(self) -> None:
        if self._has_scrubbed:
            self._seek_to_slider()

    def _on_source_changed(self) -> None:
        state, actions = self._source.state, self._actions
        self.source_button.setText(" " + escape_label(state.label, 24))
        self.source_button.setToolTip(escape_tooltip(state.label))
        set_icon(self.source_button, SOURCE_ICONS[state.kind])
        self._playback.setVisible(state.is_seekable)
        self._live_label.setHidden(state.is_seekable)
        for action in (actions.play, actions.step_back, actions.step_forward, actions.slower, actions.faster):
            action.setEnabled(state.is_seekable)
        self.speed_menu.setEnabled(state.is_seekable)
        self.speed_button.setText(f"{self._source.speed:g}×")
        self._speed_actions[self._source.speed].setChecked(True)
        is_playing = state.phase is SourcePhase.PLAYING
        actions.play.setText("&Pause" if is_playing else "&Play")
        set_icon(actions.play, "pause" if is_playing else "play")
        self.seek_slider.setEnabled(state.frame_count is not None)
        with QSignalBlocker(self.seek_slider):
            self.seek_slider.setRange(0, (state.frame_count or 1) - 1)
        self.seek_slider.setPageStep(round(5 * state.fps))
        self.time_label.setFixedWidth(
            self.time_label.fontMetrics().horizontalAdvance(self._format_position(self.seek_slider.maximum())) + 6
        )

    def _on_frame_changed(self) -> None:
        captured_frame = self._frame_model.captured_frame
        if captured_frame is None:
            self._live_label.clear()
            return
        if captured_frame.is_live:
            height, width = captured_frame.frame.image.shape[:2]
            self._live_label.setText(f"  Live · {width} × {height}")
            return
        self.time_label.set_text(self._format_position(captured_frame.frame.index))
        if not self.seek_slider.isSliderDown():
            with QSignalBlocker(self.seek_slider):
                self.seek_slider.setValue(captured_frame.frame.index)

    def _format_position(self, index: int) -> str:
        state = self._source.state
        if not state.fps:
            return ""
        duration = format_duration(state.frame_count / state.fps) if state.frame_count else "–:––:––"
        return f"{format_duration((index + 1) / state.fps)} / {duration}"
