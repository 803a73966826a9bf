"""The commands that apply to the selected face."""

from functools import partial

from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtWidgets import QWidget

from elfie.faces.face import Portrait
from elfie.gallery.gallery import Person
from elfie.pipeline.results import Status
from elfie_app.window.actions import Actions, bind_actions, create_menu
from elfie_app.window.formatting import escape_label, get_competing_names, get_top_candidate
from elfie_app.window.session.frame_model import FrameModel
from elfie_app.window.session.notifications import Notifier
from elfie_app.window.session.people_model import PeopleModel
from elfie_app.window.session.recognition_thread import RecognitionThread


class FaceCommands(QObject):
    """Runs the Face menu's actions, and derives their text and enabled state from `frame_model`."""

    name_rejected = pyqtSignal(int, str)
    enrollment_requested = pyqtSignal(object, list)
    """Emitted with the `Person` to add photos to (None for a new person) and the track's best portraits."""
    merge_requested = pyqtSignal(str, str)
    """Emitted with the name to remove and the name to keep."""

    def __init__(
        self,
        window: QWidget,
        actions: Actions,
        frame_model: FrameModel,
        people_model: PeopleModel,
        recognition_thread: RecognitionThread,
        notifier: Notifier,
    ) -> None:
        super().__init__(window)
        self._actions, self._frame_model, self._people_model = actions, frame_model, people_model
        self._recognition_thread, self._notifier = recognition_thread, notifier
        name_actions = [actions.enroll_face, actions.add_face_photos, actions.merge_candidates, actions.reject_name]
        self.menu = create_menu("F&ace", window, name_actions, [actions.next_face])
        bind_actions(
            {
                actions.enroll_face: lambda: self._request_enrollment(None),
                actions.add_face_photos: self._add_face_photos,
                actions.merge_candidates: self._request_merge,
                actions.reject_name: self._reject_name,
                actions.next_face: frame_model.select_next_face,
            }
        )
        frame_model.changed.connect(self._update_actions)
        self._update_actions()

    def _get_candidate_name(self) -> str | None:
        face = self._frame_model.selected_face
        return get_top_candidate(face) if face and face.status is not Status.UNKNOWN else None

    def _update_actions(self) -> None:
        actions, face, name = self._actions, self._frame_model.selected_face, self._get_candidate_name()
        label = escape_label(name or "", 18)
        actions.enroll_face.setEnabled(face is not None and face.status is not Status.NAMED)
        actions.add_face_photos.setEnabled(name is not None)
        actions.add_face_photos.setText(f"Add Photos to {label}…" if name else "Add Photos from This View…")
        actions.merge_candidates.setEnabled(face is not None and get_competing_names(face) is not None)
        actions.reject_name.setEnabled(name is not None)
        actions.reject_name.setText(f"This Is Not {label}" if name else "This Is Someone Else")
        actions.next_face.setEnabled(len(self._frame_model.faces) > 1)

    def _add_face_photos(self) -> None:
        self._request_enrollment(self._people_model.get_person(self._get_candidate_name()))

    def _request_merge(self) -> None:
        if (face := self._frame_model.selected_face) and (names := get_competing_names(face)):
            self.merge_requested.emit(names[1], names[0])

    def _request_enrollment(self, person: Person | None) -> None:
        if face := self._frame_model.selected_face:
            self._recognition_thread.request_best_portraits(face.track, partial(self._on_portraits_received, person))

    def _on_portraits_received(self, person: Person | None, portraits: list[Portrait]) -> None:
        if portraits:
            self.enrollment_requested.emit(person, portraits)
        else:
            self._notifier.show_warning("There is no clear picture of that face yet. Try again in a moment.")

    def _reject_name(self) -> None:
        face, name = self._frame_model.selected_face, self._get_candidate_name()
        if face and name:
            self._recognition_thread.reject_name(face.track, name)
            self.name_rejected.emit(face.track, name)
            self._notifier.confirmed.emit(f"This face will not be called {name} while it stays in view")
