"""The main window, which creates the views and passes each the models that it displays."""

from functools import partial

from PyQt6.QtCore import QEvent, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QHideEvent, QKeyEvent, QShowEvent
from PyQt6.QtWidgets import QDialog, QMainWindow, QMenu, QMenuBar, QSplitter

from elfie.faces.face import Portrait
from elfie.formatting import format_count
from elfie.gallery.gallery import Person
from elfie_app.window.actions import Actions, bind_actions, create_menu
from elfie_app.window.drag_drop import DroppedPaths, classify_paths, get_local_paths, get_stream_url
from elfie_app.window.enrollment.dialog import EnrollmentDialog
from elfie_app.window.export import ExportCommands
from elfie_app.window.help_commands import HelpCommands
from elfie_app.window.history.commands import HistoryCommands
from elfie_app.window.history.settings_page import HistorySettingsPage
from elfie_app.window.history.visitors_panel import VisitorsPanel
from elfie_app.window.live.controls import ControlBar
from elfie_app.window.live.diagnostics_panel import DiagnosticsPanel
from elfie_app.window.live.face_commands import FaceCommands
from elfie_app.window.live.full_screen import FullScreenController
from elfie_app.window.live.posterior_panel import PosteriorPanel
from elfie_app.window.live.recording_commands import RecordingCommands
from elfie_app.window.live.scan_panel import ScanPanel
from elfie_app.window.live.source_commands import SourceCommands
from elfie_app.window.live.video_stack import VideoStack
from elfie_app.window.people.commands import PeopleCommands
from elfie_app.window.people.people_panel import PeoplePanel
from elfie_app.window.people.sidebar import Sidebar
from elfie_app.window.people.sightings_panel import SightingsPanel
from elfie_app.window.qt_utils import assert_not_none
from elfie_app.window.session.notifications import Notification, NotificationAction
from elfie_app.window.session.session import Session
from elfie_app.window.session.source_spec import make_source_spec
from elfie_app.window.session.workers import Job
from elfie_app.window.settings_dialog import SettingsDialog
from elfie_app.window.status_bar import StatusBar
from elfie_app.window.theme.manager import ThemeManager
from elfie_app.window.unattended.mqtt_page import MqttSettingsPage
from elfie_app.window.unattended.notification_page import NotificationSettingsPage
from elfie_app.window.unattended.tray import TrayIcon
from elfie_app.window.widgets.banner import Banner
from elfie_app.window.widgets.dialogs import PromptDialog
from elfie_app.window.widgets.factories import create_column, create_frame, create_row

_DEFAULT_SIZE = QSize(1240, 860)
_PLOT_HEIGHT_FRACTION = 0.4


