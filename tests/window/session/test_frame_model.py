from elfie.geometry import Box
from elfie_app.window.session.frame_model import smooth_box


def test_smooth_box_suppresses_jitter_and_tracks_motion():
    box = Box(100, 100, 160, 200)
    assert smooth_box(box, box._replace(x=101), 1 / 30).x < 100.25
    assert smooth_box(box, box._replace(x=180), 1 / 30).x > 175
