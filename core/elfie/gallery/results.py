"""The result of enrolling one person."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from elfie.faces.face import Portrait

if TYPE_CHECKING:
    from elfie.faces.quality import QualityIssue


@dataclass(frozen=True, eq=False)
class AddedPhoto:
    """`label` is the photo's path, or "photo 3" for an array.

    `is_outlier` marks a photo that only `force` admitted. `rotation_degrees` is the clockwise rotation applied to it.
    """

    label: str
    portrait: Portrait
    quality_issues: tuple[QualityIssue, ...] = ()
    is_outlier: bool = False
    rotation_degrees: int = 0


@dataclass(frozen=True)
class EnrollmentResult:
    """`already_there` holds labels. Each line of `skipped` names a photo and the reason.

    `outlier_count` of the skipped photos failed the identity check, which `force` overrides. `duplicate_name` is
    another enrolled person whom the added photos show. `notes` name the videos and subdirectories that were left out.
    `name_error` is set, by `enroll_people` only, if `name` is invalid; then every photo is in `skipped`.
    """

    name: str
    added: tuple[AddedPhoto, ...] = ()
    already_there: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    outlier_count: int = 0
    duplicate_name: str | None = None
    notes: tuple[str, ...] = ()
    name_error: str | None = None

    @property
    def warnings(self) -> tuple[str, ...]:
        """One line for each problem of a photo that was added."""
        lines = []
        for photo in self.added:
            if photo.quality_issues:
                lines.append(f"{photo.label}: the face is {' and '.join(photo.quality_issues)}")
            if photo.is_outlier:
                lines.append(f"{photo.label}: it does not look like the other photos of {self.name}")
        return tuple(lines)
