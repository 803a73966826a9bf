"""The Help menu's dialogs: the keyboard shortcuts and the manual."""

from collections.abc import Iterator
from pathlib import Path

from PyQt6.QtCore import Qt, QUrl
from PyQt6.QtGui import QDesktopServices, QImage, QKeySequence, QTextBlockFormat, QTextCursor, QTextDocument, QTextTable
from PyQt6.QtWidgets import QDialog, QGridLayout, QMenuBar, QTextBrowser, QWidget

import elfie_resources
from elfie_app.window.qt_utils import assert_not_none
from elfie_app.window.widgets.dialogs import PromptDialog, create_combo_box
from elfie_app.window.widgets.factories import STRETCH, create_button, create_column, create_label, create_row

# These are not the shortcuts of any action.
_OTHER_KEYS = {"Play or pause": "Space", "Previous or next frame": "← →", "Leave full screen": "Esc"}
_COLUMN_COUNT = 2
_FIRST_PAGE = "app.md"
_MAX_IMAGE_WIDTH = 760


def list_shortcuts(menu_bar: QMenuBar) -> dict[str, str]:
    """Return the keys of each command in `menu_bar`, in the platform's notation."""

    def iterate_shortcuts(parent: QWidget) -> Iterator[tuple[str, str]]:
        for action in parent.actions():
            if menu := action.menu():
                yield from iterate_shortcuts(menu)
            elif keys := action.shortcut().toString(QKeySequence.SequenceFormat.NativeText):
                yield action.property("title"), keys

    return dict(iterate_shortcuts(menu_bar)) | _OTHER_KEYS


class ShortcutsDialog(PromptDialog):
    def __init__(self, parent: QWidget, shortcuts: dict[str, str]) -> None:
        grid = QGridLayout()
        grid.setHorizontalSpacing(18)
        grid.setVerticalSpacing(5)
        row_count = -(-len(shortcuts) // _COLUMN_COUNT)
        for index, (command, keys) in enumerate(shortcuts.items()):
            column, row = divmod(index, row_count)
            grid.addWidget(create_label(command), row, 3 * column)
            grid.addWidget(create_label(keys, "muted"), row, 3 * column + 1)
        grid.setColumnMinimumWidth(2, 16)
        super().__init__(parent, "Keyboard shortcuts", "", None, grid)


def get_manual_directory() -> Path:
    """Return the wheel's copy of docs/, or in a clone docs/ itself."""
    installed = elfie_resources.RESOURCE_DIRECTORY / "manual"
    return installed if installed.is_dir() else elfie_resources.RESOURCE_DIRECTORY.parents[1] / "docs"


class ManualBrowser(QTextBrowser):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Manual")
        self.setOpenLinks(False)
        assert_not_none(self.document()).setDocumentMargin(18)
        self.anchorClicked.connect(self.open_link)

    def loadResource(self, kind: int, name: QUrl) -> object:
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return super().loadResource(kind, name)
        image = QImage(str(get_manual_directory() / name.path()))
        if image.width() > _MAX_IMAGE_WIDTH:
            ratio = self.devicePixelRatioF()
            image = image.scaledToWidth(round(_MAX_IMAGE_WIDTH * ratio), Qt.TransformationMode.SmoothTransformation)
            image.setDevicePixelRatio(ratio)
        return image

    def open_link(self, link: QUrl) -> None:
        """Open a page of the manual, at the heading that the fragment names. A web address opens in the browser."""
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)
            return
        path = get_manual_directory() / link.path()
        if link.path() and path.is_file():
            self.setSource(QUrl.fromLocalFile(str(path)), QTextDocument.ResourceType.MarkdownResource)
            self._format_document()
        self._scroll_to_heading(link.fragment())

    def _format_document(self) -> None:
        document = assert_not_none(self.document())
        for frame in assert_not_none(document.rootFrame()).childFrames():
            if isinstance(frame, QTextTable):
                table_format = frame.format()
                table_format.setCellPadding(5)
                table_format.setBorder(0)
                frame.setFormat(table_format)
        block = document.begin()
        while block.isValid():
            if block.blockFormat().headingLevel() > 1:
                block_format = QTextBlockFormat()
                block_format.setTopMargin(20)
                block_format.setBottomMargin(6)
                QTextCursor(block).mergeBlockFormat(block_format)
            block = block.next()

    def _scroll_to_heading(self, fragment: str) -> None:
        document = assert_not_none(self.document())
        block = document.begin()
        while fragment and block.isValid():
            if block.blockFormat().headingLevel() and block.text().lower().replace(" ", "-") == fragment:
                top = assert_not_none(document.documentLayout()).blockBoundingRect(block).top()
                assert_not_none(self.verticalScrollBar()).setValue(round(top))
                return
            block = block.next()


class ManualDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Elfie Manual")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._paths = sorted(
            get_manual_directory().glob("*.md"), key=lambda path: (path.name != _FIRST_PAGE, path.name)
        )
        titles = [path.read_text("utf-8").partition("\n")[0].lstrip("# ") for path in self._paths]
        self.page_box = create_combo_box("Page", titles)
        self.page_box.setMinimumWidth(280)
        self.browser = ManualBrowser()
        self.page_box.activated.connect(lambda index: self.browser.open_link(QUrl(self._paths[index].name)))
        self.browser.sourceChanged.connect(self._on_source_changed)
        header = create_row(self.page_box, STRETCH, create_button("Close", self.accept))
        self.setLayout(create_column(header, self.browser, spacing=10, margins=14))
        self.resize(880, min(760, assert_not_none(self.screen()).availableSize().height() - 60))
        self.browser.open_link(QUrl(_FIRST_PAGE))

    def _on_source_changed(self, url: QUrl) -> None:
        names = [path.name for path in self._paths]
        self.page_box.setCurrentIndex(names.index(url.fileName()) if url.fileName() in names else -1)
