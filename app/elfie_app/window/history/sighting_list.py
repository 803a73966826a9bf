"""The list of sightings that the sidebar and the History window share."""

from collections.abc import Callable, Hashable
from datetime import date

from PyQt6.QtCore import QModelIndex, QRectF, QSize, Qt
from PyQt6.QtGui import QAction, QColor, QContextMenuEvent, QImage, QKeySequence, QPainter

from elfie.formatting import format_probability
from elfie_app.window.actions import bind_actions, create_menu
from elfie_app.window.history.formatting import decode_crop, describe_visit, format_day
from elfie_app.window.list_model import ItemListModel
from elfie_app.window.qt_utils import assert_not_none
from elfie_app.window.session.people_model import PeopleModel
from elfie_app.window.session.sighting_history import SightingEntry, SightingHistory
from elfie_app.window.theme.colors import get_colors
from elfie_app.window.theme.fonts import create_font
from elfie_app.window.widgets.dialogs import PromptDialog
from elfie_app.window.widgets.list_view import PaintedListView
from elfie_app.window.widgets.painting import paint_text
from elfie_app.window.widgets.person_picker import PersonPicker


class DayListModel[Item](ItemListModel[Item | date]):
    """A list in which a `date` is a heading, which cannot be selected."""

    def flags(self, index: QModelIndex) -> Qt.ItemFlag:
        is_heading = index.isValid() and isinstance(self.items[index.row()], date)
        return Qt.ItemFlag.NoItemFlags if is_heading else super().flags(index)


def paint_day_heading(painter: QPainter, rect: QRectF, day: date) -> None:
    painter.setFont(create_font(bold=True))
    paint_text(painter, rect.adjusted(8, rect.height() - 28, -8, -2), format_day(day), get_colors().accent_text)
    painter.fillRect(QRectF(rect.x() + 8, rect.bottom() - 2, rect.width() - 16, 1), QColor(get_colors().divider))


class SightingListModel(DayListModel[SightingEntry]):
    def get_key(self, item: SightingEntry | date) -> Hashable:
        return item if isinstance(item, date) else item.record.id

    def get_text(self, item: SightingEntry | date) -> str:
        if isinstance(item, date):
            return format_day(item)
        record = item.record
        return f"{record.name}, {describe_visit(record)}, {format_probability(record.probability)} sure"


class SightingListView(PaintedListView[SightingEntry | date]):
    """Offers Reassign and Delete for the current row. A subclass paints the entries."""

    def __init__(self, row_size: QSize, sighting_history: SightingHistory, people_model: PeopleModel) -> None:
        super().__init__("Sightings", row_size, SightingListModel())
        self._sighting_history, self._people_model = sighting_history, people_model
        self.reassign_action, self.delete_action = QAction("&Reassign…", self), QAction("&Delete…", self)
        self.delete_action.setShortcut(QKeySequence(QKeySequence.StandardKey.Delete))
        self.delete_action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.addAction(self.delete_action)
        self._menu = create_menu("", self, [self.reassign_action, self.delete_action])
        bind_actions(
            {
                self.reassign_action: lambda: self._apply_to_current(self._show_reassign_dialog),
                self.delete_action: lambda: self._apply_to_current(self._show_delete_dialog),
            }
        )
        assert_not_none(self.selectionModel()).currentChanged.connect(self._update_actions)
        self.filter_model.modelReset.connect(self._update_actions)
        people_model.thumbnail_loaded.connect(self.update_viewport)
        self._update_actions()

    @property
    def entries(self) -> list[SightingEntry]:
        return [item for item in self.item_model.items if isinstance(item, SightingEntry)]

    def paint_entry(self, painter: QPainter, rect: QRectF, entry: SightingEntry) -> None:
        raise NotImplementedError

    def paint_item(self, painter: QPainter, rect: QRectF, item: SightingEntry | date) -> None:
        if isinstance(item, date):
            paint_day_heading(painter, rect, item)
        else:
            self.paint_entry(painter, rect, item)

    def get_avatar(self, entry: SightingEntry) -> tuple[QImage | None, QColor]:
        """Return the sighting's own crop, or else the enrolled photo, and the person's color."""
        name = entry.record.name
        image = decode_crop(entry.crop_jpeg) if entry.crop_jpeg else self._people_model.get_thumbnail(name)
        return image, self._people_model.get_color(name)

    def contextMenuEvent(self, event: QContextMenuEvent | None) -> None:
        if event and self.delete_action.isEnabled():
            self._menu.popup(event.globalPos())

    def _update_actions(self) -> None:
        has_entry = isinstance(self.current_item, SightingEntry)
        self.delete_action.setEnabled(has_entry)
        self.reassign_action.setEnabled(has_entry)

    def _apply_to_current(self, command: Callable[[int, str, str], object]) -> None:
        if isinstance(entry := self.current_item, SightingEntry):
            command(entry.record.id or 0, entry.record.name or "", describe_visit(entry.record))

    def _show_reassign_dialog(self, sighting_id: int, name: str, description: str) -> None:
        names = [person.name for person in self._people_model.items if person.name != name]
        text = f"The sighting is listed as {name} ({description})."
        picker = PersonPicker(assert_not_none(self.window()), "Who was this?", text, "Reassign", names)
        picker.open_with_name_callback(lambda target: self._sighting_history.reassign_sighting(sighting_id, target))

    def _show_delete_dialog(self, sighting_id: int, name: str, description: str) -> None:
        text = f"This erases the sighting of {name} ({description}), and cannot be undone."
        prompt = PromptDialog(assert_not_none(self.window()), "Delete this sighting?", text, "Delete")
        prompt.open_as_destructive(lambda: self._sighting_history.delete_sighting(sighting_id))
