"""The window's actions, each with its text, icon and shortcut. Menus and buttons share them."""

from collections.abc import Callable, Mapping

from PyQt6.QtGui import QAction, QKeySequence
from PyQt6.QtWidgets import QMenu, QWidget

from elfie_app.window.theme.icons import set_icon


class Actions:
    def __init__(self, window: QWidget) -> None:
        self._window = window
        create = self._create_action
        self.open_video = create("Open &Video…", "Ctrl+O")
        self.open_frame_directory = create("Open a &Folder of Frames…")
        self.open_stream = create("Open &Stream…", "Ctrl+L")
        self.demo = create("Play the &Demo", "Ctrl+D")
        self.leave_demo = create("Leave the Demo")
        self.play = create("&Play", "Ctrl+P", "play")
        self.step_back = create("Previous F&rame", "Ctrl+Left", "step-back")
        self.step_forward = create("&Next Frame", "Ctrl+Right", "step-forward")
        self.slower = create("&Slower", "Ctrl+[")
        self.faster = create("&Faster", "Ctrl+]")
        self.scan_video = create("S&can the Video", "Ctrl+R")

        self.undo = create("&Undo", "Ctrl+Z")
        self.add_person = create("&Add Person…", "Ctrl+N")
        self.add_directory = create("Add People from a Fo&lder…", "Ctrl+Shift+N")
        self.find_person = create("&Find", "Ctrl+F")
        self.edit_person = create("&Photos…")
        self.rename_person = create("&Rename…", "F2")
        self.merge_person = create("&Merge with…")
        self.delete_person = create("&Delete…")
        self.import_gallery = create("&Import Gallery…")
        self.export_gallery = create("&Export Gallery…")

        self.enroll_face = create("Who Is This?", "Ctrl+E")
        self.add_face_photos = create("Add Photos from This View…", "Ctrl+Shift+E")
        self.merge_candidates = create("Merge the Two Names…")
        self.reject_name = create("This Is Someone Else", "Ctrl+K")
        self.next_face = create("Select the &Next Face", "Ctrl+T")

        self.save_snapshot = create("Save S&napshot…", "Ctrl+S", "photo")
        self.export_video = create("Export &Video…", "Ctrl+Shift+S")
        self.export_sightings = create("Export &Sightings as CSV…")
        self.export_plot_png = create("Export Plot as &PNG…")
        self.export_plot_csv = create("Export Plot as &CSV…")
        self.diagnostics = create("&Inside", "Ctrl+I", "diagnostics")
        self.diagnostics.setCheckable(True)
        self.show_people = create("&People", "Ctrl+1")
        self.show_sightings = create("&Sightings", "Ctrl+2")
        self.show_visitors = create("&Visitors", "Ctrl+3")
        self.show_history = create("&History…", "Ctrl+4")
        self.clear_history = create("C&lear History…")
        self.full_screen = create("&Full Screen", "F11")
        self.full_screen.setCheckable(True)

        self.settings = create("Se&ttings…", "Ctrl+,", "settings")
        self.settings.setMenuRole(QAction.MenuRole.PreferencesRole)
        self.show_manual = create("&Manual", "F1")
        self.show_shortcuts = create("&Keyboard Shortcuts", "Ctrl+/")
        self.install_launcher = create("Add to the Applications &Menu")
        self.show_log = create("Show &Log")
        self.about = create("&About Elfie")
        self.quit = create("&Quit", "Ctrl+Q")

    def _create_action(self, text: str, shortcut: str = "", icon: str = "") -> QAction:
        action = QAction(text, self._window)
        action.setShortcut(QKeySequence(shortcut))
        action.setProperty("title", action.iconText().removesuffix("…"))  # the text may change with the state
        if shortcut:
            self._window.addAction(action)  # so that it works while the menu bar is hidden
        if icon:
            set_icon(action, icon)
            action.setIconVisibleInMenu(False)
        return action


def bind_actions(commands: Mapping[QAction, Callable[[], object]]) -> None:
    for action, command in commands.items():
        action.triggered.connect(lambda _, command=command: command())


def create_menu(title: str, parent: QWidget, *groups: list[QAction]) -> QMenu:
    """Create a menu with a separator between each two of `groups`."""
    menu = QMenu(title, parent)
    for group in groups:
        menu.addSeparator()
        menu.addActions(group)
    return menu
