"""The evaluation dataset: photos to enroll, and clips that are labeled by their parent directory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from elfie.errors import ElfieError
from elfie.gallery.batch import enroll_people
from elfie.gallery.database import GalleryError
from elfie.gallery.gallery import Gallery
from elfie.gallery.names import get_name_key
from elfie.media.directories import VIDEO_SUFFIXES, list_photos, list_subdirectories
from elfie.media.sources import open_source
from elfie.progress import ProgressCallback

_CLIP_SUFFIXES = VIDEO_SUFFIXES | {".gif"}


@dataclass(frozen=True)
class Clip:
    """A labeled clip. `true_name` is a gallery name, or None for an impostor. `frame_count` is from the metadata."""

    path: Path
    true_name: str | None
    frame_count: int


@dataclass
class IssueLog:
    """Messages about excluded photos and clips (`failures`) and non-errors (`notes`). `on_message` receives each."""

    on_message: Callable[[str], object] = lambda _: None
    failures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add_failure(self, message: str) -> None:
        self.failures.append(message)
        self.on_message(message)

    def add_note(self, message: str) -> None:
        self.notes.append(message)
        self.on_message(f"note: {message}")

    @contextmanager
    def record_errors(self) -> Iterator[None]:
        """Suppress an `ElfieError` in the block and add it to `failures`."""
        try:
            yield
        except GalleryError:
            raise  # It would recur for every other item.
        except ElfieError as error:
            self.add_failure(str(error))


def list_person_directories(directory: Path, content_type: str) -> list[Path]:
    """Return the subdirectories of `directory`. If there are none, raise an error that names `content_type`."""
    if not (person_directories := list_subdirectories(directory)):
        raise ElfieError(f"{directory}: it should hold a folder of {content_type} for each person, but has no folders")
    return person_directories


def enroll_directories(
    gallery: Gallery, person_directories: list[Path], issue_log: IssueLog, progress: ProgressCallback | None = None
) -> None:
    """Enroll each directory's photos under its name. `progress` counts photos.

    Raise `ElfieError` if `gallery` is still empty afterward.
    """
    photos_by_name = {}
    for directory in person_directories:
        with issue_log.record_errors():
            if photos := list_photos(directory):
                photos_by_name[directory.name] = photos
            else:
                issue_log.add_note(f"{directory}: no photos in this folder")
    for result in enroll_people(gallery, photos_by_name, progress):
        for reason in result.skipped:
            issue_log.add_failure(reason)
    if not gallery.people():
        raise ElfieError(f"{person_directories[0].parent}: nobody could be enrolled from these photos")


def find_clips(person_directories: list[Path], gallery: Gallery, issue_log: IssueLog) -> list[Clip]:
    """Return the videos and frame directories that can be opened. A person who is not in `gallery` is an impostor."""
    names_by_key = {get_name_key(person.name): person.name for person in gallery.people()}
    clips = []
    for directory in person_directories:
        with issue_log.record_errors():
            for path in _list_clip_paths(directory, issue_log):
                with issue_log.record_errors(), open_source(path) as source:
                    clips.append(Clip(path, names_by_key.get(get_name_key(directory.name)), source.frame_count or 0))
    return clips


def _list_clip_paths(directory: Path, issue_log: IssueLog) -> list[Path]:
    clip_paths = list_subdirectories(directory)
    ignored_paths: list[Path] = []
    for path in sorted(directory.glob("[!.]*")):
        if not path.is_dir():
            (clip_paths if path.suffix.lower() in _CLIP_SUFFIXES else ignored_paths).append(path)
    if ignored_paths:
        remainder = f" and {len(ignored_paths) - 1} more" if ignored_paths[1:] else ""
        issue_log.add_note(f"{ignored_paths[0]}{remainder}: passed over; a clip is a video, or a folder of frames")
    elif not clip_paths:
        issue_log.add_note(f"{directory}: no clips in this folder")
    return clip_paths
