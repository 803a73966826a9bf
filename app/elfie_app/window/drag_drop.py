"""Classification of the paths and URLs that are dropped on the window."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from PyQt6.QtGui import QDropEvent

from elfie.media.directories import expand_paths, find_people, is_photo_file
from elfie_app.window.qt_utils import assert_not_none
from elfie_app.window.session.source_spec import is_stream_url


@dataclass
class DroppedPaths:
    """Paths by type. `people` maps names to the photos in `directories`, and `notes` name the files left out."""

    photos: list[Path] = field(default_factory=list)
    directories: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    people: dict[str, list[Path]] = field(default_factory=dict)
    galleries: list[Path] = field(default_factory=list)
    videos: list[Path] = field(default_factory=list)


def get_local_paths(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in assert_not_none(event.mimeData()).urls() if url.isLocalFile()]


def get_stream_url(event: QDropEvent) -> str | None:
    text = assert_not_none(event.mimeData()).text().strip()
    return text if is_stream_url(text) and not get_local_paths(event) else None


def classify_paths(paths: Sequence[Path]) -> DroppedPaths:
    """Classify `paths` by type. Call it on a worker thread, since it lists directories."""
    drop = DroppedPaths()
    for path in paths:
        if path.is_dir():
            drop.directories.append(path)
        elif is_photo_file(path):
            drop.photos.append(path)
        elif path.suffix.lower() == ".elfie":
            drop.galleries.append(path)
        else:
            drop.videos.append(path)
    for directory in drop.directories:
        _add_people(drop, directory)
    return drop


def _add_people(drop: DroppedPaths, directory: Path) -> None:
    """Add `directory` as a collection of people or, if it looks like one person's, under its own name."""
    listing = find_people(directory)
    photos_by_name, notes = listing.photos_by_name, listing.describe_unnamed_photos() + listing.notes
    has_direct_photos = bool(listing.unnamed_paths) or any(
        photo.parent == directory and not photo.is_dir() for photos in photos_by_name.values() for photo in photos
    )
    if has_direct_photos and (len(photos_by_name) < 2 or len(drop.directories) > 1):
        person_listing = expand_paths([directory])
        photos_by_name, notes = {directory.name: person_listing.paths}, person_listing.notes
    drop.notes += notes
    for name, photos in photos_by_name.items():
        drop.people.setdefault(name, []).extend(photos)
