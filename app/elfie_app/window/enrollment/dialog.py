"""The dialog that adds a person or edits their name and photos."""

from functools import partial

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QDragEnterEvent, QDropEvent
from PyQt6.QtWidgets import QCompleter, QDialog, QLineEdit, QStackedWidget, QWidget

from elfie.formatting import format_count
from elfie.gallery.changes import GalleryChange
from elfie.gallery.gallery import Person
from elfie.gallery.names import MAX_NAME_LENGTH
from elfie.media.directories import VIDEO_SUFFIXES
from elfie.media.photos import PHOTO_SUFFIXES
from elfie_app.window.drag_drop import get_local_paths
from elfie_app.window.enrollment.candidates import PhotoCandidate, PhotoValidation
from elfie_app.window.enrollment.capture_view import GuidedCaptureView
from elfie_app.window.enrollment.comparison_dialog import ComparisonDialog
from elfie_app.window.enrollment.face_picker import FacePicker
from elfie_app.window.enrollment.model import EnrollmentModel
from elfie_app.window.enrollment.photo_grid import CARD_SIZE, PhotoGrid
from elfie_app.window.enrollment.pose_panel import PosePanel
from elfie_app.window.formatting import escape_label
from elfie_app.window.qt_utils import assert_not_none
from elfie_app.window.session.engine_manager import EngineManager
from elfie_app.window.session.frame_model import FrameModel
from elfie_app.window.session.gallery_controller import GalleryController
from elfie_app.window.session.notifications import Notification, NotificationAction
from elfie_app.window.session.source_controller import SourceController
from elfie_app.window.session.source_spec import SourceKind
from elfie_app.window.theme.fonts import create_font
from elfie_app.window.widgets.banner import Banner
from elfie_app.window.widgets.dialogs import choose_files
from elfie_app.window.widgets.factories import (
    STRETCH,
    ElidedLabel,
    EmptyState,
    create_button,
    create_column,
    create_frame,
    create_label,
    create_row,
)

_PATTERNS = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in sorted(PHOTO_SUFFIXES | VIDEO_SUFFIXES))
_PHOTO_FILTER = f"Photos and videos ({_PATTERNS})"
_MAX_WIDGET_SIZE = 16_777_215


