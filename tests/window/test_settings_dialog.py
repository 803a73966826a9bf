import pytest
from PyQt6.QtCore import Qt

from elfie.options import Strictness


@pytest.mark.parametrize("theme", ["Light", "Dark"])
def test_settings_apply_immediately_and_persist(launch_window, theme):
    app = launch_window(engine=None)
    app.actions.settings.trigger()
    dialog = app.wait_for_dialog()
    dialog.strictness_box.setCurrentText("Relaxed")
    dialog.engine_box.setCurrentText("Light-field only")
    dialog.appearance_box.setCurrentText(theme)
    app.wait_until(lambda: app.get_engine_text() == "Engine: Light-field only")
    app.wait_until(lambda: app.posterior_panel.plot.threshold == Strictness.RELAXED.threshold)
    app.press_key(dialog, Qt.Key.Key_Return)
    app.window.resize(app.window.width(), 640)
    app.window.close()

    second_app = launch_window(engine=None)
    assert (second_app.session.recognition.strictness, second_app.session.engines.selected_name) == (
        Strictness.RELAXED,
        "elf",
    )
    assert second_app.window.height() == 640
    background = second_app.posterior_panel.plot.grab().toImage().pixelColor(1, 1)
    assert (background.lightness() < 128) == (theme == "Dark")
