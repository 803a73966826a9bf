"""The History window's search field and filters."""

from datetime import date, timedelta

from PyQt6.QtCore import QDate, Qt, pyqtSignal
from PyQt6.QtGui import QIcon, QTextCharFormat
from PyQt6.QtWidgets import QDateEdit, QLineEdit, QToolButton, QWidget

from elfie.history.store import HistoryQuery
from elfie.history.times import ONE_DAY, get_day_start
from elfie_app.window.qt_utils import assert_not_none
from elfie_app.window.session.people_model import PeopleModel
from elfie_app.window.theme.icons import set_icon
from elfie_app.window.widgets.dialogs import create_combo_box
from elfie_app.window.widgets.factories import create_label, create_row

# The first and the last day, in days before today.
_RANGES = {"Today": (0, 0), "Yesterday": (1, 1), "Last 7 days": (6, 0), "Last 30 days": (29, 0), "Last year": (364, 0)}
_DEFAULT_RANGE = "Last 7 days"
_CUSTOM_RANGE = "Custom"


class FilterBar(QWidget):
    changed = pyqtSignal()

    def __init__(self, people_model: PeopleModel) -> None:
        super().__init__()
        self._people_model = people_model
        self.search_field = QLineEdit()
        self.search_field.setPlaceholderText("Search")
        self.search_field.setAccessibleName("Search names and sources")
        self.search_field.setProperty("kind", "search")
        self.search_field.setClearButtonEnabled(True)
        icon_action = self.search_field.addAction(QIcon(), QLineEdit.ActionPosition.LeadingPosition)
        set_icon(assert_not_none(icon_action), "search", "muted")
        self.person_box = create_combo_box("Person", [])
        self.person_box.setMinimumContentsLength(12)
        self.range_box = create_combo_box("Date range", [*_RANGES, _CUSTOM_RANGE])
        self.range_box.setMinimumContentsLength(9)
        self.range_box.setCurrentText(_DEFAULT_RANGE)
        self.first_day_field, self.last_day_field = _create_date_field("First day"), _create_date_field("Last day")
        dates = self.first_day_field, create_label("–", "muted"), self.last_day_field
        row = create_row(self.search_field, self.person_box, self.range_box, *dates)
        row.setStretch(0, 1)
        self.setLayout(row)
        self._update_people()
        self._update_date_fields()
        people_model.changed.connect(self._update_people)
        self.search_field.textChanged.connect(self.changed)
        self.person_box.currentIndexChanged.connect(self.changed)
        self.range_box.currentIndexChanged.connect(self.changed)
        for field in (self.first_day_field, self.last_day_field):
            field.dateChanged.connect(self._on_date_edited)

    def get_query(self) -> HistoryQuery:
        self._update_date_fields()  # a relative range moves at midnight
        first_day, last_day = sorted(field.date().toPyDate() for field in (self.first_day_field, self.last_day_field))
        name = self.person_box.currentText() if self.person_box.currentIndex() > 0 else None
        return HistoryQuery(get_day_start(first_day), get_day_start(last_day + ONE_DAY), name, self.search_field.text())

    def _on_date_edited(self) -> None:
        self.range_box.setCurrentText(_CUSTOM_RANGE)
        self.changed.emit()

    def _update_date_fields(self) -> None:
        ages = _RANGES.get(self.range_box.currentText(), ())
        for field, age_days in zip((self.first_day_field, self.last_day_field), ages, strict=False):
            field.blockSignals(True)
            field.setDate(date.today() - timedelta(days=age_days))
            field.blockSignals(False)

    def _update_people(self) -> None:
        box, person_id = self.person_box, self.person_box.currentData()
        box.blockSignals(True)
        box.clear()
        box.addItem("Everyone")
        for person in self._people_model.items:
            box.addItem(person.name, person.id)
        box.setCurrentIndex(max(box.findData(person_id), 0))
        box.blockSignals(False)
        self.changed.emit()


def _create_date_field(name: str) -> QDateEdit:
    field = QDateEdit()
    field.setAccessibleName(name)
    field.setDisplayFormat("yyyy-MM-dd")
    field.setDateRange(QDate(2000, 1, 1), QDate(2999, 12, 31))
    field.setCalendarPopup(True)
    field.setKeyboardTracking(False)
    # Qt's red weekends and black arrows are illegible in the dark theme.
    calendar = assert_not_none(field.calendarWidget())
    for weekday in (Qt.DayOfWeek.Saturday, Qt.DayOfWeek.Sunday):
        calendar.setWeekdayTextFormat(weekday, QTextCharFormat())
    for object_name, icon in (("qt_calendar_prevmonth", "arrow-left"), ("qt_calendar_nextmonth", "arrow-right")):
        set_icon(assert_not_none(calendar.findChild(QToolButton, object_name)), icon)
    return field
