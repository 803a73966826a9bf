"""Find photos in directories."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from elfie.errors import ElfieError
from elfie.media.photos import PHOTO_SUFFIXES, has_photo_content

_VIDEO_SUFFIXES = ".3gp .avi .flv .h264 .m2ts .m4v .mjpeg .mkv .mov .mp4 .mpeg .mpg .mts .ogv .ts .webm .wmv"
_RAW_SUFFIXES = ".arw .cr2 .cr3 .crw .dng .nef .nrw .orf .pef .raf .raw .rw2 .srw .x3f"
_OTHER_IMAGE_SUFFIXES = ".exr .hdr .j2k .jp2 .jpf .jpx .jxr .pcx .psd .qoi .tga .xcf"

VIDEO_SUFFIXES = frozenset(_VIDEO_SUFFIXES.split())
_UNSUPPORTED_PHOTO_SUFFIXES = frozenset(_RAW_SUFFIXES.split() + _OTHER_IMAGE_SUFFIXES.split())
_COPY_NUMBER_PATTERN = re.compile(r"(_[0-9]+| *\([0-9]+\))+$")
# File names that cameras and apps generate, hexadecimal ids, and names without letters.
_GENERATED_STEM_PATTERN = re.compile(
    r"""(img|image|photo|pic|picture|frame|scan|untitled|screenshot|screen\ shot|whatsapp\ image|signal
        |_?dsc[nf]?|_mg|dji|gopr|mvimg|pxl|win)([\W_]*\d.*)?
    |p\d{7}|[0-9a-f-]{16,}|[\W\d_]*""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass
class PhotoListing:
    """Each line of `notes` names a video or directory that was not used, and the reason."""

    paths: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class PeopleListing:
    """`notes` are as in `PhotoListing`. `unnamed_paths` are photos whose file name is not a person's name."""

    photos_by_name: dict[str, list[Path]] = field(default_factory=dict)
    unnamed_paths: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def describe_unnamed_photos(self) -> list[str]:
        return [f"{path}: the file is not named after a person" for path in self.unnamed_paths]


def is_video_path(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def is_photo_file(path: Path) -> bool:
    """Return whether `path` looks like a photo, by its suffix or content. Its format may be unsupported."""
    suffix = path.suffix.lower()
    if suffix in PHOTO_SUFFIXES or suffix in _UNSUPPORTED_PHOTO_SUFFIXES:
        return True
    return not is_video_path(path) and has_photo_content(path)


def expand_paths(paths: Iterable[Path]) -> PhotoListing:
    """Replace each directory in `paths` with the photos in it and in its subdirectories.

    A directory without photos is kept, so that reading it reports an error.
    """
    listing = PhotoListing()
    for path in paths:
        listing.paths += (path.is_dir() and _find_photos(path, listing.notes, set())) or [path]
    return listing


def find_people(directory: Path) -> PeopleListing:
    """Assign photos to people: by the name of a subdirectory, or by file name for photos directly in `directory`.

    Ada_2.jpg and "Ada (2).jpg" belong to Ada.
    """
    listing = PeopleListing()
    for path in _list_entries(directory):
        if path.is_dir():
            name, photos = path.name, _find_photos(path, listing.notes, {directory.resolve()})
            if not photos:
                listing.notes.append(f"{path}: no photos in this directory")
        else:
            name, photos = _COPY_NUMBER_PATTERN.sub("", path.stem), _find_photos(path, listing.notes, set())
            if photos and _GENERATED_STEM_PATTERN.fullmatch(name):
                listing.unnamed_paths.append(path)
                continue
        if photos:
            listing.photos_by_name.setdefault(name, []).extend(photos)
    return listing


def _find_photos(path: Path, notes: list[str], visited_directories: set[Path]) -> list[Path]:
    """Return the non-hidden photos at or below `path`, and append to `notes`."""
    if not path.is_dir():
        if is_video_path(path):
            notes.append(f"{path}: skipped; a video is enrolled only when it is given by itself")
        return [path] if is_photo_file(path) else []
    # Symbolic links may form a cycle.
    if path.resolve() in visited_directories:
        return []
    visited_directories.add(path.resolve())
    try:
        entries = _list_entries(path)
    except ElfieError as error:
        notes.append(str(error))
        return [path]  # so that it counts as a failure
    return [photo for entry in entries for photo in _find_photos(entry, notes, visited_directories)]


def list_photos(directory: Path) -> list[Path]:
    """Return the non-hidden photos directly in `directory`, in natural order: 2.jpg before 10.jpg."""
    return [path for path in _list_entries(directory) if path.suffix.lower() in PHOTO_SUFFIXES and not path.is_dir()]


def list_subdirectories(directory: Path) -> list[Path]:
    """Return the non-hidden directories directly in `directory`, in natural order."""
    return [path for path in _list_entries(directory) if path.is_dir()]


def list_photos_by_person(directory: Path) -> dict[str, list[Path]]:
    """Return the photos of each subdirectory that has any, by the subdirectory's name."""
    return {person.name: photos for person in list_subdirectories(directory) if (photos := list_photos(person))}


def _list_entries(directory: Path) -> list[Path]:
    try:
        return sorted(
            (path for path in directory.iterdir() if not path.name.startswith(".")), key=_get_natural_sort_key
        )
    except OSError as error:
        raise ElfieError(f"{directory}: {error.strerror}") from error


def _get_natural_sort_key(path: Path) -> tuple[str, str]:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), path.name.casefold()), path.name
