"""Elfie's per-user directories, and atomic file writes."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from weakref import WeakSet

import platformdirs

from elfie.errors import ElfieError

USER_DIRECTORIES = platformdirs.PlatformDirs("elfie", appauthor=False)

_PRIVATE_MODE = 0o600
_pending_directories: WeakSet[TemporaryDirectory[str]] = WeakSet()


def get_default_gallery_path() -> Path:
    """Return ELFIE_GALLERY, or else a file in the user's data directory."""
    configured_path = os.environ.get("ELFIE_GALLERY")
    return Path(configured_path) if configured_path else USER_DIRECTORIES.user_data_path / "gallery.elfie"


def resolve_gallery_path(path: str | Path | None) -> Path:
    """Return `path`, or the default if it is None, as an absolute path."""
    return (get_default_gallery_path() if path is None else Path(path)).expanduser().absolute()


@contextmanager
def atomic_write(path: Path, *, create_parents: bool = False, is_private: bool = True) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` if the block succeeds. Raise `ElfieError` for any `OSError`.

    The file gets mode 0600, as it may contain names or faces, unless `is_private` is false.
    """
    try:
        if create_parents:
            path.parent.mkdir(parents=True, exist_ok=True)
        temporary_directory = TemporaryDirectory(prefix=".elfie-", dir=path.parent, ignore_cleanup_errors=True)
        _pending_directories.add(temporary_directory)
        with temporary_directory as directory:
            temporary_path = Path(directory) / path.name
            yield temporary_path
            if is_private:
                _restrict_permissions(temporary_path)
            # Without this, a power failure can leave an empty file in place of the old one.
            with temporary_path.open("r+b") as file:
                os.fsync(file.fileno())
            temporary_path.replace(path)
    except OSError as error:
        raise ElfieError(f"{path}: cannot be written: {error.strerror or error}") from error


def delete_pending_writes() -> None:
    """Delete the temporary files of every unfinished `atomic_write`. Call it before `os._exit`, which skips cleanup."""
    for temporary_directory in list(_pending_directories):
        temporary_directory.cleanup()


def open_private_descriptor(path: str, flags: int) -> int:
    """Open `path` with mode 0600, even if it exists. Pass this as the `opener` of `open`."""
    descriptor = os.open(path, flags, _PRIVATE_MODE)
    if stat.S_ISREG(os.fstat(descriptor).st_mode):
        _restrict_permissions(Path(path))
    return descriptor


def _restrict_permissions(path: Path) -> None:
    # FAT and some network file systems have no modes, and refuse the call.
    with suppress(PermissionError):
        path.chmod(_PRIVATE_MODE)
