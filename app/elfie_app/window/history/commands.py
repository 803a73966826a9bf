"""The commands that open and clear the history, and that give a visitor a name."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtWidgets import QWidget

from elfie.formatting import format_count
from elfie.gallery.gallery import Person
from elfie.history.store import HistoryQuery
from elfie.visitors.registry import Visitor
from elfie_app.window.enrollment.dialog import EnrollmentDialog
from elfie_app.window.history.dialog import HistoryDialog
from elfie_app.window.session.people_model import PeopleModel
from elfie_app.window.session.sighting_history import SightingHistory
from elfie_app.window.session.visitors_model import VisitorsModel
from elfie_app.window.widgets.dialogs import PromptDialog
from elfie_app.window.widgets.person_picker import PersonPicker


class HistoryCommands(QObject):
    """`open_enrollment_dialog` opens the dialog for a person, or for a new person if its argument is None."""

    export_requested = pyqtSignal(HistoryQuery, bool)

    def __init__(
        self,
        window: QWidget,
        sighting_history: SightingHistory,
        visitors_model: VisitorsModel,
        people_model: PeopleModel,
        open_enrollment_dialog: Callable[[Person | None], EnrollmentDialog],
    ) -> None:
        super().__init__(window)
        self._window, self._open_enrollment_dialog = window, open_enrollment_dialog
        self._sighting_history, self._visitors_model = sighting_history, visitors_model
        self._people_model = people_model

    def show_history(self) -> None:
        dialog = next((item for item in self._window.findChildren(HistoryDialog) if item.isVisible()), None)
        if dialog is None:
            dialog = HistoryDialog(self._window, self._sighting_history, self._people_model, self.show_clear_dialog)
            dialog.export_requested.connect(self.export_requested)
        dialog.show()
        dialog.raise_()
        dialog.activateWindow()

    def show_clear_dialog(self, parent: QWidget) -> None:
        def clear_history() -> None:
            self._sighting_history.clear()
            self._visitors_model.refresh()
            self._visitors_model.remove_visitors([visitor.number for visitor in self._visitors_model.items])

        text = "This erases every sighting and every visitor, and cannot be undone. Enrolled people stay."
        PromptDialog(parent, "Clear the history?", text, "Clear").open_as_destructive(clear_history)

    def enroll_visitor(self, visitor: Visitor, person: Person | None = None) -> None:
        dialog = self._open_enrollment_dialog(person)
        dialog.model.add_portraits(visitor.label, visitor.face.decode_portraits())
        dialog.saved.connect(partial(self._on_visitor_saved, visitor))

    def show_addition_dialog(self, visitor: Visitor) -> None:
        def add_to_person(name: str) -> None:
            if person := self._people_model.get_person(name):
                self.enroll_visitor(visitor, person)

        text = f"This person gets the visitor's pictures and {format_count(len(visitor.visits), 'visit')}."
        names = [person.name for person in self._people_model.items]
        picker = PersonPicker(self._window, f"Who is {visitor.label}?", text, "Continue", names)
        picker.open_with_name_callback(add_to_person)

    def _on_visitor_saved(self, visitor: Visitor, name: str, added_count: int, _: object) -> None:
        # With no photo added, the user has removed the visitor's pictures or the dialog has left them out.
        if added_count:
            removed = self._visitors_model.remove_visitors([visitor.number])
            self._sighting_history.add_visits(removed[0] if removed else visitor, name)
