"""Select the face to enroll from each of one person's photos and videos."""

import os
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from elfie.array_types import Image
from elfie.errors import ElfieError
from elfie.gallery.analysis import AnalyzedPortrait, PhotoAnalysis, analyze_photo, select_face_index
from elfie.gallery.video import analyze_video
from elfie.media.directories import expand_paths, is_video_path
from elfie.parallel import map_in_threads
from elfie.progress import ProgressCallback, scale_progress

if TYPE_CHECKING:
    from elfie.engines.engine import Engine


class SelectedPhoto(NamedTuple):
    """The face to enroll from `analysis`."""

    analysis: PhotoAnalysis
    face: AnalyzedPortrait


@dataclass
class PhotoSelection:
    """`already_there` holds labels. Each line of `skipped` names a photo and the reason."""

    selected: list[SelectedPhoto] = field(default_factory=list)
    already_there: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def normalize_inputs(photos: object) -> tuple[list[Path | Image], list[str]]:
    """Convert the `photos` argument of `Gallery.enroll` to files and arrays. Also return `PhotoListing.notes`."""
    is_collection = (
        photos.ndim == 4
        if isinstance(photos, np.ndarray)
        else isinstance(photos, Iterable) and not isinstance(photos, str | bytes | bytearray | os.PathLike)
    )
    inputs: list[Path | Image] = []
    notes: list[str] = []
    for item in photos if is_collection and isinstance(photos, Iterable) else [photos]:
        if isinstance(item, np.ndarray):
            inputs.append(item)
        elif isinstance(item, str | os.PathLike):
            listing = expand_paths([Path(os.fsdecode(item))])
            inputs += listing.paths
            notes += listing.notes
        else:
            raise ElfieError(f"photos must be paths or BGR arrays, got {type(item).__name__}")
    return inputs, notes


def select_photos(
    engine: Engine,
    inputs: Sequence[Path | Image],
    stored: Sequence[AnalyzedPortrait],
    stored_digests: Container[bytes],
    progress: ProgressCallback | None,
) -> PhotoSelection:
    """Select faces from `inputs`, for a person who has `stored` from photos with `stored_digests`."""
    selection = PhotoSelection()
    analyses: dict[bytes, PhotoAnalysis] = {}
    videos = {index: item for index, item in enumerate(inputs) if isinstance(item, Path) and is_video_path(item)}
    photo_indices = [index for index in range(len(inputs)) if index not in videos]

    def try_analyze_photo(index: int) -> PhotoAnalysis | str:
        """Return the analysis, or the error message."""
        label = f"photo {index + 1}" if isinstance(inputs[index], np.ndarray) else None
        try:
            return analyze_photo(engine, inputs[index], label, stored_digests)
        except ElfieError as error:
            return str(error)

    def add_analysis(result: PhotoAnalysis | str) -> None:
        if isinstance(result, str):
            selection.skipped.append(result)
        elif result.source_digest in stored_digests or result.source_digest in analyses:
            selection.already_there.append(result.label)
        elif not result.faces:
            selection.skipped.append(f"{result.label}: no face found")
        else:
            analyses[result.source_digest] = result

    with map_in_threads(try_analyze_photo, photo_indices) as results:
        for done_count, result in enumerate(results, 1):
            add_analysis(result)
            if progress:
                progress(done_count, len(inputs))
    for done_count, path in enumerate(videos.values(), len(photo_indices)):
        references = [*stored, *(item.faces[0] for item in analyses.values() if len(item.faces) == 1)]
        video_progress = scale_progress(progress, done_count, done_count + 1, len(inputs))
        try:
            for analysis in analyze_video(engine, path, references, video_progress):
                add_analysis(analysis)
        except ElfieError as error:
            add_analysis(str(error))

    # The least ambiguous photos come first, so that they are references for the group photos.
    for analysis in sorted(analyses.values(), key=lambda item: (len(item.faces) > 1, item.primary_index is None)):
        index = select_face_index(engine, analysis, [*stored, *(photo.face for photo in selection.selected)])
        if index is None:
            selection.skipped.append(
                f"{analysis.label}: {len(analysis.faces)} faces and no clear subject; crop the photo to one of them"
            )
        else:
            selection.selected.append(SelectedPhoto(analysis, analysis.faces[index]))
    return selection
