import itertools

import pytest

from elfie.filesystem import USER_DIRECTORIES
from elfie_app.window.session.capture_thread import SourcePhase
from elfie_app.window.session.source_spec import SourceKind, make_camera_spec, make_demo_spec, make_source_spec
from tests.media.fakes import make_mjpeg_handler, make_numbered_frame, serve_http, write_video
from tests.window.fakes import FakeCamera

FRAMES = [make_numbered_frame(number) for number in range(20)]


def play_and_close(app):
    app.wait_until(lambda: app.source.state.has_frames)
    state = app.source.state
    app.window.close()
    return state


def test_file_is_reopened_until_it_is_missing(launch_window, tmp_path):
    path = write_video(tmp_path / "cam:1@door, Zoë.avi", FRAMES)
    play_and_close(launch_window(make_source_spec(path)))
    play_and_close(launch_window(make_demo_spec()))
    assert play_and_close(launch_window()).label == path.name
    path.unlink()
    app = launch_window()
    assert "no longer there" in app.wait_until(app.get_notification_text)
    assert app.source.state.kind is SourceKind.CAMERA


def test_chosen_camera_is_reopened_and_not_replaced_by_fallback(launch_window, fake_cameras):
    fake_cameras.append(second := FakeCamera("Second Cam", 1))
    play_and_close(launch_window())
    play_and_close(launch_window(make_camera_spec("Second Cam")))
    for second.is_connected, expected_label in ((False, "Fake Cam"), (True, "Second Cam")):
        assert play_and_close(launch_window()).label == expected_label


@pytest.mark.parametrize(
    ("pattern", "should_remember", "is_reopened"),
    [("http://{}/", False, True), ("http://ada:hunter2@{}/", False, False), ("http://{}/hunter2", True, True)],
)
def test_stream_is_reopened_only_if_its_address_is_known(
    launch_window, keyring_secrets, pattern, should_remember, is_reopened
):
    def handle_request(request, stop_event):
        make_mjpeg_handler(itertools.cycle(FRAMES), interval=0.03)(request, stop_event)

    with serve_http(handle_request) as host:
        app = launch_window(make_source_spec(url := pattern.format(host)))
        app.window.source_commands.stream_store.save_url(url, should_remember=should_remember)
        play_and_close(app)
        app = launch_window()
        app.wait_until(lambda: app.source.state.phase is SourcePhase.PLAYING)
        assert (app.source.state.kind is SourceKind.STREAM) == is_reopened
        assert ("was not reopened" in app.get_notification_text()) != is_reopened
        app.window.close()
    assert "hunter2" not in (USER_DIRECTORIES.user_config_path / "window.ini").read_text()
