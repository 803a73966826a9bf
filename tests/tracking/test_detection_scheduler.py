import numpy as np

from elfie.geometry import Box
from elfie.tracking.detection_scheduler import DetectionScheduler
from tests.synthetic_frames import add_noise, make_background


class RecordingDetector:
    """Detects nothing, and records the shape of each input."""

    def __init__(self):
        self.image_shapes = []

    def propose_regions(self, image):
        self.image_shapes.append(image.shape[:2])
        return []


def get_searched_shapes(modify_frame, tracked_boxes=()):
    """Return the shapes of the regions searched in the 0.8 s after the first frame."""
    detector, rng = RecordingDetector(), np.random.default_rng(0)
    scheduler = DetectionScheduler(detector)
    for index in range(25):
        frame = add_noise(make_background(), rng)
        if index > 5:
            modify_frame(frame)
        scheduler.propose_regions(frame, index / 30, tracked_boxes)
    # The first frame is searched in full, and in three other orientations.
    assert detector.image_shapes[0] == (480, 640)
    return detector.image_shapes[4:]


def draw_rectangle(frame):
    frame[100:130, 200:224] = 0


def test_sensor_noise_triggers_no_search():
    assert get_searched_shapes(lambda frame: None) == []


def test_small_change_triggers_one_local_search():
    ((height, width),) = get_searched_shapes(draw_rectangle)
    assert 50 < height < 140
    assert 50 < width < 140


def test_change_inside_tracked_box_is_ignored():
    assert get_searched_shapes(draw_rectangle, [Box(180, 80, 70, 90)]) == []


def count_searches_of_flickering_region(*, has_new_faces):
    """Return the number of searches in the second after the flicker began, while another face is tracked."""
    detector = RecordingDetector()
    scheduler = DetectionScheduler(detector)
    for index in range(6):
        frame = make_background().copy()
        frame[100:180, 200:280] = 255 * (index % 2)
        if has_new_faces:
            scheduler.report_new_face()
        scheduler.propose_regions(frame, index / 4, [Box(450, 300, 70, 90)])
    return len(detector.image_shapes[4:])


def test_recurring_change_is_searched_often_only_while_faces_arrive():
    assert count_searches_of_flickering_region(has_new_faces=False) == 1
    assert count_searches_of_flickering_region(has_new_faces=True) == 5
