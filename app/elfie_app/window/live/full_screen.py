"""Full screen, which shows the video alone."""

from collections.abc import Sequence

from PyQt6.QtCore import QEvent, QObject, Qt
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QMainWindow, QWidget

from elfie_app.window.live.video import VideoView


class FullScreenController(QObject):
    """Hides `widgets` while `window` is full screen, whether `action` or the window manager made it so."""

    def __init__(self, window: QMainWindow, action: QAction, video: VideoView, widgets: Sequence[QWidget]) -> None:
        super().__init__(window)
        self._window, self._action, self._video, self._widgets = window, action, video, widgets
        self._is_full_screen = False
        action.triggered.connect(self._toggle_state)
        video.double_clicked.connect(self._toggle_state)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if event and event.type() is QEvent.Type.WindowStateChange:
            self._update_widgets()
        return False

    def _toggle_state(self) -> None:
        self._window.setWindowState(self._window.windowState() ^ Qt.WindowState.WindowFullScreen)

    def _update_widgets(self) -> None:
        is_full_screen = self._window.isFullScreen()
        self._action.setChecked(is_full_screen)
        if is_full_screen != self._is_full_screen:
            self._is_full_screen = is_full_screen
            for widget in self._widgets:
                widget.setHidden(is_full_screen)
            self._video.setFocus()
            self._video.show_hint("Press Esc to leave full screen" if is_full_screen else "")
