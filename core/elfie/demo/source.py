"""The public interface of the demo: enrollment photos and a frame source."""

from functools import cache

import cv2
import numpy as np

from elfie.array_types import Image
from elfie.demo.drawing import evaluate_gaussian
from elfie.demo.identities import NAMES, UNKNOWN_INDEX, get_renderer
from elfie.demo.renderer import Pose
from elfie.demo.timeline import DURATION_SECONDS, FRAME_HEIGHT, FRAME_WIDTH, compute_poses
from elfie.errors import ElfieError
from elfie.gallery.gallery import Gallery
from elfie.media.base import DEFAULT_FPS, Frame, FrameSource
from elfie.progress import ProgressCallback

__all__ = ["NAMES", "UNKNOWN_INDEX", "enroll_demo_identities", "open_demo", "render_photo"]

_ENROLLMENT_YAWS = (0, -20, 20)
_PHOTO_SIZE = 400
_CENTER_COLOR, _CORNER_COLOR = np.array([226, 218, 208]), np.array([176, 160, 142])


def render_photo(identity_index: int, yaw: float = 0, pitch: float = 0) -> Image:
    """Return a 400×400 BGR portrait of `identity_index`, which indexes `NAMES` or is `UNKNOWN_INDEX`.

    The rendering is plausible for abs(`yaw`) ≤ 35° and abs(`pitch`) ≤ 10°.
    """
    canvas = _render_background(_PHOTO_SIZE, _PHOTO_SIZE).copy()
    get_renderer(identity_index).draw_pose(canvas, Pose(_PHOTO_SIZE // 2, _PHOTO_SIZE // 2 - 10, yaw, pitch))
    return cv2.cvtColor(canvas, cv2.COLOR_BGRA2BGR)


def enroll_demo_identities(gallery: Gallery, progress: ProgressCallback | None = None) -> None:
    """Enroll each of `NAMES` in `gallery` from three rendered photos."""
    for identity_index, name in enumerate(NAMES):
        enrollment = gallery.enroll(name, [render_photo(identity_index, yaw) for yaw in _ENROLLMENT_YAWS])
        if not enrollment.added and not enrollment.already_there:
            raise ElfieError(f"the demo could not enroll {name}: {enrollment.skipped[0]}")
        if progress:
            progress(identity_index + 1, len(NAMES))


def open_demo() -> FrameSource:
    return _DemoSource()


class _DemoSource(FrameSource):
    """A video that loops seamlessly. Each frame is a function of its timestamp only."""

    label = "Demo"
    live = False
    mirrored = False
    fps = DEFAULT_FPS
    frame_count = round(DURATION_SECONDS * DEFAULT_FPS)

    def __init__(self) -> None:
        # Build all renderers eagerly, so that playback does not stall when an identity first appears.
        self._renderers = [get_renderer(identity_index) for identity_index in range(UNKNOWN_INDEX + 1)]
        self._index = 0

    def read(self) -> Frame | None:
        index, time = self._index, self._index / self.fps
        if time >= DURATION_SECONDS:
            return None
        self._index += 1
        canvas = _render_background(FRAME_WIDTH, FRAME_HEIGHT).copy()
        for identity_index, pose in compute_poses(time).items():
            self._renderers[identity_index].draw_pose(canvas, pose)
        image = cv2.cvtColor(canvas, cv2.COLOR_BGRA2BGR)
        cv2.putText(image, "synthetic people", (20, 34), cv2.FONT_HERSHEY_DUPLEX, 0.65, (84, 68, 56), 1, cv2.LINE_AA)
        return Frame(image, time, index)

    def seek(self, index: int) -> None:
        self._index = max(index, 0)

    def close(self) -> None:
        """Do nothing: the source holds no resources."""


@cache
def _render_background(width: int, height: int) -> Image:
    x, y = np.meshgrid(np.linspace(-1, 1, width), np.linspace(-0.8, 1.2, height))
    # Dithering prevents banding in the gradient.
    dither = np.random.default_rng(0).random((height, width, 1))
    color = _CORNER_COLOR + evaluate_gaussian(x, y, 1.3, 1.4)[..., None] * (_CENTER_COLOR - _CORNER_COLOR) + dither
    return np.asarray(cv2.cvtColor(color.astype(np.uint8), cv2.COLOR_BGR2BGRA))
