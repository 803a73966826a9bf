from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QLabel

from elfie_app.window.help_dialogs import ManualDialog, ShortcutsDialog


def test_every_shortcut_is_unique_and_listed(launch_window):
    app = launch_window()
    app.actions.show_shortcuts.trigger()
    texts = [label.text() for label in app.wait_for_dialog(ShortcutsDialog).findChildren(QLabel)]
    actions = [action for action in vars(app.actions).values() if isinstance(action, QAction)]
    shortcuts = [action.shortcut() for action in actions if not action.shortcut().isEmpty()]
    assert [texts.count(keys.toString(keys.SequenceFormat.NativeText)) for keys in shortcuts] == [1] * len(shortcuts)


def test_manual_opens_and_follows_a_link_to_a_heading(launch_window):
    app = launch_window()
    app.actions.show_manual.trigger()
    dialog = app.wait_for_dialog(ManualDialog)
    assert dialog.browser.toPlainText().startswith("Using the app")
    dialog.browser.open_link(QUrl("command-line.md#streams"))
    assert dialog.page_box.currentText() == "The command line"
    assert dialog.browser.verticalScrollBar().value() > 0
