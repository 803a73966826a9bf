"""The searchable list of enrolled people."""

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QContextMenuEvent, QIcon, QKeyEvent, QKeySequence, QMouseEvent, QPainter
from PyQt6.QtWidgets import QLineEdit, QStackedWidget, QWidget

from elfie.formatting import format_count
from elfie.gallery.gallery import Person
from elfie.gallery.names import get_name_key
from elfie_app.window.actions import Actions, create_menu
from elfie_app.window.qt_utils import assert_not_none
from elfie_app.window.session.frame_model import FrameModel
from elfie_app.window.session.people_model import NAME_KEY_ROLE, PeopleModel
from elfie_app.window.theme.colors import get_colors
from elfie_app.window.theme.icons import paint_icon, set_icon
from elfie_app.window.widgets.factories import EmptyState, create_button, create_column
from elfie_app.window.widgets.list_view import ROW_SIZE, PaintedListView, paint_row

_MENU_BUTTON_WIDTH = 34


class PeopleListView(PaintedListView[Person]):
    def __init__(self, people_model: PeopleModel, frame_model: FrameModel, actions: Actions) -> None:
        super().__init__("People", ROW_SIZE, people_model)
        self._names_in_view: set[str | None] = set()
        self._people_model, self._frame_model, self._actions = people_model, frame_model, actions
        self.filter_model.setFilterRole(NAME_KEY_ROLE)
        edit_actions = [actions.edit_person, actions.rename_person, actions.merge_person]
        self.menu = create_menu("", self, edit_actions, [actions.delete_person])
        actions.delete_person.setShortcut(QKeySequence(QKeySequence.StandardKey.Delete))
        actions.delete_person.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.addAction(actions.delete_person)
        self.doubleClicked.connect(lambda: actions.edit_person.trigger())
        assert_not_none(self.selectionModel()).currentChanged.connect(self._update_actions)
        people_model.changed.connect(self._update_actions)
        people_model.thumbnail_loaded.connect(self.update_viewport)
        frame_model.changed.connect(self._on_frame_changed)
        self._update_actions()

    def paint_item(self, painter: QPainter, rect: QRectF, item: Person) -> None:
        detail = format_count(item.photo_count, "photo") + (" · in view" if item.name in self._names_in_view else "")
        avatar = self._people_model.get_thumbnail(item.name), self._people_model.get_color(item.name)
        paint_row(painter, rect.adjusted(0, 0, 8 - _MENU_BUTTON_WIDTH, 0), avatar, item.name, detail)
        icon_rect = QRectF(rect.right() - _MENU_BUTTON_WIDTH + 7, rect.center().y() - 8, 16, 16)
        paint_icon(painter, "more", get_colors().muted if item is self.current_item else get_colors().subtle, icon_rect)

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        super().mouseReleaseEvent(event)
        if event and event.button() is Qt.MouseButton.LeftButton:
            item_rect = self.visualRect(self.indexAt(event.position().toPoint()))
            if item_rect.isValid() and event.position().x() > item_rect.right() - _MENU_BUTTON_WIDTH:
                self.menu.popup(event.globalPosition().toPoint())

    def contextMenuEvent(self, event: QContextMenuEvent | None) -> None:
        if event and self.current_item:
            self.menu.popup(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._actions.edit_person.trigger()
        else:
            super().keyPressEvent(event)

    def _update_actions(self) -> None:
        actions = self._actions
        for action in (actions.edit_person, actions.rename_person, actions.delete_person):
            action.setEnabled(self.current_item is not None)
        actions.merge_person.setEnabled(self.current_item is not None and len(self._people_model.items) > 1)

    def _on_frame_changed(self) -> None:
        if (names := {face.name for face in self._frame_model.faces}) != self._names_in_view:
            self._names_in_view = names
            self.update_viewport()


class PeoplePanel(QWidget):
    def __init__(self, people_model: PeopleModel, frame_model: FrameModel, actions: Actions) -> None:
        super().__init__()
        self._people_model = people_model
        self._pending_selection = ""
        self.search_field = QLineEdit()
        self.search_field.setAccessibleName("Search people")
        self.search_field.setProperty("kind", "search")
        self.search_field.setClearButtonEnabled(True)
        self.search_field.setAcceptDrops(False)
        icon_action = self.search_field.addAction(QIcon(), QLineEdit.ActionPosition.LeadingPosition)
        set_icon(assert_not_none(icon_action), "search", "muted")
        self.list_view = PeopleListView(people_model, frame_model, actions)
        self.empty_state = EmptyState()
        self._pages = QStackedWidget()
        self._pages.addWidget(self.list_view)
        self._pages.addWidget(self.empty_state)
        self.add_button = create_button("Add Person…", actions.add_person.trigger, "primary", "person-add")
        self.setLayout(create_column(self.search_field, self._pages, self.add_button, margins=(10, 10, 10, 12)))
        self.search_field.textChanged.connect(self._on_search_changed)
        self.search_field.returnPressed.connect(self._focus_first_row)
        people_model.changed.connect(self._update_widgets)
        self._update_widgets()

    def select_person(self, name: str) -> None:
        """Clear the search, and select the person called `name` as soon as the model contains them."""
        self._pending_selection = name
        self.search_field.clear()
        self._update_widgets()

    def _focus_first_row(self) -> None:
        self.list_view.select_row(0)
        self.list_view.setFocus()

    def _on_search_changed(self, text: str) -> None:
        self.list_view.set_filter_text(get_name_key(text))
        self._update_widgets()

    def _update_widgets(self) -> None:
        if person := self._people_model.find_person_by_name(self._pending_selection):
            self._pending_selection = ""
            self.list_view.select_item(person)
        person_count = self._people_model.rowCount()
        self.search_field.setVisible(person_count > 0)
        self.search_field.setPlaceholderText(f"Search {format_count(person_count, 'person', 'people')}")
        if person_count:
            self.empty_state.set_content("search", "Nobody by that name")
        else:
            hint = "Add yourself from the camera, or drop photos on this window."
            self.empty_state.set_content("person", "Nobody here yet", hint)
        is_empty = self._people_model.is_loaded and self.list_view.filter_model.rowCount() == 0
        self._pages.setCurrentWidget(self.empty_state if is_empty else self.list_view)
