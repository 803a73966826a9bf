"""A list view whose subclasses paint the items."""

from PyQt6.QtCore import QEvent, QModelIndex, QRectF, QSize, QSortFilterProxyModel, Qt
from PyQt6.QtGui import QColor, QHelpEvent, QImage, QPainter, QPen
from PyQt6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QToolTip

from elfie_app.window.formatting import escape_tooltip
from elfie_app.window.list_model import ItemListModel
from elfie_app.window.qt_utils import assert_not_none
from elfie_app.window.theme.colors import get_colors
from elfie_app.window.theme.fonts import create_font, create_tabular_font
from elfie_app.window.widgets.painting import (
    SMOOTH_RENDER_HINTS,
    fill_rounded_rect,
    paint_avatar,
    paint_text,
    stroke_rounded_rect,
)

ROW_SIZE = QSize(100, 52)


class PaintedListView[Item](QListView):
    """Shows `item_model` through `filter_model`, and keeps the current item and scroll position across resets."""

    def __init__(self, name: str, item_size: QSize, item_model: ItemListModel[Item]) -> None:
        super().__init__()
        self.item_model = item_model
        self.filter_model = QSortFilterProxyModel(self)
        self.filter_model.setSourceModel(item_model)
        self._saved_item: Item | None = None
        self._saved_scroll_position = 0
        self.setModel(self.filter_model)
        self.setItemDelegate(_ItemDelegate(self, item_size))
        self.setUniformItemSizes(True)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName(name)
        assert_not_none(self.viewport()).setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.filter_model.modelAboutToBeReset.connect(self._save_position)
        self.filter_model.modelReset.connect(self._restore_position)

    @property
    def current_item(self) -> Item | None:
        return self.get_item(self.currentIndex())

    def paint_item(self, painter: QPainter, rect: QRectF, item: Item) -> None:
        raise NotImplementedError

    def get_item(self, index: QModelIndex) -> Item | None:
        return self.item_model.items[self.filter_model.mapToSource(index).row()] if index.isValid() else None

    def select_row(self, row: int) -> None:
        self.setCurrentIndex(self.filter_model.index(row, 0))

    def select_item(self, item: Item | None) -> None:
        """Select the item that has the key of `item`. Clear the selection if it is absent or filtered out."""
        index = QModelIndex() if item is None else self.item_model.find_index(self.item_model.get_key(item))
        self.setCurrentIndex(self.filter_model.mapFromSource(index))

    def set_filter_text(self, text: str) -> None:
        item = self.current_item
        self.filter_model.setFilterFixedString(text)
        self.select_item(item)  # Qt would move the selection from a hidden item to its neighbor

    def update_viewport(self) -> None:
        assert_not_none(self.viewport()).update()

    def viewportEvent(self, event: QEvent | None) -> bool:
        if isinstance(event, QHelpEvent):
            text = self.indexAt(event.pos()).data()
            QToolTip.showText(event.globalPos(), escape_tooltip(text) if text else "", self)
            return True
        return super().viewportEvent(event)

    def _save_position(self) -> None:
        self._saved_item = self.current_item
        self._saved_scroll_position = assert_not_none(self.verticalScrollBar()).value()

    def _restore_position(self) -> None:
        self.select_item(self._saved_item)
        self._saved_item = None
        self.executeDelayedItemsLayout()
        assert_not_none(self.verticalScrollBar()).setValue(self._saved_scroll_position)


class _ItemDelegate[Item](QStyledItemDelegate):
    def __init__(self, view: PaintedListView[Item], size: QSize) -> None:
        super().__init__(view)
        self._view, self._size = view, size

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return self._size

    def paint(self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        painter, colors, state = assert_not_none(painter), get_colors(), QStyle.StateFlag
        rect = QRectF(option.rect)
        background_rect = rect.adjusted(1.5, 1.5, -1.5, -1.5)
        painter.save()
        painter.setRenderHints(SMOOTH_RENDER_HINTS)
        if option.state & (state.State_Selected | state.State_MouseOver):
            fill_rounded_rect(
                painter,
                background_rect,
                9,
                colors.accent_background if option.state & state.State_Selected else colors.hover,
            )
        if option.state & state.State_HasFocus:
            stroke_rounded_rect(painter, background_rect, 9, QPen(QColor(colors.accent_text), 1))
        self._view.paint_item(painter, rect, assert_not_none(self._view.get_item(index)))
        painter.restore()


def paint_row(painter: QPainter, rect: QRectF, avatar: tuple[QImage | None, QColor], title: str, detail: str) -> None:
    """Paint `avatar` (a thumbnail and its ring color), `title` and `detail`."""
    paint_avatar(painter, QRectF(rect.x() + 8, rect.center().y() - 20, 40, 40), *avatar)
    text_rect = rect.adjusted(58, 7, -8, -7)
    painter.setFont(create_font(bold=True))
    paint_text(painter, text_rect.adjusted(0, 0, 0, -text_rect.height() / 2), title, get_colors().text)
    painter.setFont(create_tabular_font(0.88))
    paint_text(painter, text_rect.adjusted(0, text_rect.height() / 2, 0, 0), detail, get_colors().muted)
