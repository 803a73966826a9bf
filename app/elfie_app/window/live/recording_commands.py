"""The commands that save the video: a snapshot of one frame, and an annotated copy of a recording."""

from functools import partial
from pathlib import Path

import cv2
from PyQt6.QtCore import QObject
from PyQt6.QtWidgets import QCheckBox, QWidget

from elfie.array_types import Image
from elfie.errors import ElfieError
from elfie.filesystem import atomic_write
from elfie.options import BlurMode
from elfie.pipeline.results import Result
from elfie_app.window.actions import Actions, bind_actions
from elfie_app.window.qt_utils import assert_not_none
from elfie_app.window.session.frame_model import FrameModel
from elfie_app.window.session.notifications import Notifier
from elfie_app.window.session.video_exporter import VideoExporter
from elfie_app.window.session.workers import Job, Worker
from elfie_app.window.widgets.dialogs import PromptDialog, choose_output_path, create_combo_box

_BLUR_OPTIONS = {
    "Show every face": None,
    "Hide every face that is not named": BlurMode.UNKNOWN,
    "Hide all faces": BlurMode.ALL,
}


class VideoExportDialog(PromptDialog):
    def __init__(self, parent: QWidget, file_name: str) -> None:
        blur_box, labels_box = create_combo_box("Faces", list(_BLUR_OPTIONS)), QCheckBox("Draw boxes and names")
        text = f"Elfie writes a copy of {file_name} in the background, with its sound. Watch it before you share it."
        super().__init__(parent, "Export the video", text, "Export…", blur_box, labels_box)
        self.blur_box, self.labels_box = blur_box, labels_box
        blur_box.currentIndexChanged.connect(self._update_labels_box)
        self._update_labels_box()

    @property
    def blur(self) -> BlurMode | None:
        return _BLUR_OPTIONS[self.blur_box.currentText()]

    def _update_labels_box(self) -> None:
        # A name would identify a hidden face, and a copy with neither names nor hidden faces is pointless.
        self.labels_box.setChecked(self.blur is not BlurMode.ALL)
        self.labels_box.setEnabled(self.blur is not None)


class RecordingCommands(QObject):
    def __init__(
        self, window: QWidget, actions: Actions, frame_model: FrameModel, exporter: VideoExporter, notifier: Notifier
    ) -> None:
        super().__init__(window)
        self._window, self._actions, self._frame_model = window, actions, frame_model
        self._exporter, self._notifier = exporter, notifier
        self._snapshot_worker = Worker("snapshot", notifier.show_warning)
        bind_actions({actions.save_snapshot: self._save_snapshot, actions.export_video: self._show_export_dialog})
        frame_model.changed.connect(self._update_snapshot_action)
        exporter.changed.connect(self._update_export_action)
        self._update_snapshot_action()
        self._update_export_action()

    def close(self) -> None:
        self._snapshot_worker.close()

    def _update_snapshot_action(self) -> None:
        self._actions.save_snapshot.setEnabled(self._frame_model.captured_frame is not None)

    def _update_export_action(self) -> None:
        self._actions.export_video.setEnabled(self._exporter.can_export)

    def _save_snapshot(self) -> None:
        # Copied before the file dialog opens, since the video keeps playing.
        frame = assert_not_none(self._frame_model.captured_frame).frame
        result = Result(frame.index, frame.time, self._frame_model.located_faces)
        if path := self._choose_path("Save Snapshot", "snapshot.png", self._exporter.source_path):
            task = partial(_write_snapshot, frame.image, result, path)
            self._snapshot_worker.submit(task, self._on_saved, job=Job(is_cancellable=False))

    def _show_export_dialog(self) -> None:
        if source_path := self._exporter.source_path:
            dialog = VideoExportDialog(self._window, source_path.name)
            dialog.open_with_callback(
                lambda: self._export_video(source_path, dialog.blur, dialog.labels_box.isChecked())
            )

    def _export_video(self, source_path: Path, blur: BlurMode | None, has_labels: bool) -> None:
        default_name = f"{source_path.stem}-{'blurred' if blur else 'annotated'}.mp4"
        if path := self._choose_path("Export Video", default_name, source_path):
            self._exporter.export_video(source_path, path, blur, has_labels)

    def _choose_path(self, title: str, default_name: str, source_path: Path | None) -> Path | None:
        path = choose_output_path(self._window, title, default_name)
        if path and source_path and path.exists() and source_path.exists() and path.samefile(source_path):
            self._notifier.show_warning(f"{path.name} is the file that is open. Choose another name.")
            return None
        return path

    def _on_saved(self, path: Path) -> None:
        self._notifier.confirmed.emit(f"Saved {path}")


def _write_snapshot(image: Image, result: Result, path: Path, _: Job) -> Path:
    from elfie.pipeline.annotate import annotate

    is_encoded, data = cv2.imencode(
        ".jpg" if path.suffix.lower() in (".jpg", ".jpeg") else ".png", annotate(image, result)
    )
    if not is_encoded:
        raise ElfieError(f"{path}: the image could not be encoded")
    with atomic_write(path) as temporary_path:
        temporary_path.write_bytes(data.tobytes())
    return path
