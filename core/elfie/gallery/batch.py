"""Enroll several people."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from elfie.errors import ElfieError
from elfie.gallery.gallery import Gallery
from elfie.gallery.names import get_name_key, normalize_name
from elfie.gallery.results import EnrollmentResult
from elfie.progress import ProgressCallback, scale_progress


def enroll_people(
    gallery: Gallery,
    photos_by_name: Mapping[str, Sequence[Path]],
    progress: ProgressCallback | None = None,
    *,
    force: bool = False,
) -> Iterator[EnrollmentResult]:
    """Enroll each person, and yield their result once it is on disk. `progress` counts photos.

    An invalid name or photo is reported in the result. `GalleryError` and `Cancelled` end the batch, and the people
    already yielded stay enrolled.
    """
    total_count = sum(map(len, photos_by_name.values()))
    done_count = 0
    # Spellings of one name are enrolled together, so that their photos are validated together.
    people_by_key: dict[str, tuple[str, list[Path]]] = {}
    for name, paths in photos_by_name.items():
        people_by_key.setdefault(get_name_key(name), (name, []))[1].extend(paths)
    for name, photos in people_by_key.values():
        person_progress = scale_progress(progress, done_count, done_count + len(photos), total_count)
        done_count += len(photos)
        try:
            normalize_name(name)
        except ElfieError as error:
            yield EnrollmentResult(name, skipped=tuple(f"{photo}: {error}" for photo in photos), name_error=str(error))
        else:
            yield gallery.enroll(name, photos, person_progress, force=force)
