from PyQt6.QtCore import QPoint, Qt

from elfie_app.window.session.capture_thread import SourcePhase
from elfie_app.window.session.recognition_thread import RecognitionThread
from elfie_app.window.session.source_spec import make_source_spec
from tests.media.fakes import get_frame_number, make_numbered_frame, write_video


def test_playback_controls_pause_step_seek_and_replay(launch_window, tmp_path):
    app = launch_window()
    app.drop_files(write_video(tmp_path / "clip.avi", [make_numbered_frame(index) for index in range(50)], fps=5))
    app.wait_until(lambda: app.displayed_frame and not app.displayed_frame.is_live)
    assert not app.displayed_frame.is_mirrored

    def press_key(key):
        app.press_key(app.video_view, key)

    def wait_for_frame(index):
        app.wait_until(
            lambda: app.displayed_frame.frame.index == index == get_frame_number(app.displayed_frame.frame.image)
        )

    press_key(Qt.Key.Key_Space)
    app.wait_until(lambda: app.source.state.phase is SourcePhase.PAUSED)
    slider = app.seek_slider
    slider.setValue(30)
    wait_for_frame(30)
    press_key(Qt.Key.Key_Right)
    wait_for_frame(31)
    press_key(Qt.Key.Key_Left)
    press_key(Qt.Key.Key_Left)
    wait_for_frame(29)
    app.click(slider, QPoint(slider.width() - 1, slider.height() // 2))
    wait_for_frame(49)
    app.actions.play.trigger()
    app.wait_until(lambda: app.source.state.phase is SourcePhase.ENDED)
    app.actions.play.trigger()
    wait_for_frame(1)


def test_fast_playback_skips_frames_and_ends_on_the_last(launch_window, tmp_path, monkeypatch):
    indices, submit_frame = [], RecognitionThread.submit_frame
    monkeypatch.setattr(
        RecognitionThread,
        "submit_frame",
        lambda thread, item: (indices.append(item.frame.index), submit_frame(thread, item)),
    )
    path = write_video(tmp_path / "clip.avi", [make_numbered_frame(index) for index in range(43)], fps=30)
    app = launch_window(make_source_spec(path))
    for _ in range(4):
        app.trigger(app.actions.faster)
    assert app.window.control_bar.speed_button.text() == "4×"
    app.wait_until(lambda: app.source.state.phase is SourcePhase.ENDED)
    indices.clear()
    app.actions.play.trigger()
    app.wait_until(lambda: 42 in indices)
    assert indices == [*range(0, 41, 4), 41, 42]
    app.actions.demo.trigger()
    assert app.source.speed == 1
