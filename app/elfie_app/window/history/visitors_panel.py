"""The Visitors tab: the unknown people who were seen, and the selected one's visits."""

from PyQt6.QtCore import QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QPainter
from PyQt6.QtWidgets import QPlainTextEdit, QStackedWidget, QWidget

from elfie.formatting import format_count
from elfie.history.store import FACE_RETENTION_DAYS
from elfie.visitors.registry import Visitor
from elfie_app.window.history.formatting import decode_crop, describe_visit, format_minute
from elfie_app.window.qt_utils import assert_not_none
from elfie_app.window.session.people_model import PeopleModel
from elfie_app.window.session.visitors_model import VisitorsModel
from elfie_app.window.theme.colors import get_person_color
from elfie_app.window.theme.fonts import create_tabular_font
from elfie_app.window.widgets.factories import (
    STRETCH,
    EmptyState,
    create_button,
    create_column,
    create_frame,
    create_label,
    create_row,
)
from elfie_app.window.widgets.list_view import ROW_SIZE, PaintedListView, paint_row
from elfie_app.window.widgets.painting import ImageTile

_VISIBLE_VISIT_COUNT = 4


class VisitorListView(PaintedListView[Visitor]):
    def paint_item(self, painter: QPainter, rect: QRectF, item: Visitor) -> None:
        detail = f"{format_count(len(item.visits), 'visit')} · {format_minute(item.time)}"
        painter.setOpacity(0.55 if item.is_ignored else 1.0)
        avatar = decode_crop(item.face.thumbnail_jpeg), get_person_color(None)
        paint_row(painter, rect, avatar, item.label, "Ignored" if item.is_ignored else detail)


class VisitorsPanel(QWidget):
    enrollment_requested = pyqtSignal(Visitor)
    addition_requested = pyqtSignal(Visitor)
    """Emitted to add a visitor to an enrolled person."""

    def __init__(self, visitors_model: VisitorsModel, people_model: PeopleModel) -> None:
        super().__init__()
        self._model, self._people_model = visitors_model, people_model
        self.list_view = VisitorListView("Visitors", ROW_SIZE, visitors_model)
        self._empty_state = EmptyState()
        self._empty_state.set_content("person", "No visitors yet", "People who are not enrolled are listed here.")
        self._pages = QStackedWidget()
        self._pages.addWidget(self.list_view)
        self._pages.addWidget(self._empty_state)
        self._card = self._create_card()
        self.storage_label = create_label(kind="caption", wrap=True, is_centered=True)
        layout = create_column(self._pages, self._card, self.storage_label, margins=(10, 10, 10, 10))
        layout.setStretch(0, 1)
        self.setLayout(layout)
        assert_not_none(self.list_view.selectionModel()).currentChanged.connect(self._update_card)
        visitors_model.changed.connect(self._update_widgets)
        people_model.changed.connect(self._update_card)
        self._update_widgets()

    def _create_card(self) -> QWidget:
        self._tile = ImageTile(104, 104, "The visitor's best picture")
        self._title_label = create_label(kind="strong")
        self.visits_view = QPlainTextEdit()
        self.visits_view.setReadOnly(True)
        self.visits_view.setAccessibleName("Visits")
        self.visits_view.setProperty("kind", "flat")
        self.visits_view.setFont(create_tabular_font(0.88))
        self.visits_view.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.visits_view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.visits_view.setFixedHeight(self.visits_view.fontMetrics().lineSpacing() * _VISIBLE_VISIT_COUNT + 12)
        self.enroll_button = create_button("Enroll…", lambda: self.enrollment_requested.emit(self._visitor), "primary")
        self.add_button = create_button("Add to…", lambda: self.addition_requested.emit(self._visitor))
        self.ignore_button = create_button("", self._toggle_ignored, "link")
        self.ignore_button.setToolTip("Raise no events or notifications for this visitor")
        self.forget_button = create_button(
            "Forget", lambda: self._model.remove_visitors([self._visitor.number]), "link"
        )
        self.forget_button.setToolTip("Erase this visitor's face and visits")
        buttons = create_column(self._title_label, STRETCH, self.enroll_button, self.add_button, spacing=6)
        links = create_row(self.ignore_button, STRETCH, self.forget_button)
        layout = create_column(
            create_row(self._tile, buttons, spacing=10), self.visits_view, links, spacing=4, margins=10
        )
        return create_frame("card", layout)

    @property
    def _visitor(self) -> Visitor:
        return assert_not_none(self.list_view.current_item)

    def _toggle_ignored(self) -> None:
        self._model.set_ignored(self._visitor.number, not self._visitor.is_ignored)

    def _update_widgets(self) -> None:
        model = self._model
        self._pages.setCurrentWidget(self.list_view if model.items else self._empty_state)
        self.storage_label.setText(
            f"Faces are kept for {FACE_RETENTION_DAYS} days."
            if model.is_remembering
            else "Faces are forgotten when you quit."
        )
        if model.items and self.list_view.current_item is None:
            self.list_view.select_row(0)
        self._update_card()

    def _update_card(self) -> None:
        visitor = self.list_view.current_item
        self._card.setVisible(visitor is not None)
        if visitor is None:
            return
        self._tile.image = decode_crop(visitor.face.thumbnail_jpeg)
        self._tile.update()
        self._title_label.setText(visitor.label)
        text = "\n".join(map(describe_visit, reversed(visitor.visits)))
        if text != self.visits_view.toPlainText():
            self.visits_view.setPlainText(text)
        self.add_button.setEnabled(bool(self._people_model.items))
        self.ignore_button.setText("Stop Ignoring" if visitor.is_ignored else "Ignore")
