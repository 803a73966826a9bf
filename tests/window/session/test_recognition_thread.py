import threading

from elfie.pipeline.recognizer import Recognizer
from tests.window.fakes import MAPLE, render_face


def test_blocked_recognition_neither_stalls_video_nor_queues_frames(
    launch_window, camera, enrolled_gallery, monkeypatch
):
    camera.image = render_face(MAPLE)
    app = launch_window()
    app.wait_until_named("Maple")
    update, unblocked, frame_times = Recognizer.update, threading.Event(), []

    def update_when_unblocked(recognizer, frame, time):
        frame_times.append(time)
        unblocked.wait()
        return update(recognizer, frame, time)

    monkeypatch.setattr(Recognizer, "update", update_when_unblocked)
    try:
        app.wait_until(
            lambda: frame_times and app.displayed_frame.frame.time > frame_times[0] + 1 and not app.frame_model.faces
        )
        latest_time = app.displayed_frame.frame.time
    finally:
        unblocked.set()
    app.wait_until(lambda: len(frame_times) > 1)
    assert frame_times[1] >= latest_time
