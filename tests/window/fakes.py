"""A fake camera, and images of the demo's synthetic identities."""

import threading
import time
from functools import cache

import cv2
import numpy as np

from elfie.demo.source import NAMES, UNKNOWN_INDEX, render_photo
from elfie.media.cameras import Camera, CameraSource
from elfie.media.sources import SourceError

MAPLE, CEDAR, WILLOW = range(3)
assert NAMES[:3] == ("Maple", "Cedar", "Willow")
__all__ = ["CEDAR", "MAPLE", "UNKNOWN_INDEX", "WILLOW", "FakeCamera", "render_face", "render_group", "save_face"]


@cache
def render_face(identity_index, yaw=0):
    return render_photo(identity_index, yaw)


def render_group(*identity_indices):
    return np.hstack([render_face(identity_index) for identity_index in identity_indices])


def save_face(path, identity_index, yaw=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), render_face(identity_index, yaw))
    return path


class FakeCamera:
    """A fake device for the real `CameraSource`. It returns `image` with one noisy pixel, swaying if `is_moving`."""

    def __init__(self, name="Fake Cam", index=0):
        self.name, self.index = name, index
        self.image = np.full((400, 400, 3), 120, np.uint8)
        self.is_connected = True
        self.open_error = None
        self.has_noise = True
        self.is_moving = False
        self.unblocked = threading.Event()
        self.unblocked.set()
        self.frame_count = 0
        self.is_open = False

    @property
    def info(self):
        return Camera(self.index, self.name)

    def open(self):
        if self.open_error:
            raise SourceError(f"{self.name}: {self.open_error}")
        self.is_open = True
        return CameraSource(self, self.name)

    def grab(self):
        self.unblocked.wait()
        time.sleep(1 / 30)
        return self.is_connected

    def retrieve(self):
        self.frame_count += 1
        image = np.roll(self.image, round(14 * np.sin(self.frame_count / 5)) * self.is_moving, axis=1)
        if self.has_noise:
            image[0, 0] = self.frame_count % 16
        return True, image

    def get(self, _):
        return 30

    def release(self):
        self.is_open = False
