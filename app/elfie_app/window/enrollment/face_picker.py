"""The dialog that selects one face in a group photo."""

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen
from PyQt6.QtWidgets import QWidget

from elfie_app.window.enrollment.candidates import FaceCrop, GroupPhoto
from elfie_app.window.theme.colors import get_colors
from elfie_app.window.widgets.dialogs import PromptDialog
from elfie_app.window.widgets.frame_view import FrameView, paint_face_box

_ARROW_KEY_STEPS = {Qt.Key.Key_Left.value: -1, Qt.Key.Key_Right.value: 1}


class GroupPhotoView(FrameView):
    confirmed = pyqtSignal()

    def __init__(self, group: GroupPhoto, selected_index: int) -> None:
        super().__init__()
        self.selected_index = selected_index
        self._boxes = group.boxes
        self.set_image(group.scaled_image)
        self.setFixedSize(680, 400)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Faces in the photo")

    def paint_overlay(self, painter: QPainter) -> None:
        for index, box in enumerate(self._boxes):
            if index == self.selected_index:
                pen = QPen(QColor(get_colors().success), 4)
            else:
                pen = QPen(QColor(get_colors().on_video), 2, Qt.PenStyle.DashLine)
            paint_face_box(painter, self.map_box_from_image(box), pen)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        for index, box in enumerate(self._boxes):
            if event and self.map_box_from_image(box).contains(event.position()):
                self._select_face(index)

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        if event and self.map_box_from_image(self._boxes[self.selected_index]).contains(event.position()):
            self.confirmed.emit()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event and event.key() in _ARROW_KEY_STEPS:
            order = self._get_indices_by_x()
            self._select_face(order[(order.index(self.selected_index) + _ARROW_KEY_STEPS[event.key()]) % len(order)])
        else:
            super().keyPressEvent(event)

    def _get_indices_by_x(self) -> list[int]:
        return sorted(range(len(self._boxes)), key=lambda index: self._boxes[index].x)

    def _select_face(self, index: int) -> None:
        self.selected_index = index
        self.setAccessibleDescription(f"Face {self._get_indices_by_x().index(index) + 1} from the left")
        self.update()


class FacePicker(PromptDialog):
    def __init__(self, parent: QWidget, group: GroupPhoto, crop: FaceCrop | None) -> None:
        view = GroupPhotoView(group, group.crops.index(crop) if crop else 0)
        super().__init__(parent, "Which face?", "Click the person, or use the arrow keys.", "Use This Face", view)
        self.view, self._group = view, group
        view.confirmed.connect(self.accept)
        view.setFocus()

    def get_selected_crop(self) -> FaceCrop:
        return self._group.crops[self.view.selected_index]
