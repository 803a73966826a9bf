"""The list of enrolled people. All gallery reads run on a worker thread."""

from collections import OrderedDict
from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import QModelIndex, Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QColor, QImage

from elfie.errors import ElfieError
from elfie.faces.portrait import extract_thumbnail
from elfie.gallery.gallery import Gallery, Person
from elfie.gallery.names import get_name_key
from elfie_app.window.list_model import ItemListModel
from elfie_app.window.qt_utils import convert_to_qimage
from elfie_app.window.session.workers import Job, Worker
from elfie_app.window.theme.colors import get_person_color

NAME_KEY_ROLE = Qt.ItemDataRole.UserRole
"""The item data role of a normalized name, for searching."""

_POLL_MILLISECONDS = 400
_THUMBNAIL_SIZE = 80
_MAX_THUMBNAIL_COUNT = 300


class PeopleModel(ItemListModel[Person]):
    """Polls the gallery's revision to detect changes by any process. Thumbnails load lazily into a bounded cache."""

    changed = pyqtSignal()
    renamed = pyqtSignal(dict)
    thumbnail_loaded = pyqtSignal()

    def __init__(self, gallery: Gallery, on_error: Callable[[str], object]) -> None:
        super().__init__()
        self._report_error = on_error
        self._last_error = ""
        self._worker = Worker("people", self._on_error)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._poll_revision)
        self._timer.start(_POLL_MILLISECONDS)
        self.set_gallery(gallery)

    def set_gallery(self, gallery: Gallery) -> None:
        self._gallery = gallery
        self._revision: int | None = None
        self._thumbnails: OrderedDict[int, QImage | None] = OrderedDict()
        self._requested_thumbnail_ids: set[int] = set()
        self._by_name: dict[str, Person] = {}
        self._by_key: dict[str, Person] = {}
        self.set_items([])
        self.changed.emit()
        self.refresh()

    @property
    def is_loaded(self) -> bool:
        return self._revision is not None

    def get_person(self, name: str | None) -> Person | None:
        return self._by_name.get(name or "")

    def find_person_by_name(self, text: str) -> Person | None:
        """Return the person whose name has the same name key as `text`, or None."""
        return self._by_key.get(get_name_key(text))

    def get_key(self, item: Person) -> int:
        return item.id

    def get_text(self, item: Person) -> str:
        return item.name

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if index.isValid() and role == NAME_KEY_ROLE:
            return get_name_key(self.items[index.row()].name)
        return super().data(index, role)

    def get_color(self, name: str | None) -> QColor:
        person = self.get_person(name)
        return get_person_color(person.id if person else None)

    def get_thumbnail(self, name: str | None) -> QImage | None:
        """Return the cached thumbnail or None. Request a load if needed, which emits `thumbnail_loaded`."""
        person = self.get_person(name)
        if person is None:
            return None
        if person.id not in self._requested_thumbnail_ids:
            self._requested_thumbnail_ids.add(person.id)
            gallery = self._gallery
            self._worker.submit(
                lambda _: _load_thumbnail(gallery, person), partial(self._on_thumbnail_loaded, gallery, person)
            )
        return self._thumbnails.get(person.id)

    def refresh(self) -> None:
        gallery, known_revision = self._gallery, self._revision

        def read_people(_: Job) -> tuple[int, dict[str, Person]] | None:
            revision = gallery.revision
            if revision == known_revision:
                return None
            return revision, {get_name_key(person.name): person for person in gallery.people()}

        self._refresh_job = self._worker.submit(read_people, partial(self._on_people_read, gallery))

    def close(self) -> None:
        self._timer.stop()
        self._worker.close()

    def _poll_revision(self) -> None:
        if self._refresh_job.is_finished:
            self.refresh()

    def _on_people_read(self, gallery: Gallery, snapshot: tuple[int, dict[str, Person]] | None) -> None:
        if snapshot is None or gallery is not self._gallery or snapshot[0] == self._revision:
            return
        old_names = {person.id: person.name for person in self.items}
        self._revision, self._by_key = snapshot
        self._by_name = {person.name: person for person in self._by_key.values()}
        self.set_items(list(self._by_key.values()))
        self._requested_thumbnail_ids.clear()
        for removed_id in self._thumbnails.keys() - {person.id for person in self.items}:
            del self._thumbnails[removed_id]
        if renames := {
            old_names[person.id]: person.name
            for person in self.items
            if old_names.get(person.id, person.name) != person.name
        }:
            self.renamed.emit(renames)
        self.changed.emit()

    def _on_thumbnail_loaded(self, gallery: Gallery, person: Person, thumbnail: QImage | None) -> None:
        if gallery is self._gallery:
            self._thumbnails[person.id] = thumbnail
            if len(self._thumbnails) > _MAX_THUMBNAIL_COUNT:
                self._requested_thumbnail_ids.discard(self._thumbnails.popitem(last=False)[0])
            self.thumbnail_loaded.emit()

    def _on_error(self, message: str) -> None:
        if message != self._last_error:
            self._last_error = message
            self._report_error(message)


def _load_thumbnail(gallery: Gallery, person: Person) -> QImage | None:
    try:
        portraits = [photo.portrait for photo in gallery.photos(person.name)]
    except ElfieError:
        return None  # renamed or deleted since the list was read
    frontal = min(portraits, key=lambda portrait: abs(portrait.face.yaw) + abs(portrait.face.pitch), default=None)
    return convert_to_qimage(extract_thumbnail(frontal), _THUMBNAIL_SIZE) if frontal else None