class MainWindow(QMainWindow):
    closed = pyqtSignal()

    def __init__(self, session: Session, theme: ThemeManager) -> None:
        super().__init__()
        self.session, self.theme = session, theme
        self.window_actions = Actions(self)
        self._create_views()
        self._create_commands()
        self._create_menus()
        self._create_layout()
        self._connect_signals()
        self._restore_state()
        self.setWindowTitle("Elfie")
        self.setAcceptDrops(True)
        self.video_stack.setFocusProxy(self.video_stack.video)
        self.video_stack.video.setFocus()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        """Handle the playback keys. As shortcuts they would no longer reach buttons and lists."""
        actions = self.window_actions
        keys = {
            Qt.Key.Key_Space.value: actions.play,
            Qt.Key.Key_Left.value: actions.step_back,
            Qt.Key.Key_Right.value: actions.step_forward,
        }
        if self.isFullScreen():
            keys[Qt.Key.Key_Escape.value] = actions.full_screen
        if event and event.key() in keys:
            keys[event.key()].trigger()
        else:
            super().keyPressEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and (get_local_paths(event) or get_stream_url(event)):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event and (url := get_stream_url(event)):
            self.session.open_source(make_source_spec(url))
        elif event:
            paths = get_local_paths(event)
            self.session.galleries.submit_job(
                Job(is_cancellable=False), lambda *_: classify_paths(paths), self._handle_drop
            )

    def showEvent(self, event: QShowEvent | None) -> None:
        self._update_displayed_state()

    def hideEvent(self, event: QHideEvent | None) -> None:
        self._update_displayed_state()

    def changeEvent(self, event: QEvent | None) -> None:
        super().changeEvent(event)
        if event and event.type() is QEvent.Type.WindowStateChange:
            self._update_displayed_state()

    def _update_displayed_state(self) -> None:
        is_displayed = self.isVisible() and not self.isMinimized()
        self.session.source.set_displayed(is_displayed)
        # Qt continues to paint a minimized window that remains mapped.
        self.setUpdatesEnabled(is_displayed)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        # Only the window manager's request is spontaneous. Quit, a signal and the end of the session are not.
        if event and event.spontaneous() and self.tray_icon.should_hide_window:
            event.ignore()
            self.tray_icon.hide_window()
            return
        preferences = self.session.preferences
        preferences.set_value("geometry", self.saveGeometry())
        preferences.set_value("split", self._splitter.saveState())
        preferences.set_value("inside", "on" if self.window_actions.diagnostics.isChecked() else "off")
        for dialog in self.findChildren(QDialog):
            # A finished dialog remains a child until the event loop deletes it.
            if dialog.isVisible():
                dialog.done(QDialog.DialogCode.Rejected)
        self.source_commands.close()
        self._export_commands.close()
        self._recording_commands.close()
        self.session.close()
        self.tray_icon.hide()
        super().closeEvent(event)
        self.closed.emit()

    def _create_views(self) -> None:
        session, actions = self.session, self.window_actions
        source, frame_model, people_model = session.source, session.frame_model, session.people_model
        self.source_commands = SourceCommands(
            self, actions, source, session.open_source, session.preferences, session.notifier
        )
        self.banner = Banner()
        self.video_stack = VideoStack(source, frame_model, people_model, actions)
        self.diagnostics_panel = DiagnosticsPanel(frame_model)
        self.control_bar = ControlBar(source, frame_model, actions, self.source_commands.menu)
        self.scan_panel = ScanPanel(
            session.scan, source, frame_model, people_model, actions, self.control_bar.seek_slider
        )
        self.posterior_panel = PosteriorPanel(frame_model, people_model, session.recognition, actions)
        self.people_panel = PeoplePanel(people_model, frame_model, actions)
        self.sightings_panel = SightingsPanel(session.sighting_history, people_model, actions)
        self.visitors_panel = VisitorsPanel(session.visitors_model, people_model)
        self.sidebar = Sidebar(session.galleries, self.people_panel, self.sightings_panel, self.visitors_panel, actions)
        self.tray_icon = TrayIcon(self, actions, session.arrival_alerts, session.preferences)
        self.status_bar = StatusBar(session.notifier, session.engines, actions)

    def _create_commands(self) -> None:
        session, actions = self.session, self.window_actions
        galleries, frame_model, notifier = session.galleries, session.frame_model, session.notifier
        create_dialog = partial(EnrollmentDialog, self, galleries, session.engines, session.source, frame_model)
        self._people_commands = PeopleCommands(
            self, actions, galleries, session.engines, notifier, self.people_panel, create_dialog
        )
        self._face_commands = FaceCommands(
            self, actions, frame_model, session.people_model, session.recognition.recognition_thread, notifier
        )
        self._export_commands = ExportCommands(
            self, actions, self.posterior_panel.chart, frame_model, session.sighting_history, notifier
        )
        self._history_commands = HistoryCommands(
            self,
            session.sighting_history,
            session.visitors_model,
            session.people_model,
            self._people_commands.open_enrollment_dialog,
        )
        self._recording_commands = RecordingCommands(self, actions, frame_model, session.video_exporter, notifier)
        self._help_commands = HelpCommands(self, actions, galleries, notifier)

    def _create_layout(self) -> None:
        # These manage their own visibility, so full screen hides a container.
        top, side, bottom = (
            create_frame("plain", create_column(*widgets, spacing=0))
            for widgets in ([self.banner], [self.diagnostics_panel], [self.control_bar, self.scan_panel])
        )
        video_row = create_frame("plain", create_row(self.video_stack, side, spacing=0))
        self.diagnostics_panel.scale_with(video_row)
        video_layout = create_column(top, video_row, bottom, spacing=0)
        video_layout.setStretchFactor(video_row, 1)
        video_area = create_frame("plain", video_layout)
        self._splitter = QSplitter(Qt.Orientation.Vertical)
        self._splitter.addWidget(video_area)
        self._splitter.addWidget(self.posterior_panel)
        self._splitter.setChildrenCollapsible(False)
        self.setCentralWidget(create_frame("plain", create_row(self._splitter, self.sidebar, spacing=0)))
        self.setStatusBar(self.status_bar)
        chrome = [
            assert_not_none(self.menuBar()),
            top,
            side,
            bottom,
            self.posterior_panel,
            self.sidebar,
            self.status_bar,
        ]
        FullScreenController(self, self.window_actions.full_screen, self.video_stack.video, chrome)

    def _create_menus(self) -> None:
        actions = self.window_actions
        export_actions = [actions.export_sightings, actions.export_plot_png, actions.export_plot_csv]
        person_actions = [actions.edit_person, actions.rename_person, actions.merge_person, actions.delete_person]
        speed_action = assert_not_none(self.control_bar.speed_menu.menuAction())
        menus: list[QMenu] = [
            create_menu(
                "&File",
                self,
                [actions.import_gallery, actions.export_gallery],
                [actions.save_snapshot, actions.export_video],
                export_actions,
                [actions.clear_history, actions.settings],
                [actions.quit],
            ),
            self.source_commands.menu,
            create_menu(
                "&People",
                self,
                [actions.undo],
                [actions.add_person, actions.add_directory],
                [actions.find_person],
                person_actions,
            ),
            self._face_commands.menu,
            create_menu(
                "&View",
                self,
                [actions.play, actions.step_back, actions.step_forward, speed_action],
                [actions.scan_video],
                [actions.show_people, actions.show_sightings, actions.show_visitors, actions.show_history],
                [actions.diagnostics, actions.full_screen],
            ),
            create_menu(
                "&Help",
                self,
                [actions.show_manual, actions.show_shortcuts],
                [actions.install_launcher, actions.show_log],
                [actions.about],
            ),
        ]
        menu_bar = QMenuBar()
        for menu in menus:
            menu_bar.addMenu(menu)
        self.setMenuBar(menu_bar)

    def _connect_signals(self) -> None:
        actions, session = self.window_actions, self.session
        bind_actions(
            {
                actions.settings: self._show_settings,
                actions.show_history: self._history_commands.show_history,
                actions.clear_history: partial(self._history_commands.show_clear_dialog, self),
                actions.quit: self.close,
            }
        )
        actions.diagnostics.toggled.connect(self.diagnostics_panel.set_enabled)
        session.notifier.notified.connect(self.banner.add_notification)
        session.notifier.withdrawn.connect(self.banner.withdraw_notifications)
        self._face_commands.merge_requested.connect(self._people_commands.show_merge_dialog)
        self._face_commands.enrollment_requested.connect(self._on_enrollment_requested)
        self._face_commands.name_rejected.connect(session.presence.withdraw_name)
        self._history_commands.export_requested.connect(self._export_commands.export_history)
        self.visitors_panel.enrollment_requested.connect(self._history_commands.enroll_visitor)
        self.visitors_panel.addition_requested.connect(self._history_commands.show_addition_dialog)
        session.sighting_history.first_sighting_stored.connect(self._show_history_notice)
        self.sightings_panel.sighting_selected.connect(session.source.seek_sighting)
        self.video_stack.video.face_menu_requested.connect(self._face_commands.menu.popup)

    def _restore_state(self) -> None:
        preferences = self.session.preferences
        if not self.restoreGeometry(preferences.get_bytes("geometry")):
            self.resize(_DEFAULT_SIZE.boundedTo(assert_not_none(self.screen()).availableSize() - QSize(16, 40)))
        if not self._splitter.restoreState(preferences.get_bytes("split")):
            self._splitter.setSizes([self.height(), round(self.height() * _PLOT_HEIGHT_FRACTION)])
        self.window_actions.diagnostics.setChecked(preferences.get_text("inside") == "on")

    def _show_settings(self, page_title: str = "General") -> None:
        session = self.session
        pages = {
            "History": HistorySettingsPage(session.sighting_history, session.visitors_model),
            "Notifications": NotificationSettingsPage(session.arrival_alerts, self.tray_icon, session.galleries),
            "MQTT": MqttSettingsPage(session.mqtt),
        }
        dialog = SettingsDialog(self, session.preferences, session.recognition, session.engines, self.theme, pages)
        dialog.show_page(page_title)
        dialog.open()

    def _show_history_notice(self) -> None:
        duration = format_count(self.session.sighting_history.retention_days, "day")
        text = f"Elfie keeps a history of who was seen and when, on this computer, for {duration}."
        action = NotificationAction("Settings…", partial(self._show_settings, "History"))
        self.session.notifier.notified.emit(Notification(text, action=action))

    def _on_enrollment_requested(self, person: Person | None, portraits: list[Portrait]) -> None:
        model = self._people_commands.open_enrollment_dialog(person).model
        model.set_mirrored(self.session.frame_model.is_mirrored)
        model.add_portraits("From the video", portraits)

    def _handle_drop(self, drop: DroppedPaths) -> None:
        if drop.photos:
            self._people_commands.open_enrollment_dialog().model.add_paths(drop.photos + drop.videos)
        elif drop.galleries:
            path = drop.galleries[0]
            prompt = PromptDialog(self, f"Import {path.name}?", "Its people will be added to your gallery.", "Import")
            prompt.open_with_callback(lambda: self._people_commands.import_gallery(path))
        elif drop.videos and not drop.directories:
            self.session.open_source(make_source_spec(drop.videos[0]))
        else:
            self._people_commands.enroll_directories(drop)
