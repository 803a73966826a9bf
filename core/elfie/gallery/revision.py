"""Detect changes to a gallery, cheaply enough to poll on every frame."""

import time
from contextlib import suppress
from pathlib import Path

from elfie.gallery.database import LOCK_TIMEOUT_SECONDS, GalleryError, open_read_transaction

# Two writes this close together may get the same modification time, on the coarsest file systems.
_MTIME_RESOLUTION_SECONDS = 3.0


class RevisionMonitor:
    """Opens the database only if the file may have changed. The constructor raises `GalleryError` for a bad file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._cached = self._read_revision(LOCK_TIMEOUT_SECONDS)

    def get_revision(self) -> int:
        """Return the current revision, or the cached one while a writer holds the lock."""
        signature, _ = self._cached
        if signature is None or signature != self._get_file_signature():
            with suppress(GalleryError):
                self._cached = self._read_revision(timeout_seconds=0)
        return self._cached[1]

    def _read_revision(self, timeout_seconds: float) -> tuple[tuple[float, ...] | None, int]:
        signature = self._get_file_signature()
        with open_read_transaction(self._path, timeout_seconds) as connection:
            return signature, connection.execute("SELECT ifnull(max(revision), 0) FROM state").fetchone()[0]

    def _get_file_signature(self) -> tuple[float, ...] | None:
        """Return file metadata that the next write will change, or None if the last write was too recent for that."""
        try:
            status = self._path.stat()
        except OSError:
            return ()
        is_stable = time.time() - status.st_mtime > _MTIME_RESOLUTION_SECONDS
        return (status.st_ino, status.st_size, status.st_mtime) if is_stable else None
