"""The commands that edit, import and export the gallery."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from PyQt6.QtCore import QObject
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QWidget

from elfie.formatting import format_count
from elfie.gallery.changes import GalleryChange
from elfie.gallery.gallery import Gallery, Person
from elfie.gallery.names import get_name_key
from elfie_app.window.actions import Actions, bind_actions
from elfie_app.window.drag_drop import DroppedPaths, classify_paths
from elfie_app.window.enrollment.comparison_dialog import ComparisonDialog
from elfie_app.window.enrollment.dialog import EnrollmentDialog
from elfie_app.window.people.batch_enrollment import BatchReport, describe_duplicate, run_batch_enrollment
from elfie_app.window.people.people_panel import PeoplePanel
from elfie_app.window.people.undo_history import UndoHistory
from elfie_app.window.session.engine_manager import EngineManager
from elfie_app.window.session.gallery_controller import GalleryController
from elfie_app.window.session.notifications import Notification, NotificationAction, Notifier
from elfie_app.window.session.workers import Job
from elfie_app.window.widgets.dialogs import (
    PromptDialog,
    TextPromptDialog,
    choose_directory,
    choose_file,
    choose_output_path,
)
from elfie_app.window.widgets.factories import STRETCH, create_button, create_row

_MAX_LISTED_NAME_COUNT = 5


class PeopleCommands(QObject):
    """`create_dialog` creates the enrollment dialog for a person, or for a new person if its argument is None."""

    def __init__(
        self,
        window: QWidget,
        actions: Actions,
        galleries: GalleryController,
        engines: EngineManager,
        notifier: Notifier,
        panel: PeoplePanel,
        create_dialog: Callable[[Person | None], EnrollmentDialog],
    ) -> None:
        super().__init__(window)
        self._window, self._actions, self._galleries, self._notifier = window, actions, galleries, notifier
        self._people_model, self._panel, self._create_dialog = galleries.people_model, panel, create_dialog
        self._engines = engines
        self._undo_history = UndoHistory(actions.undo, galleries, notifier)
        commands: dict[QAction, Callable[[], object]] = {
            actions.add_person: self.open_enrollment_dialog,
            actions.add_directory: self._choose_directory,
            actions.edit_person: partial(self._apply_to_selected, self.open_enrollment_dialog),
            actions.rename_person: partial(self._apply_to_selected, self._show_rename_dialog),
            actions.merge_person: partial(self._apply_to_selected, lambda person: self.show_merge_dialog(person.name)),
            actions.delete_person: partial(self._apply_to_selected, self._show_delete_dialog),
            actions.import_gallery: self._choose_gallery,
            actions.export_gallery: self._export_gallery,
        }
        bind_actions(commands)
        self._people_model.changed.connect(self._update_actions)
        self._update_actions()

    def open_enrollment_dialog(self, person: Person | None = None) -> EnrollmentDialog:
        dialog = self._create_dialog(person)
        dialog.saved.connect(self._on_person_saved)
        dialog.open()
        return dialog

    def enroll_directories(self, drop: DroppedPaths) -> None:
        """Open the enrollment dialog for one person, or enroll several as a batch after confirmation."""
        if not drop.people:
            text = "There are no photos there. Each person needs a folder or a photo that is named after them."
            self._notifier.notified.emit(Notification(text, is_warning=True, details="\n".join(drop.notes)))
        elif len(drop.people) == 1:
            [(name, photos)] = drop.people.items()
            self._enroll_person(name, photos).model.add_notes(drop.notes)
        else:
            self._show_batch_dialog(drop)

    def show_merge_dialog(self, source_name: str, target_name: str = "") -> None:
        def merge_person() -> None:
            name = dialog.target_name
            self._submit_edit(lambda gallery: gallery.merge(source_name, name), f"Merged {source_name} into {name}")
            self._panel.select_person(name)

        source = self._people_model.find_person_by_name(source_name)
        if source is None:
            self._notifier.show_warning(f"{source_name} is no longer in the gallery.")
            return
        dialog = ComparisonDialog(self._window, self._galleries, self._engines, source)
        dialog.target_box.setCurrentText(target_name)
        dialog.open_with_callback(merge_person)

    def import_gallery(self, path: Path) -> None:
        def import_photos(gallery: Gallery, job: Job) -> str:
            added_count = gallery.import_from(path, job.report_progress)
            return f"Imported {format_count(added_count, 'new photo')} from {path.name}"

        job = Job("Importing", has_partial_result=True)  # an import that has committed is reported
        self._galleries.submit_batch_job(job, import_photos, self._notifier.confirmed.emit)

    def _update_actions(self) -> None:
        for action in (self._actions.export_gallery, self._actions.find_person):
            action.setEnabled(bool(self._people_model.items))

    def _on_person_saved(self, name: str, added_count: int, change: GalleryChange | None) -> None:
        if change and (change.previous_names or change.previous_owners):
            self._undo_history.add_change(self._galleries.gallery, f"Saved the changes to {name}", change)
        message = f"Added {format_count(added_count, 'photo')} of {name}" if added_count else f"Saved {name}"
        self._notifier.confirmed.emit(message)
        self._panel.select_person(name)

    def _enroll_person(self, name: str, paths: Sequence[Path]) -> EnrollmentDialog:
        dialog = self.open_enrollment_dialog()
        dialog.name_field.setText(name)
        dialog.model.add_paths(paths)
        return dialog

    def _apply_to_selected(self, command: Callable[[Person], object]) -> None:
        if person := self._panel.list_view.current_item:
            command(person)

    def _submit_edit(self, edit: Callable[[Gallery], GalleryChange], description: str) -> None:
        add_change = partial(self._undo_history.add_change, self._galleries.gallery, description)
        self._galleries.submit_job(Job("Saving", is_cancellable=False), lambda gallery, _: edit(gallery), add_change)

    def _show_batch_dialog(self, drop: DroppedPaths) -> None:
        def enroll_as_one_person() -> None:
            prompt.reject()
            self._enroll_person(drop.directories[0].name, drop.directories)

        names = ", ".join(islice(drop.people, _MAX_LISTED_NAME_COUNT))
        ellipsis = ", …" if len(drop.people) > _MAX_LISTED_NAME_COUNT else ""
        photos = format_count(sum(map(len, drop.people.values())), "photo")
        text = f"The names come from the folders and files: {names}{ellipsis}. There are {photos} in all."
        one_person_row = create_row(create_button("These All Show One Person…", enroll_as_one_person, "link"), STRETCH)
        prompt = PromptDialog(self._window, f"Add {len(drop.people):,} people?", text, "Add", one_person_row)
        prompt.open_with_callback(partial(self._galleries.call_when_engine_loaded, partial(self._submit_batch, drop)))

    def _submit_batch(self, drop: DroppedPaths) -> None:
        job = Job(f"Adding {len(drop.people):,} people", has_partial_result=True)
        task = partial(run_batch_enrollment, drop.people, drop.notes)
        self._galleries.submit_batch_job(job, task, partial(self._on_batch_finished, drop.people))

    def _on_batch_finished(self, photos_by_name: Mapping[str, Sequence[Path]], report: BatchReport) -> None:
        follow_ups = []
        for result in report.results:
            if result.duplicate_name:
                merge = partial(self.show_merge_dialog, result.name, result.duplicate_name)
                follow_ups.append((describe_duplicate(result), NotificationAction("Merge…", merge)))
            if result.outlier_count:
                key = get_name_key(result.name)
                paths = [path for name, paths in photos_by_name.items() if get_name_key(name) == key for path in paths]
                review = partial(self._enroll_person, result.name, paths)
                text = f"The photos of {result.name} show more than one person."
                follow_ups.append((text, NotificationAction("Review…", review)))
        self._show_batch_summary(report.create_notification(), follow_ups)

    def _show_batch_summary(self, summary: Notification, follow_ups: Sequence[tuple[str, NotificationAction]]) -> None:
        """Show `summary` with the first of `follow_ups`. Its button runs it and shows the next."""
        if not follow_ups:
            self._notifier.notified.emit(summary)
            return
        (text, action), *remaining = follow_ups

        def run_follow_up() -> None:
            self._show_batch_summary(summary, remaining)
            action.callback()

        button = NotificationAction(action.text, run_follow_up)
        self._notifier.notified.emit(replace(summary, text=f"{summary.text} {text}", action=button))

    def _show_rename_dialog(self, person: Person) -> None:
        def rename_person() -> None:
            name = prompt.get_text()
            self._submit_edit(lambda gallery: gallery.rename(person.name, name), f"Renamed {person.name} to {name}")

        prompt = TextPromptDialog(self._window, f"Rename {person.name}", "", "Rename", person.name)
        prompt.open_with_callback(rename_person)

    def _show_delete_dialog(self, person: Person) -> None:
        photos = format_count(person.photo_count, "photo")
        text = f"This erases their name, {photos} and their sightings. You can undo it until you close Elfie."
        prompt = PromptDialog(self._window, f"Delete {person.name}?", text, "Delete")
        prompt.open_as_destructive(
            partial(self._submit_edit, lambda gallery: gallery.remove(person.name), f"Deleted {person.name}")
        )

    def _choose_gallery(self) -> None:
        if path := choose_file(self._window, "Import Gallery", "Elfie galleries (*.elfie)"):
            self.import_gallery(path)

    def _export_gallery(self) -> None:
        if path := choose_output_path(self._window, "Export Gallery", "people.elfie"):
            self._galleries.submit_job(
                Job("Saving", is_cancellable=False),
                lambda gallery, _: gallery.export_to(path),
                lambda _: self._notifier.confirmed.emit(f"Exported the gallery to {path}"),
            )

    def _choose_directory(self) -> None:
        if directory := choose_directory(self._window, "Choose a Folder of People"):
            job = Job(is_cancellable=False)
            self._galleries.submit_job(job, lambda *_: classify_paths([directory]), self.enroll_directories)
