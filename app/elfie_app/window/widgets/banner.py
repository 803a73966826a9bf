"""The non-modal notification bar."""

from PyQt6.QtWidgets import QFrame, QSizePolicy

from elfie_app.window.formatting import escape_label
from elfie_app.window.qt_utils import assert_not_none
from elfie_app.window.session.notifications import Notification
from elfie_app.window.widgets.dialogs import show_text_dialog
from elfie_app.window.widgets.factories import (
    IconWidget,
    create_button,
    create_icon_button,
    create_label,
    create_row,
    set_style_kind,
)


class Banner(QFrame):
    """Shows the top of a stack of notifications. Dismissing it reveals the previous one."""

    _MAX_NOTIFICATION_COUNT = 5

    def __init__(self, *, is_closable: bool = True) -> None:
        super().__init__()
        self._notifications: list[Notification] = []
        self._icon = IconWidget("info", "accent_text", 18)
        self.message_label = create_label(wrap=True)
        self.message_label.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.details_button = create_button("Details", self._show_details, "link")
        self.action_button = create_button("", self._on_action_clicked)
        close_button = create_icon_button("close", "Dismiss", self.dismiss_notification)
        self.setLayout(
            create_row(
                self._icon,
                self.message_label,
                self.details_button,
                self.action_button,
                close_button,
                spacing=10,
                margins=(14, 7, 8, 7),
            )
        )
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.setAccessibleName("Notification")
        close_button.setVisible(is_closable)
        self.hide()

    def add_notification(self, notification: Notification) -> None:
        self._notifications = [
            *(previous for previous in self._notifications if previous.text != notification.text),
            notification,
        ][-self._MAX_NOTIFICATION_COUNT :]
        self._update_content()

    def set_notification(self, notification: Notification | None) -> None:
        self._notifications = [notification] if notification else []
        self._update_content()

    def withdraw_notifications(self, topic: str) -> None:
        self._notifications = [notification for notification in self._notifications if notification.topic != topic]
        self._update_content()

    def dismiss_notification(self) -> None:
        del self._notifications[-1:]
        self._update_content()

    def _show_details(self) -> None:
        show_text_dialog(assert_not_none(self.window()), "Details", self._notifications[-1].details)

    def _on_action_clicked(self) -> None:
        action = self._notifications[-1].action
        self.dismiss_notification()
        if action:
            action.callback()

    def _update_content(self) -> None:
        if self._notifications:
            notification = self._notifications[-1]
            set_style_kind(self, "warning" if notification.is_warning else "info")
            self._icon.set_icon(*(("warning", "warning") if notification.is_warning else ("info", "accent_text")))
            self.message_label.setText(notification.text)
            self.action_button.setText(escape_label(notification.action.text) if notification.action else "")
            self.details_button.setVisible(bool(notification.details))
            self.action_button.setVisible(notification.action is not None)
        self.setVisible(bool(self._notifications))
