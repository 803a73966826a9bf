"""The commands that select a source: a camera, a file, a stream or the demo."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QWidget

from elfie.media import cameras
from elfie_app.window.actions import Actions, bind_actions, create_menu
from elfie_app.window.formatting import escape_label
from elfie_app.window.live.stream_dialog import StreamDialog
from elfie_app.window.session.notifications import Notifier
from elfie_app.window.session.preferences import Preferences
from elfie_app.window.session.source_controller import SourceController
from elfie_app.window.session.source_spec import (
    ReopenableSpec,
    SourceKind,
    make_camera_spec,
    make_default_camera_spec,
    make_demo_spec,
    make_source_spec,
)
from elfie_app.window.session.stream_store import StreamStore
from elfie_app.window.session.workers import Worker
from elfie_app.window.widgets.dialogs import choose_directory, choose_file

_VIDEO_FILTER = (
    "Videos (*.mp4 *.m4v *.mov *.mkv *.webm *.avi *.mpg *.mpeg *.ts *.mts *.wmv *.gif *.MP4 *.MOV *.AVI *.MTS)"
)


class SourceCommands(QObject):
    """Owns the Source `menu`, and enumerates the cameras on a worker thread each time it opens."""

    def __init__(
        self,
        window: QWidget,
        actions: Actions,
        source: SourceController,
        open_source: Callable[[ReopenableSpec], None],
        preferences: Preferences,
        notifier: Notifier,
    ) -> None:
        super().__init__(window)
        self._window, self._source, self._open_source, self._preferences = window, source, open_source, preferences
        self._worker = Worker("cameras", notifier.show_warning)
        self.stream_store = StreamStore(preferences, notifier)
        self.camera_actions: list[QAction] = []
        self.menu = create_menu(
            "&Source", window, [actions.open_video, actions.open_frame_directory, actions.open_stream], [actions.demo]
        )
        self.menu.aboutToShow.connect(self.refresh_cameras)
        bind_actions(
            {
                actions.open_video: partial(
                    self._open_chosen_path, partial(choose_file, window, "Open Video", _VIDEO_FILTER)
                ),
                actions.open_frame_directory: partial(
                    self._open_chosen_path, partial(choose_directory, window, "Open a Folder of Frames")
                ),
                actions.open_stream: self.show_stream_dialog,
                actions.demo: lambda: open_source(make_demo_spec()),
                actions.leave_demo: lambda: open_source(make_default_camera_spec(preferences.get_text("camera"))),
                actions.play: source.toggle_pause,
                actions.step_back: partial(source.step_frames, -1),
                actions.step_forward: partial(source.step_frames, 1),
            }
        )
        self.refresh_cameras()

    def refresh_cameras(self) -> None:
        self._worker.submit(lambda _: [camera.name for camera in cameras.list_cameras()], self._update_camera_actions)

    def show_stream_dialog(self) -> None:
        store = self.stream_store
        prompt = StreamDialog(self._window, store.label, is_remembered=store.is_remembered)

        def open_url(url: str, should_remember: bool) -> None:
            store.save_url(url, should_remember=should_remember)
            self._open_source(make_source_spec(url))

        def open_stream() -> None:
            should_remember = prompt.remember_box.isChecked()
            if prompt.is_remembered_stream_selected():
                store.load_url(lambda url: open_url(url, should_remember))
            else:
                open_url(prompt.get_url(), should_remember)

        prompt.open_with_callback(open_stream)

    def close(self) -> None:
        self._worker.close()
        self.stream_store.close()

    def _select_camera(self, name: str) -> None:
        self._preferences.set_value("camera", name)
        self._open_source(make_camera_spec(name))

    def _open_chosen_path(self, choose_path: Callable[[], Path | None]) -> None:
        if path := choose_path():
            self._open_source(make_source_spec(path))

    def _update_camera_actions(self, names: list[str]) -> None:
        if not self.camera_actions or names != [action.data() for action in self.camera_actions]:
            for action in self.camera_actions:
                self.menu.removeAction(action)
                action.deleteLater()
            self.camera_actions = [self._create_camera_action(name) for name in names] or [
                QAction("No camera found", self)
            ]
            self.menu.insertActions(self.menu.actions()[0], self.camera_actions)
        state = self._source.state
        for action in self.camera_actions:
            action.setEnabled(bool(names))
            action.setChecked(state.kind is SourceKind.CAMERA and action.data() == state.label)

    def _create_camera_action(self, name: str) -> QAction:
        action = QAction(escape_label(name, 48), self)
        action.setData(name)
        action.setCheckable(True)
        bind_actions({action: partial(self._select_camera, name)})
        return action
