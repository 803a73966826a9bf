"""The settings dialog. Changes apply immediately."""

from collections.abc import Mapping

from PyQt6.QtWidgets import QTabWidget, QWidget

from elfie.options import Strictness
from elfie_app.window.session.engine_manager import EngineManager
from elfie_app.window.session.preferences import Preferences
from elfie_app.window.session.recognition_controller import RecognitionController
from elfie_app.window.theme.manager import Appearance, ThemeManager
from elfie_app.window.widgets.dialogs import PromptDialog
from elfie_app.window.widgets.factories import STRETCH, create_column, create_frame
from elfie_app.window.widgets.settings import ChoiceSetting

ENGINE_DESCRIPTIONS = {
    "auto": ("Automatic", "Neural once its two files (11 MB) have been downloaded, and built-in until then."),
    "neural": ("Neural", "The most accurate. It downloads two files (11 MB), once."),
    "builtin": ("Built-in", "Needs no download. It is best with photos taken by the same camera."),
    "elf": ("Light-field only", "Eigen light-fields on plain pixels, for study. Less accurate."),
    "local": ("Local mixtures", "Six areas of the face, each with its own weight, for study. Seldom sure of a name."),
}
_STRICTNESS_DESCRIPTIONS = {
    level: (level.capitalize(), f"Shows a name at {level.threshold * 100:g}% sure. {effect}")
    for level, effect in (
        (Strictness.RELAXED, "Names come sooner, and may be wrong."),
        (Strictness.BALANCED, "Right for most uses."),
        (Strictness.STRICT, "Names come later, and less often."),
    )
}
_APPEARANCE_DESCRIPTIONS = {
    Appearance.SYSTEM: ("Same as the system", ""),
    Appearance.LIGHT: ("Light", ""),
    Appearance.DARK: ("Dark", ""),
}


class SettingsDialog(PromptDialog):
    def __init__(
        self,
        parent: QWidget,
        preferences: Preferences,
        recognition: RecognitionController,
        engines: EngineManager,
        theme: ThemeManager,
        pages: Mapping[str, QWidget],
    ) -> None:
        """`pages` are the tabs that follow General, by title."""

        def set_engine(name: str) -> None:
            preferences.set_value("engine", name)
            engines.select_engine(name)

        def set_appearance(appearance: Appearance) -> None:
            preferences.set_value("appearance", appearance)
            theme.set_appearance(appearance)

        strictness = ChoiceSetting(
            "Strictness", _STRICTNESS_DESCRIPTIONS, recognition.strictness, recognition.set_strictness
        )
        engine = ChoiceSetting("Engine", ENGINE_DESCRIPTIONS, engines.selected_name, set_engine)
        appearance = ChoiceSetting("Appearance", _APPEARANCE_DESCRIPTIONS, theme.appearance, set_appearance)
        general = create_frame("plain", create_column(strictness, engine, appearance, STRETCH, spacing=10))
        tabs = QTabWidget()
        tabs.setProperty("kind", "flush")
        for title, page in {"General": general, **pages}.items():
            tabs.addTab(create_frame("plain", create_column(page, margins=(0, 12, 0, 0))), title)
        super().__init__(parent, "Settings", "", None, tabs)
        self.tabs, self.pages = tabs, pages
        self.strictness_box, self.engine_box = strictness.combo_box, engine.combo_box
        self.appearance_box = appearance.combo_box
        self.setWindowTitle("Settings")

    def show_page(self, title: str) -> None:
        self.tabs.setCurrentIndex(["General", *self.pages].index(title))
