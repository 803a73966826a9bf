"""The Notifications page of the settings dialog."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from elfie.formatting import format_count
from elfie_app.window.session.arrival_alerts import COOLDOWN_MINUTES, ArrivalAlerts
from elfie_app.window.session.gallery_controller import GalleryController
from elfie_app.window.unattended.tray import TrayIcon
from elfie_app.window.widgets.factories import STRETCH, create_column, create_label
from elfie_app.window.widgets.settings import ChoiceSetting, ToggleSetting

_PERSON_ID_ROLE = Qt.ItemDataRole.UserRole


class NotificationSettingsPage(QWidget):
    def __init__(self, alerts: ArrivalAlerts, tray_icon: TrayIcon, galleries: GalleryController) -> None:
        super().__init__()
        self._alerts = alerts
        self.choice_list = QListWidget()
        self.choice_list.setAccessibleName("People to notify about")
        self.choice_list.setProperty("kind", "choices")
        self.choice_list.setFixedHeight(132)
        self._add_choice("Any visitor", None, alerts.includes_visitors)
        for person in () if galleries.is_demo else galleries.people_model.items:
            self._add_choice(person.name, person.id, person.id in alerts.person_ids)
        self.choice_list.itemChanged.connect(self._on_item_changed)
        descriptions = {minutes: (format_count(minutes, "minute"), "") for minutes in COOLDOWN_MINUTES}
        self.cooldown = ChoiceSetting(
            "Notify again after an absence of", descriptions, alerts.cooldown_minutes, alerts.set_cooldown_minutes
        )
        has_tray = tray_icon.isSystemTrayAvailable()
        self.close_to_tray = ToggleSetting(
            "Keep running in the tray when the window is closed",
            "" if has_tray else "This desktop has no tray, which notifications need too.",
            tray_icon.is_close_to_tray_enabled,
            tray_icon.set_close_to_tray,
        )
        self.close_to_tray.check_box.setEnabled(has_tray)
        title = create_label("Notify me when these people arrive", "strong")
        choices = create_column(title, self.choice_list, spacing=5, margins=(0, 4, 0, 0))
        self.setLayout(create_column(choices, self.cooldown, self.close_to_tray, STRETCH, spacing=10))

    def _add_choice(self, text: str, person_id: int | None, is_checked: bool) -> None:
        item = QListWidgetItem(text, self.choice_list)
        item.setData(_PERSON_ID_ROLE, person_id)
        item.setCheckState(Qt.CheckState.Checked if is_checked else Qt.CheckState.Unchecked)

    def _on_item_changed(self, item: QListWidgetItem) -> None:
        person_id, is_checked = item.data(_PERSON_ID_ROLE), item.checkState() is Qt.CheckState.Checked
        if person_id is None:
            self._alerts.set_visitors_included(is_checked)
        else:
            self._alerts.set_person_selected(person_id, is_checked)
