"""Simulates user input on the window and reads what it displays."""

from PyQt6.QtCore import QMimeData, QPointF, Qt, QUrl
from PyQt6.QtGui import QDragEnterEvent, QDropEvent
from PyQt6.QtWidgets import QApplication, QDialog, QFileDialog

from elfie_app.window.enrollment.dialog import EnrollmentDialog
from elfie_app.window.settings_dialog import SettingsDialog
from elfie_app.window.widgets.dialogs import PromptDialog

TIMEOUT_MILLISECONDS = 30_000


class Driver:
    def __init__(self, window, qtbot, monkeypatch):
        self.window, self.session, self.actions = window, window.session, window.window_actions
        self.qtbot, self._monkeypatch = qtbot, monkeypatch
        self.source, self.frame_model = self.session.source, self.session.frame_model
        self.people_model = self.session.people_model
        self.banner, self.sidebar, self._status_bar = window.banner, window.sidebar, window.status_bar
        self.video_view, self.demo_button = window.video_stack.video, window.video_stack.demo_button
        self.seek_slider = window.control_bar.seek_slider
        self.posterior_panel, self.diagnostics_panel = window.posterior_panel, window.diagnostics_panel
        self.people_panel, self.people_list = window.people_panel, window.people_panel.list_view
        self.sightings_panel = window.sightings_panel
        self.visitors_panel = window.visitors_panel

    @property
    def displayed_frame(self):
        return self.frame_model.captured_frame

    def wait_until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=TIMEOUT_MILLISECONDS)
        return condition()

    def get_recognized_names(self):
        return sorted(face.name for face in self.frame_model.faces if face.name)

    def wait_until_named(self, *names):
        self.wait_until(lambda: self.get_recognized_names() == sorted(names))

    def get_listed_names(self):
        model = self.people_list.model()
        return [model.index(row, 0).data() for row in range(model.rowCount())]

    def get_sighting_names(self):
        return [entry.record.name for entry in self.sightings_panel.list_view.entries]

    def get_visitor_labels(self):
        return [visitor.label for visitor in self.session.visitors_model.items]

    def open_settings_page(self, title):
        self.actions.settings.trigger()
        dialog = self.wait_for_dialog(SettingsDialog)
        dialog.show_page(title)
        return dialog.pages[title]

    def confirm_prompt(self):
        self.click(self.wait_for_dialog(PromptDialog).confirm_button)

    def get_face_title(self):
        return self.posterior_panel.title_label.text

    def get_face_detail(self):
        return self.posterior_panel.detail_label.text

    def get_camera_actions(self):
        return self.window.source_commands.camera_actions

    def get_engine_text(self):
        return self._status_bar.engine_button.text()

    def get_status_message(self):
        return self._status_bar.message_label.text

    def get_job_text(self):
        """Return the title of the job in the status bar, or "" if none is shown."""
        return self._status_bar.job_label.text() if self._status_bar.job_frame.isVisible() else ""

    def get_job_progress(self):
        return self._status_bar.progress_bar.value(), self._status_bar.progress_bar.maximum()

    def cancel_job(self):
        self.click(self._status_bar.cancel_button)

    def wait_until_listed(self, *names):
        self.wait_until(lambda: self.get_listed_names() == list(names))

    def select_person(self, name):
        self.wait_until(lambda: name in self.get_listed_names())
        self.people_list.select_row(self.get_listed_names().index(name))

    def get_notification_text(self, dialog=None):
        banner = dialog.banner if dialog else self.banner
        return banner.message_label.text() if banner.isVisible() else ""

    def open_enrollment_dialog(self):
        self.actions.add_person.trigger()
        return self.wait_for_dialog(EnrollmentDialog)

    def open_edit_dialog(self, name):
        """Open the enrollment dialog for `name` and wait until it shows the stored photos."""
        self.select_person(name)
        self.press_key(self.people_list, Qt.Key.Key_Return)
        dialog = self.wait_for_dialog(EnrollmentDialog)
        self.wait_until(lambda: dialog.model.candidates)
        return dialog

    def drop_photos(self, *paths):
        """Drop `paths` on the window and return the enrollment dialog once it has analyzed them."""
        self.drop_files(*paths)
        dialog = self.wait_for_dialog(EnrollmentDialog)
        self.wait_until(lambda: len(dialog.model.candidates) == len(paths))
        return dialog

    def get_photo_statuses(self, dialog):
        photo_model = dialog.photo_grid.photo_model
        return [photo_model.get_status(candidate)[0] for candidate in photo_model.items]

    def remove_photo(self, dialog, row):
        dialog.photo_grid.select_row(row)
        self.press_key(dialog.photo_grid, Qt.Key.Key_Delete)

    def press_key(self, widget, key):
        self.qtbot.keyClick(widget, key)

    def type_text(self, widget, text):
        self.qtbot.keyClicks(widget, text)

    def get_source_error_text(self):
        """Return the text that is displayed in place of the video, or ""."""
        empty = self.window.video_stack.empty_state
        return f"{empty.title.text()}\n{empty.detail.text()}" if empty.isVisible() else ""

    def wait_for_dialog(self, kind=QDialog):
        return self.wait_until(lambda: [item for item in self.window.findChildren(kind) if item.isVisible()])[-1]

    def click(self, widget, point=None):
        self.wait_until(lambda: widget.isVisible() and widget.isEnabled())
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=point or widget.rect().center())

    def trigger(self, action):
        self.wait_until(action.isEnabled)
        action.trigger()

    def mock_file_dialogs(self, *paths):
        answers = {
            "getOpenFileName": (str(paths[0]), ""),
            "getSaveFileName": (str(paths[0]), ""),
            "getOpenFileNames": ([str(path) for path in paths], ""),
            "getExistingDirectory": str(paths[0]),
        }
        for name, answer in answers.items():
            self._monkeypatch.setattr(QFileDialog, name, lambda *_, answer=answer: answer)

    def export_file(self, action, path):
        self.mock_file_dialogs(path)
        self.trigger(action)
        self.wait_until(lambda: str(path) in self.get_status_message())
        return path

    def drop_files(self, *paths, target=None):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        event_arguments = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
        enter = QDragEnterEvent(QPointF(50, 50).toPoint(), *event_arguments)
        QApplication.sendEvent(target or self.window, enter)
        assert enter.isAccepted()
        QApplication.sendEvent(target or self.window, QDropEvent(QPointF(50, 50), *event_arguments))
