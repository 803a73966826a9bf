from dataclasses import replace

import numpy as np

from elfie.pipeline.recognizer import Recognizer
from tests.window.fakes import MAPLE, render_face


def test_panel_shows_filter_diagnostics_and_mirrored_area_weights(launch_window, camera, enrolled_gallery, monkeypatch):
    camera.image = render_face(MAPLE)
    app = launch_window()
    app.wait_until_named("Maple")
    assert app.frame_model.latest_update.diagnostics is None
    app.actions.diagnostics.trigger()
    panel = app.diagnostics_panel
    app.wait_until(lambda: panel.observed.image and panel.rendered.image)
    assert int(panel.value_labels["Particles"].text) > 0
    app.wait_until(lambda: panel.value_labels["Frame rate"].text.endswith("fps"))

    get_diagnostics, weights = Recognizer.get_diagnostics, np.array([[1, 0], [1, 1], [1, 1.0]])
    monkeypatch.setattr(
        Recognizer,
        "get_diagnostics",
        lambda *arguments: (result := get_diagnostics(*arguments)) and replace(result, area_weights=weights),
    )
    app.wait_until(lambda: panel.observed.area_weights is not None)
    assert panel.observed.area_weights[0].tolist() == [0, 1]  # mirrored, as the video is
    assert not panel.grab().isNull()


def test_tiles_grow_with_the_window_and_shrink_again(launch_window, camera, enrolled_gallery):
    camera.image = render_face(MAPLE)
    app = launch_window()
    app.actions.diagnostics.trigger()
    panel = app.diagnostics_panel
    app.wait_until(lambda: all(tile.image for tile in panel.eigen_tiles))
    assert 1 <= app.frame_model.diagnostics.effective_sample_size <= len(app.frame_model.diagnostics.weights) + 1e-3
    app.window.resize(1920, 1080)
    app.wait_until(lambda: panel.observed.width() > 140)
    app.window.resize(1280, 720)
    app.wait_until(lambda: panel.observed.width() < 110 and app.window.height() == 720)
