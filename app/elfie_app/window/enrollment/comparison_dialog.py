"""The prompt that shows two sets of faces before their photos are stored under one name."""

from collections.abc import Callable, Sequence

from PyQt6.QtWidgets import QWidget

from elfie.faces.face import Portrait
from elfie.faces.portrait import extract_thumbnail
from elfie.gallery.gallery import Gallery, Person
from elfie.gallery.validation import is_likely_same_person
from elfie_app.window.session.engine_manager import EngineManager
from elfie_app.window.session.gallery_controller import GalleryController
from elfie_app.window.session.notifications import Notification
from elfie_app.window.session.workers import Job, Worker
from elfie_app.window.widgets.banner import Banner
from elfie_app.window.widgets.dialogs import PromptDialog, create_combo_box
from elfie_app.window.widgets.factories import STRETCH, create_label, create_row, set_style_kind
from elfie_app.window.widgets.painting import ImageTile

_TILE_COUNT = 4
_TILE_SIZE = 94


class FaceStrip(QWidget):
    """The thumbnails of up to _TILE_COUNT portraits, or one placeholder."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.tiles = [ImageTile(_TILE_SIZE, _TILE_SIZE, name) for _ in range(_TILE_COUNT)]
        self.setLayout(create_row(*self.tiles, STRETCH))
        self.set_portraits([])

    def set_portraits(self, portraits: Sequence[Portrait]) -> None:
        for index, tile in enumerate(self.tiles):
            tile.set_pixels(extract_thumbnail(portraits[index]) if index < len(portraits) else None)
            tile.setVisible(index < max(len(portraits), 1))


class ComparisonDialog(PromptDialog):
    """Asks who should receive photos of `source`: those in `portraits`, or all of them if it is None."""

    def __init__(
        self,
        parent: QWidget,
        galleries: GalleryController,
        engines: EngineManager,
        source: Person,
        portraits: Sequence[Portrait] | None = None,
    ) -> None:
        if portraits is None:
            self._verb, title = "Merge", f"Merge {source.name}"
            text = "For one person enrolled twice. The photos move to the person you choose, and this name goes."
        else:
            self._verb, title = "Move", f"Move a photo of {source.name}"
            text = "The photo moves when you save."
        other_names = [person.name for person in galleries.people_model.items if person.id != source.id]
        target_box = create_combo_box("Person who receives the photos", other_names)
        source_strip, target_strip = FaceStrip(source.name), FaceStrip("Chosen person")
        banner = Banner(is_closable=False)
        target_row = create_row(create_label("into" if portraits is None else "to", "strong"), target_box)
        target_row.setStretch(1, 1)
        super().__init__(parent, title, text, self._verb, source_strip, target_row, target_strip, banner)
        self.target_box, self.banner = target_box, banner
        self.source_strip, self.target_strip = source_strip, target_strip
        self._gallery, self._engines = galleries.gallery, engines
        self._load_source: Callable[[], Sequence[Portrait]] = lambda: (
            portraits or _load_portraits(self._gallery, source.name)
        )
        self._worker = Worker("comparison", self._show_warning)
        self._comparison_job = Job()
        self._worker.submit(lambda _: self._load_source(), source_strip.set_portraits)
        target_box.setPlaceholderText("Choose a person")
        target_box.setCurrentIndex(-1)
        target_box.setFocus()
        target_box.currentIndexChanged.connect(self._on_target_changed)
        self.confirm_button.setEnabled(False)
        self.finished.connect(self._worker.close)

    @property
    def target_name(self) -> str:
        return self.target_box.currentText()

    def _on_target_changed(self) -> None:
        self._comparison_job.cancel()
        self.confirm_button.setEnabled(False)
        self.banner.set_notification(Notification("Comparing the faces…"))
        name, engine = self.target_name, self._engines.engine

        def compare_faces(_: Job) -> tuple[list[Portrait], bool | None]:
            target = _load_portraits(self._gallery, name)
            return target, is_likely_same_person(engine, target, self._load_source()) if engine else None

        self._comparison_job = self._worker.submit(compare_faces, lambda result: self._on_compared(*result))

    def _on_compared(self, target: Sequence[Portrait], is_match: bool | None) -> None:
        self.target_strip.set_portraits(target)
        if is_match:
            self.banner.set_notification(Notification("They look like the same person."))
        elif is_match is None:
            self._show_warning("Recognition is not ready, so the faces were not compared.")
        else:
            self._show_warning("They do not look alike. Under one name, both would be given that name.")
        self.confirm_button.setText(self._verb if is_match else f"{self._verb} Anyway")
        set_style_kind(self.confirm_button, "primary" if is_match else "danger")
        self.confirm_button.setEnabled(True)
        (self.confirm_button if is_match else self.cancel_button).setDefault(True)

    def _show_warning(self, text: str) -> None:
        self.banner.set_notification(Notification(text, is_warning=True))


def _load_portraits(gallery: Gallery, name: str) -> list[Portrait]:
    return [photo.portrait for photo in gallery.photos(name)]
