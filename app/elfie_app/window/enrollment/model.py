"""The enrollment dialog's photos. The gallery does not change until `save_person`."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal

from elfie.faces.face import Portrait
from elfie.gallery.changes import GalleryChange
from elfie.gallery.gallery import Gallery, NewPhoto, Person
from elfie.media.directories import PhotoListing, expand_paths
from elfie_app.window.enrollment.candidates import FaceCrop, PhotoAnalyzer, PhotoCandidate, PhotoValidation
from elfie_app.window.qt_utils import assert_not_none
from elfie_app.window.session.engine_manager import EngineManager
from elfie_app.window.session.gallery_controller import GalleryController
from elfie_app.window.session.workers import Job, Worker


class EnrollmentModel(QObject):
    """`person` is the person being edited, or None. `pending_paths` are analyzed in order once an engine has loaded.

    `notes` name the files in added directories that were left out.
    """

    changed = pyqtSignal()
    failed = pyqtSignal(str)

    def __init__(self, galleries: GalleryController, engines: EngineManager, person: Person | None) -> None:
        super().__init__()
        self.person = person
        self.candidates: list[PhotoCandidate] = []
        self.validation = PhotoValidation()
        self.notes: list[str] = []
        self.is_mirrored = False
        """True if the dialog displays faces mirrored, as the camera that supplies its photos is."""
        self.pending_paths: deque[Path] = deque()
        self._galleries, self._engines = galleries, engines
        self._target_name = person.name if person else None
        self._removed_ids: list[int] = []
        self._moved_photos: dict[int, str] = {}
        self._is_validated = False
        self._worker = Worker("enrollment", self.failed.emit)
        self._analyzer: PhotoAnalyzer | None = None
        self._analysis_job: Job | None = None
        self._validation_job = Job()
        engines.changed.connect(self._on_engine_changed)
        self._on_engine_changed()
        if person:
            self._worker.submit(lambda _: _load_stored_candidates(galleries.gallery, person), self._add_candidates)

    @property
    def usable_candidates(self) -> list[PhotoCandidate]:
        return [candidate for candidate in self.candidates if candidate.crop]

    @property
    def accepted_candidates(self) -> list[PhotoCandidate]:
        """The photos that the person has after saving."""
        return [candidate for candidate in self.usable_candidates if not self.is_excluded(candidate)]

    @property
    def is_busy(self) -> bool:
        """True until every new photo has been analyzed and validated."""
        return bool(self.pending_paths or (self.get_portraits(is_stored=False) and not self._is_validated))

    def set_mirrored(self, is_mirrored: bool) -> None:
        self.is_mirrored = is_mirrored
        self.changed.emit()

    def get_portraits(self, *, is_stored: bool | None = None) -> list[Portrait]:
        """Return the selected portraits: all of them if `is_stored` is None, else only the stored or the new ones."""
        return [
            candidate.crop.portrait
            for candidate in self.candidates
            if candidate.crop and is_stored in (None, candidate.stored_id is not None)
        ]

    def is_outlier(self, candidate: PhotoCandidate) -> bool:
        return candidate.crop is not None and candidate.crop.portrait in self.validation.outliers

    def is_excluded(self, candidate: PhotoCandidate) -> bool:
        """Return whether `candidate` is a new outlier, which is not saved. A stored one stays until it is removed."""
        return candidate.stored_id is None and self.is_outlier(candidate)

    def confirm_candidate(self, candidate: PhotoCandidate) -> None:
        """Accept `candidate` and the photos that match it, in addition to those accepted already."""
        for item in (candidate, *(item for item in self.usable_candidates if not self.is_outlier(item))):
            item.is_confirmed = True
        self._schedule_next_job()

    def move_candidate(self, candidate: PhotoCandidate, target_name: str) -> None:
        """Give the stored photo `candidate` to the enrolled person `target_name` when the changes are saved."""
        self.candidates.remove(candidate)
        self._moved_photos[assert_not_none(candidate.stored_id)] = target_name
        self._schedule_next_job()

    def add_notes(self, notes: Sequence[str]) -> None:
        self.notes += notes
        self.changed.emit()

    def add_paths(self, paths: Sequence[Path]) -> None:
        """Queue the photos and videos in `paths`, which may include directories."""
        self._worker.submit(lambda _: expand_paths(paths), self._enqueue_paths)

    def cancel_pending(self) -> None:
        self.pending_paths.clear()
        if self._analysis_job:
            self._analysis_job.cancel()
        self._analysis_job = None
        self._schedule_next_job()

    def add_portraits(self, label: str, portraits: Sequence[Portrait]) -> None:
        self._worker.submit(
            lambda _: [PhotoCandidate(label, FaceCrop.from_portrait(portrait)) for portrait in portraits],
            self._add_candidates,
        )

    def select_crop(self, candidate: PhotoCandidate, crop: FaceCrop) -> None:
        candidate.crop, candidate.is_confirmed = crop, False
        self._schedule_next_job()

    def remove_candidate(self, candidate: PhotoCandidate) -> None:
        self.candidates.remove(candidate)
        if candidate.stored_id is not None:
            self._removed_ids.append(candidate.stored_id)
        self._schedule_next_job()

    def set_target_name(self, name: str | None) -> None:
        """Validate the new photos against those of the enrolled person `name`, or of nobody if None."""
        if name != self._target_name:
            self._target_name = name
            for candidate in self.candidates:
                candidate.is_confirmed = False  # the user has not compared it with this person's photos
            self._schedule_next_job()

    def save_person(
        self, name: str, on_saved: Callable[[int, GalleryChange | None], object], *, is_other_person: bool = False
    ) -> None:
        """Save all changes in one transaction. `on_saved` gets the number of photos added, and an edit's change.

        If `is_other_person`, add the photos that match `validation.duplicate_name` to `name`, and change nothing else.
        """
        new = [candidate for candidate in self.usable_candidates if candidate.stored_id is None]
        accepted = [candidate for candidate in new if not self.is_excluded(candidate)]
        photos = [
            NewPhoto(assert_not_none(candidate.crop).portrait, candidate.source_digest)
            for candidate in (accepted or (new if is_other_person else []))
        ]
        person, removed_ids, moved_photos = self.person, list(self._removed_ids), dict(self._moved_photos)

        def write_changes(gallery: Gallery, _: Job) -> tuple[int, GalleryChange | None]:
            if person is None or is_other_person:
                digests = [photo.source_digest for photo in photos]
                return gallery.add(name, [photo.portrait for photo in photos], digests), None
            change = gallery.update_person(person.id, name, photos, removed_ids, moved_photos)
            return len(change.added_photo_ids), change

        job = Job("Saving", is_cancellable=False)
        self._galleries.submit_job(job, write_changes, lambda result: on_saved(*result), self.failed.emit)

    def close(self) -> None:
        self._engines.changed.disconnect(self._on_engine_changed)
        self._worker.close()

    def _on_engine_changed(self) -> None:
        engine = self._engines.engine
        self._analyzer = PhotoAnalyzer(engine) if engine else None
        self._schedule_next_job()

    def _enqueue_paths(self, listing: PhotoListing) -> None:
        self.pending_paths.extend(listing.paths)
        self.notes += listing.notes
        self._schedule_next_job()

    def _add_candidates(self, candidates: list[PhotoCandidate]) -> None:
        known_digests = {candidate.source_digest for candidate in self.candidates} - {None}
        self.candidates += [candidate for candidate in candidates if candidate.source_digest not in known_digests]
        self._schedule_next_job()

    def _schedule_next_job(self) -> None:
        """Analyze the next pending path or, if there is none, validate all candidates. Emit `changed`."""
        self._validation_job.cancel()
        self._is_validated = False
        if self._analyzer and not self.pending_paths:
            self._start_validation(self._analyzer)
        elif self._analyzer and self._analysis_job is None:
            self._start_analysis(self._analyzer)
        self.changed.emit()

    def _start_analysis(self, analyzer: PhotoAnalyzer) -> None:
        path, references = self.pending_paths[0], self.get_portraits()
        self._analysis_job = self._worker.submit(
            partial(analyzer.create_candidates, path, references),
            self._on_analyzed,
            lambda message: self._on_analyzed(
                [PhotoCandidate(path.name, error_message="Cannot be used", detail=message)]
            ),
        )

    def _on_analyzed(self, candidates: list[PhotoCandidate]) -> None:
        self._analysis_job = None
        self.pending_paths.popleft()
        self._add_candidates(candidates)

    def _start_validation(self, analyzer: PhotoAnalyzer) -> None:
        gallery, name, is_editing = self._galleries.gallery, self._target_name, self.person is not None
        displayed, new = self.get_portraits(is_stored=True), self.get_portraits(is_stored=False)
        confirmed = [item.crop.portrait for item in self.candidates if item.crop and item.is_confirmed]

        def validate_portraits(job: Job) -> PhotoValidation:
            stored = (
                [photo.portrait for photo in gallery.photos(name)] if name and new and not is_editing else displayed
            )
            if not (stored or new):
                return PhotoValidation()
            templates = gallery.load_templates(analyzer.engine, job.report_progress)
            return analyzer.validate_portraits(templates, name, stored, new, confirmed)

        self._validation_job = self._worker.submit(validate_portraits, self._on_validated)

    def _on_validated(self, validation: PhotoValidation) -> None:
        self.validation, self._is_validated = validation, True
        for candidate in self.candidates:
            if candidate.crop:
                candidate.crop = validation.upright_crops.get(candidate.crop.portrait, candidate.crop)
        self.changed.emit()


def _load_stored_candidates(gallery: Gallery, person: Person) -> list[PhotoCandidate]:
    photos = gallery.photos(person.name)
    return [PhotoCandidate("Enrolled", FaceCrop.from_portrait(photo.portrait), stored_id=photo.id) for photo in photos]
