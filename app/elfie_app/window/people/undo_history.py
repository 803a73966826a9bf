"""The undo stack for gallery edits. It is in memory only, so deleted photos leave the disk at once."""

from collections import defaultdict
from functools import partial
from typing import NamedTuple

from PyQt6.QtCore import QObject
from PyQt6.QtGui import QAction

from elfie.errors import ElfieError
from elfie.gallery.changes import GalleryChange
from elfie.gallery.database import GalleryError
from elfie.gallery.gallery import Gallery
from elfie_app.window.formatting import escape_label
from elfie_app.window.session.gallery_controller import GalleryController
from elfie_app.window.session.notifications import Notification, NotificationAction, Notifier, log_and_format_error
from elfie_app.window.session.workers import Job

_NOTIFICATION_TOPIC = "undo"


class _UndoEntry(NamedTuple):
    description: str
    change: GalleryChange


class UndoHistory(QObject):
    """Keeps one stack for each gallery. `undo_action` reverts the active gallery's latest edit."""

    def __init__(self, undo_action: QAction, galleries: GalleryController, notifier: Notifier) -> None:
        super().__init__(undo_action)
        self._undo_action, self._galleries, self._notifier = undo_action, galleries, notifier
        self._stacks: defaultdict[Gallery, list[_UndoEntry]] = defaultdict(list)
        undo_action.triggered.connect(self._undo_latest_change)
        galleries.switched.connect(self._on_latest_change_replaced)
        self._on_latest_change_replaced()

    def add_change(self, gallery: Gallery, description: str, change: GalleryChange) -> None:
        """Push an edit of `gallery`, and show `description` with an Undo button."""
        self._stacks[gallery].append(_UndoEntry(description, change))
        if gallery is self._galleries.gallery:
            self._on_latest_change_replaced()
            action = NotificationAction("Undo", self._undo_action.trigger)
            self._notifier.notified.emit(Notification(description, action=action, topic=_NOTIFICATION_TOPIC))

    def _on_latest_change_replaced(self) -> None:
        stack = self._stacks[self._galleries.gallery]
        self._undo_action.setEnabled(bool(stack))
        self._undo_action.setText(f"&Undo: {escape_label(stack[-1].description, 40)}" if stack else "&Undo")
        self._notifier.withdrawn.emit(_NOTIFICATION_TOPIC)

    def _undo_latest_change(self) -> None:
        stack = self._stacks[self._galleries.gallery]
        entry = stack.pop()
        self._on_latest_change_replaced()

        def on_finished(error_message: str | None) -> None:
            if error_message:
                self._notifier.show_warning(error_message)
            else:
                self._notifier.confirmed.emit(f"Undone: {entry.description}")

        def on_write_failed(message: str) -> None:
            stack.append(entry)  # it holds the only copy of the deleted photos, and a retry may succeed
            self._on_latest_change_replaced()
            self._notifier.show_warning(message)

        job = Job("Undoing", is_cancellable=False)
        self._galleries.submit_job(job, partial(_revert_change, entry.change), on_finished, on_write_failed)


def _revert_change(change: GalleryChange, gallery: Gallery, _: Job) -> str | None:
    """Return an error message if `change` can never be reverted. Raise `GalleryError` if the write fails."""
    try:
        gallery.undo(change)
    except GalleryError:
        raise
    except ElfieError as error:
        return log_and_format_error(error)
    return None
