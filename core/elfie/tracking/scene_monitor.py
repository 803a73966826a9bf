"""Detect scene cuts and blank frames."""

from enum import Enum, auto

import cv2
import numpy as np

from elfie.array_types import Image
from elfie.faces.warping import convert_to_gray
from elfie.tracking.config import TrackerConfig

_THUMBNAIL_SIZE = (24, 18)


class FrameTransition(Enum):
    CONTINUOUS = auto()
    PARTIAL_CUT = auto()
    """An abrupt change that leaves much of the frame alike: a cut to a similar shot, or a sudden occlusion."""
    CUT = auto()
    BLANK = auto()
    """A brief, nearly black frame, as from a pulsed infrared emitter. It carries no evidence."""


class SceneMonitor:
    def __init__(self, config: TrackerConfig) -> None:
        self._config = config
        self._thumbnail: Image | None = None
        self._mean_level, self._time = 0.0, -np.inf
        self._motion_distance = config.partial_cut_distance

    def classify_frame(self, frame: Image, time: float) -> FrameTransition:
        """Compare `frame` with the last frame that was not blank."""
        samples = cv2.resize(frame, (2 * _THUMBNAIL_SIZE[0], 2 * _THUMBNAIL_SIZE[1]))
        thumbnail = cv2.resize(convert_to_gray(samples), _THUMBNAIL_SIZE)
        config, (mean_level, deviation) = self._config, (value.item() for value in cv2.meanStdDev(thumbnail))
        is_dark = mean_level < config.blank_level_fraction * self._mean_level
        if is_dark and time - self._time <= config.lost_visible_seconds:
            return FrameTransition.BLANK
        # Without mean and contrast, an exposure change is not a cut. The floor keeps noise on a uniform frame small.
        gain = 1 / (deviation + config.noise_level)
        previous, self._mean_level, self._time = self._thumbnail, mean_level, time
        self._thumbnail = cv2.addWeighted(thumbnail, gain, thumbnail, 0, -gain * mean_level, dtype=cv2.CV_32F)
        if previous is None:
            return FrameTransition.CONTINUOUS
        distance = cv2.norm(self._thumbnail, previous, cv2.NORM_L1) / thumbnail.size
        # Motion builds up over several frames, whereas a cut is a single peak.
        is_peak = distance > self._motion_distance + config.partial_cut_distance
        self._motion_distance = max(distance, (self._motion_distance + distance) / 2)
        if distance > config.cut_distance:
            return FrameTransition.CUT
        return FrameTransition.PARTIAL_CUT if is_peak else FrameTransition.CONTINUOUS
