"""The photos that the enrollment dialog displays, and their analysis on a worker thread."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtGui import QImage

from elfie.array_types import Image
from elfie.errors import ElfieError
from elfie.faces.face import Portrait
from elfie.faces.portrait import extract_thumbnail
from elfie.faces.quality import QualityIssue, find_quality_issues
from elfie.gallery.analysis import AnalyzedPortrait, PhotoAnalysis, analyze_photo, analyze_portrait, select_face_index
from elfie.gallery.validation import validate_enrollment
from elfie.gallery.video import analyze_video
from elfie.geometry import Box
from elfie.identity.templates import TemplateSet
from elfie.media.directories import is_video_path
from elfie_app.window.qt_utils import convert_to_qimage
from elfie_app.window.session.workers import Job

if TYPE_CHECKING:
    from elfie.engines.engine import Engine

PREVIEW_YAWS = range(90, -91, -5)
_PREVIEW_SIZE = 200


@dataclass(frozen=True, eq=False)
class FaceCrop:
    """One face's portrait, with its thumbnail and quality issues."""

    portrait: Portrait
    thumbnail: QImage
    quality_issues: tuple[QualityIssue, ...]

    @classmethod
    def from_portrait(cls, portrait: Portrait) -> FaceCrop:
        return cls(portrait, convert_to_qimage(extract_thumbnail(portrait)), find_quality_issues(portrait))


@dataclass(frozen=True, eq=False)
class GroupPhoto:
    """A photo with several faces. `boxes` are in the pixel coordinates of `scaled_image`."""

    scaled_image: Image
    boxes: Sequence[Box]
    crops: list[FaceCrop]


@dataclass(eq=False)
class PhotoCandidate:
    """One photo in the dialog. If `crop` is None, either `error_message` is set or no face of `group` is selected."""

    label: str
    crop: FaceCrop | None = None
    group: GroupPhoto | None = None
    preview: QImage | None = None
    error_message: str = ""
    detail: str = ""
    source_digest: bytes | None = None
    stored_id: int | None = None
    is_confirmed: bool = False


@dataclass(frozen=True, eq=False)
class PhotoValidation:
    """The library's `Validation` in terms of portraits, with one light-field preview per yaw of PREVIEW_YAWS.

    `upright_crops` replaces each portrait that was rotated; `outliers` contains the replacements.
    """

    outliers: frozenset[Portrait] = frozenset()
    is_ambiguous: bool = False
    duplicate_name: str | None = None
    previews: Sequence[Image] = ()
    upright_crops: Mapping[Portrait, FaceCrop] = field(default_factory=dict)


class PhotoAnalyzer:
    """Analyzes and validates photos with one `engine`, extracting each portrait's features once. Not thread-safe."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._analyzed_portraits: dict[Portrait, AnalyzedPortrait] = {}

    def create_candidates(self, path: Path, references: Sequence[Portrait], job: Job) -> list[PhotoCandidate]:
        """Analyze the photo or video at `path`. In a group, select the match for `references` or the primary face."""
        engine, reference_items = self.engine, self._analyze_portraits(references)
        is_video = is_video_path(path)
        try:
            if is_video:
                analyses = analyze_video(engine, path, reference_items, job.report_progress)
            else:
                analyses = [analyze_photo(engine, path)]
        except ElfieError as error:
            message = "Cannot be used" if is_video else "Cannot be read"
            return [PhotoCandidate(path.name, error_message=message, detail=str(error))]
        return [self._create_candidate(path.name, analysis, reference_items) for analysis in analyses]

    def validate_portraits(
        self,
        templates: TemplateSet,
        name: str | None,
        stored: Sequence[Portrait],
        new: Sequence[Portrait],
        confirmed: Collection[Portrait],
    ) -> PhotoValidation:
        """Validate `new` portraits for the enrolled person `name`, who has `stored`, or for a new person if None."""
        from elfie.lightfield.preview import LightFieldPreview  # imports numba, which would delay startup

        engine = self.engine
        stored_items, new_items, confirmed_items = map(self._analyze_portraits, (stored, new, confirmed))
        items = [*stored_items, *new_items]
        validation = validate_enrollment(engine, templates, name, stored_items, new_items, confirmed_items)
        previews = []
        if aligned_faces := [item.features.aligned_face for item in items if item not in validation.outliers]:
            preview = LightFieldPreview(engine.preview_basis, aligned_faces)
            previews = [preview.render_image(yaw, 0) for yaw in PREVIEW_YAWS]
        return PhotoValidation(
            frozenset(item.portrait for item in validation.outliers),
            validation.is_ambiguous,
            validation.duplicate_name,
            previews,
            {
                portrait: FaceCrop.from_portrait(item.portrait)
                for portrait, item in zip((*stored, *new), items, strict=True)
                if item.portrait is not portrait
            },
        )

    def _create_candidate(
        self, label: str, analysis: PhotoAnalysis, references: Sequence[AnalyzedPortrait]
    ) -> PhotoCandidate:
        self._analyzed_portraits |= {face.portrait: face for face in analysis.faces}
        crops = [FaceCrop.from_portrait(face.portrait) for face in analysis.faces]
        index = select_face_index(self.engine, analysis, references)
        candidate = PhotoCandidate(label, None if index is None else crops[index], source_digest=analysis.source_digest)
        if analysis.overview is not None:
            candidate.preview = convert_to_qimage(analysis.overview, _PREVIEW_SIZE)
            candidate.group = GroupPhoto(analysis.overview, analysis.boxes, crops) if crops else None
        if not crops:
            candidate.error_message = "No face found"
        return candidate

    def _analyze_portraits(self, portraits: Collection[Portrait]) -> list[AnalyzedPortrait]:
        for portrait in portraits:
            if portrait not in self._analyzed_portraits:
                item = analyze_portrait(self.engine, portrait)
                self._analyzed_portraits |= {portrait: item, item.portrait: item}
        return [self._analyzed_portraits[portrait] for portrait in portraits]
