"""Find problems in the photos that a gallery already holds."""

from collections.abc import Iterator
from dataclasses import dataclass

from elfie.gallery.analysis import analyze_portrait
from elfie.gallery.gallery import Gallery
from elfie.gallery.validation import find_duplicate_name, validate_enrollment
from elfie.progress import ProgressCallback


@dataclass(frozen=True)
class PersonAudit:
    """The indices refer to `Gallery.photos(name)`. The other fields are those of `Validation`."""

    name: str
    rotated_indices: list[int]
    outlier_indices: list[int]
    is_ambiguous: bool
    duplicate_name: str | None


def audit_gallery(gallery: Gallery, progress: ProgressCallback | None = None) -> Iterator[PersonAudit]:
    """Apply the enrollment checks to each stored person. `progress` counts templates, then people."""
    engine = gallery.engine
    templates = gallery.load_templates(engine, progress)
    for done_count, name in enumerate(templates.names, 1):
        portraits = [photo.portrait for photo in gallery.photos(name)]
        stored = [analyze_portrait(engine, portrait) for portrait in portraits]
        validation = validate_enrollment(engine, templates, name, stored, [])
        yield PersonAudit(
            name,
            [index for index, item in enumerate(stored) if item.portrait is not portraits[index]],
            [index for index, item in enumerate(stored) if item in validation.outliers],
            validation.is_ambiguous,
            find_duplicate_name(engine, templates, name, stored),
        )
        if progress:
            progress(done_count, len(templates))
