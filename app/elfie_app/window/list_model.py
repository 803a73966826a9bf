"""The base class of the window's Qt list models."""

from collections.abc import Hashable, Sequence

from PyQt6.QtCore import QAbstractListModel, QModelIndex, Qt

_ROOT_INDEX = QModelIndex()


class ItemListModel[Item](QAbstractListModel):
    """A read-only list of `items`. Subclasses define each item's key and display text."""

    def __init__(self) -> None:
        super().__init__()
        self.items: list[Item] = []

    def get_key(self, item: Item) -> Hashable:
        """Return a value that identifies `item` across calls of `set_items`."""
        raise NotImplementedError

    def get_text(self, item: Item) -> str:
        """Return the text for screen readers, tooltips and keyboard search."""
        raise NotImplementedError

    def set_items(self, items: Sequence[Item]) -> None:
        if list(map(self.get_key, items)) != list(map(self.get_key, self.items)):
            self.beginResetModel()
            self.items = list(items)
            self.endResetModel()
        elif items:
            self.items = list(items)
            self.dataChanged.emit(self.index(0), self.index(len(items) - 1))

    def find_index(self, key: Hashable) -> QModelIndex:
        """Return the index of the item with `key`, or an invalid index."""
        return self.index(next((row for row, item in enumerate(self.items) if self.get_key(item) == key), -1))

    def rowCount(self, parent: QModelIndex = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.items)

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if index.isValid() and role == Qt.ItemDataRole.DisplayRole:
            return self.get_text(self.items[index.row()])
        return None