class EnrollmentDialog(QDialog):
    saved = pyqtSignal(str, int, object)
    """Emitted with the person's name, the number of photos added, and the `GalleryChange` of an edit or None."""

    def __init__(
        self,
        parent: QWidget,
        galleries: GalleryController,
        engines: EngineManager,
        source: SourceController,
        frame_model: FrameModel,
        person: Person | None,
    ) -> None:
        super().__init__(parent)
        self._galleries, self._engines, self._source = galleries, engines, source
        self._people_model = galleries.people_model
        self._is_saving = False
        self._validation_at_save_request: PhotoValidation | None = None
        self._error_message = ""
        self.model = EnrollmentModel(galleries, engines, person)
        self.capture_view = GuidedCaptureView(engines, source, frame_model)
        self.photo_grid = PhotoGrid(self.model)
        self.pose_panel = PosePanel(self.model)
        self.banner = Banner(is_closable=False)
        self.name_field = self._create_name_field()
        self._create_buttons()
        self._create_layout()
        self.setWindowTitle("Edit Person" if person else "Add a Person")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAcceptDrops(True)
        self.resize(920, 620)
        self._connect_signals()
        self.name_field.setFocus()
        self._update_widgets()

    def set_capture_enabled(self, is_enabled: bool = True) -> None:
        self.capture_view.setVisible(is_enabled)
        if is_enabled:
            self.capture_view.start_capture()
            self.model.set_mirrored(self._source.state.kind is SourceKind.CAMERA)
        else:
            self.capture_view.stop_capture()
        self._update_widgets()

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and get_local_paths(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event:
            self.model.add_paths(get_local_paths(event))

    def reject(self) -> None:
        if not self._is_saving:
            super().reject()

    def _create_name_field(self) -> QLineEdit:
        person = self.model.person
        field = QLineEdit(person.name if person else "")
        field.setPlaceholderText("Name")
        field.setAccessibleName("Name")
        field.setMaxLength(MAX_NAME_LENGTH)
        field.setFont(create_font(1.2))
        field.setAcceptDrops(False)
        if person is None:
            completer = QCompleter([enrolled.name for enrolled in self._people_model.items], field)
            completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
            field.setCompleter(completer)
        return field

    def _create_buttons(self) -> None:
        capture_text = "Use the Camera" if self._source.state.kind is SourceKind.CAMERA else "Use the Video"
        self.start_capture_button = create_button(capture_text, self.set_capture_enabled, "primary", "camera")
        self.capture_button = create_button(capture_text, self.set_capture_enabled, icon="camera")
        self.choose_photos_button = create_button("Choose Photos…", self._choose_photos, icon="photo")
        self.snapshot_button = create_button("Take Photo", self.capture_view.take_snapshot, icon="shutter")
        self.stop_capture_button = create_button("Stop", partial(self.set_capture_enabled, False))
        self.cancel_reading_button = create_button("Cancel Reading", self.model.cancel_pending, "link")
        self.use_photo_button = create_button("Use This Photo", self._confirm_selected_photo)
        self.move_photo_button = create_button("Move to Another Person…", self._move_selected_photo)
        self.save_button = create_button("", self._on_save_clicked, "primary")
        self.save_button.setDefault(True)

    def _create_layout(self) -> None:
        choose_button = create_button("Choose Photos…", self._choose_photos, icon="photo")
        self._empty_state = EmptyState(self.start_capture_button, choose_button, kind="drop_area")
        hint = "A few, from different sides, work best. Only the face is kept, and it stays on this computer."
        self._empty_state.set_content("photo", "Drop photos here", hint)
        self._grid_frame = create_frame("card", create_column(self.photo_grid, margins=6))
        self._pages = QStackedWidget()
        self._pages.addWidget(self._empty_state)
        self._pages.addWidget(self._grid_frame)
        self.status_label = ElidedLabel(create_font(0.95), "muted")
        self.capture_view.hide()
        title = "Name and photos" if self.model.person else "Who is this?"
        photo_buttons = create_row(self.use_photo_button, self.move_photo_button, STRETCH)
        photos = create_column(
            create_label(title, "title"), self.name_field, self.capture_view, self._pages, photo_buttons, spacing=10
        )
        source_widgets = (
            self.capture_button,
            self.snapshot_button,
            self.stop_capture_button,
            self.choose_photos_button,
            4,
            self.status_label,
            self.cancel_reading_button,
        )
        buttons = create_row(*source_widgets, create_button("Cancel", self.reject), self.save_button)
        layout = create_column(
            create_row(photos, self.pose_panel, spacing=16), self.banner, buttons, spacing=12, margins=(20, 18, 20, 16)
        )
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def _connect_signals(self) -> None:
        self.model.changed.connect(self._on_model_changed)
        self.model.failed.connect(self._on_failed)
        self.capture_view.failed.connect(self._on_failed)
        self.capture_view.portrait_captured.connect(lambda label, portrait: self.model.add_portraits(label, [portrait]))
        self.capture_view.completed.connect(partial(self.set_capture_enabled, False))
        self.capture_view.completed.connect(self.name_field.setFocus)
        self.photo_grid.face_choice_requested.connect(self._choose_face)
        assert_not_none(self.photo_grid.selectionModel()).currentChanged.connect(self._update_photo_buttons)
        self.name_field.textChanged.connect(self._on_name_changed)
        self._source.changed.connect(self._update_widgets)
        self.finished.connect(self._on_finished)

    def _on_finished(self) -> None:
        self._source.changed.disconnect(self._update_widgets)
        self.capture_view.release_resources()
        self.model.close()

    def _choose_photos(self) -> None:
        self.model.add_paths(choose_files(self, "Choose Photos", _PHOTO_FILTER))

    def _choose_face(self, candidate: PhotoCandidate) -> None:
        if candidate.group:
            picker = FacePicker(self, candidate.group, candidate.crop)
            picker.open_with_callback(lambda: self.model.select_crop(candidate, picker.get_selected_crop()))

    def _confirm_selected_photo(self) -> None:
        if candidate := self.photo_grid.current_item:
            self.model.confirm_candidate(candidate)

    def _move_selected_photo(self) -> None:
        candidate, person = self.photo_grid.current_item, self.model.person
        if candidate and candidate.crop and person:
            dialog = ComparisonDialog(self, self._galleries, self._engines, person, [candidate.crop.portrait])
            dialog.open_with_callback(lambda: self.model.move_candidate(candidate, dialog.target_name))

    def _find_existing_person(self) -> Person | None:
        """Return the enrolled person who has the typed name. Return None when editing a person."""
        return None if self.model.person else self._people_model.find_person_by_name(self.name_field.text())

    def _on_save_clicked(self) -> None:
        if self.model.is_busy:
            self._validation_at_save_request = self.model.validation
        else:
            self._save_person()

    def _on_model_changed(self) -> None:
        """Complete a save that was requested during validation, unless validation produced a new warning."""
        previous, current = self._validation_at_save_request, self.model.validation
        if previous and not self.model.is_busy:
            self._validation_at_save_request = None
            is_unchanged = current.outliers <= previous.outliers and current.duplicate_name in (
                None,
                previous.duplicate_name,
            )
            if is_unchanged and self.model.accepted_candidates:
                self._save_person()
        self._update_widgets()

    def _on_name_changed(self) -> None:
        self._error_message, self._validation_at_save_request = "", None
        if self.model.person is None:
            existing_person = self._find_existing_person()
            self.model.set_target_name(existing_person.name if existing_person else None)
        self._update_widgets()

    def _update_widgets(self) -> None:
        model, is_capturing = self.model, not self.capture_view.isHidden()
        has_content = bool(model.candidates or model.pending_paths or model.person) or is_capturing
        self._pages.setCurrentWidget(self._grid_frame if has_content else self._empty_state)
        self._pages.setMaximumHeight(CARD_SIZE.height() + 14 if is_capturing else _MAX_WIDGET_SIZE)
        self._pages.setMinimumHeight(CARD_SIZE.height() + 14)
        self.choose_photos_button.setVisible(has_content and not is_capturing)
        self.capture_button.setVisible(has_content and not is_capturing)
        self.snapshot_button.setVisible(is_capturing)
        self.stop_capture_button.setVisible(is_capturing)
        for button in (self.start_capture_button, self.capture_button):
            button.setEnabled(self._source.state.has_frames)
        self.cancel_reading_button.setVisible(bool(model.pending_paths))
        self.status_label.set_text(self._get_status_text())
        self.save_button.setText(self._get_save_button_text())
        self.save_button.setEnabled(
            bool(model.accepted_candidates and self.name_field.text().strip())
            and not (model.pending_paths or self._is_saving)
        )
        self._update_photo_buttons()
        self.banner.set_notification(self._get_notification())

    def _update_photo_buttons(self) -> None:
        model, candidate = self.model, self.photo_grid.current_item
        self.use_photo_button.setVisible(any(map(model.is_excluded, model.candidates)))
        self.use_photo_button.setEnabled(candidate is not None and model.is_excluded(candidate) and not model.is_busy)
        self.move_photo_button.setVisible(model.person is not None and len(self._people_model.items) > 1)
        self.move_photo_button.setEnabled(candidate is not None and candidate.stored_id is not None)

    def _get_save_button_text(self) -> str:
        if existing_person := self._find_existing_person():
            return f"Add to {escape_label(existing_person.name, 20)}"
        return "Save" if self.model.person else "Add Person"

    def _get_status_text(self) -> str:
        model, engines = self.model, self._engines
        if model.pending_paths:
            remaining = format_count(len(model.pending_paths), "photo")
            return f"Reading: {remaining} to go" if engines.engine else engines.error_message or "Getting ready…"
        if model.is_busy:
            return "Comparing the faces…" if engines.engine else engines.error_message or "Getting ready…"
        if model.person and not model.accepted_candidates:
            return "A person needs at least one photo"
        if model.accepted_candidates and not self.name_field.text().strip():
            return "Type a name to finish"
        skipped_count = len(model.candidates) - len(model.accepted_candidates)
        return (
            f"{format_count(len(model.accepted_candidates), 'photo')}, {skipped_count} left out"
            if skipped_count
            else ""
        )

    def _get_notification(self) -> Notification | None:
        if self._error_message:
            return Notification(self._error_message, is_warning=True)
        model, duplicate_name = self.model, self.model.validation.duplicate_name
        if duplicate_name and not (model.is_busy or self._is_saving):
            text = f"This looks like {duplicate_name}, who is already enrolled."
            action = NotificationAction(f"Add to {duplicate_name} Instead", partial(self._save_person, duplicate_name))
            return Notification(text, is_warning=True, action=action)
        if text := self._describe_outliers():
            return Notification(text, is_warning=True)
        if model.notes:
            text = f"{format_count(len(model.notes), 'item')} in the folder could not be used."
            return Notification(text, is_warning=True, details="\n".join(model.notes))
        if self._galleries.is_demo:
            return Notification("This is the demo's gallery: what you add here is forgotten when you quit.")
        return None

    def _describe_outliers(self) -> str:
        model = self.model
        if any(model.is_outlier(candidate) and not model.is_excluded(candidate) for candidate in model.candidates):
            return "The enrolled photos show more than one person. Remove or move those of someone else."
        excluded_count = sum(map(model.is_excluded, model.candidates))
        if not excluded_count:
            return ""
        if model.validation.is_ambiguous:
            return "These photos show different people. Select one of the right person, and choose Use This Photo."
        photos = (
            "One photo shows someone else and is"
            if excluded_count == 1
            else f"{excluded_count} photos show someone else and are"
        )
        return f"{photos} left out. If that is wrong, select the photo and choose Use This Photo."

    def _save_person(self, other_name: str | None = None) -> None:
        name = other_name or " ".join(self.name_field.text().split())
        self._is_saving, self._error_message = True, ""
        self._update_widgets()
        self.model.save_person(name, partial(self._on_saved, name), is_other_person=other_name is not None)

    def _on_saved(self, name: str, added_count: int, change: GalleryChange | None) -> None:
        self.saved.emit(name, added_count, change)
        self.accept()

    def _on_failed(self, message: str) -> None:
        self._is_saving, self._error_message = False, message
        self._update_widgets()
