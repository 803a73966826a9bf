"""Restore the contrast of an underexposed or backlit face before a network sees it."""

import math

import cv2

from elfie.array_types import Image
from elfie.faces.warping import convert_to_gray

_TARGET_DEVIATION = 25.0  # gray levels; the lower end of well-exposed faces
_TARGET_MEAN = 120.0
_MAX_GAIN = 8.0
_MAX_BLUR_SIGMA = 1.6  # pixels; the blur suppresses the noise that the gain amplifies


def enhance_contrast(crop: Image) -> Image:
    """Return the square, face-centered `crop` with its contrast raised to the target. Other crops are unchanged."""
    side = len(crop)
    center = convert_to_gray(crop[side * 3 // 10 : side * 8 // 10, side * 3 // 10 : side * 7 // 10])
    mean, deviation = (statistic.item() for statistic in cv2.meanStdDev(cv2.blur(center, (3, 3))))
    # An overexposed face has low contrast too, but a gain would only clip more of it.
    headroom = (255 - mean) / 2
    gain = min(_MAX_GAIN, min(_TARGET_DEVIATION, headroom) / (deviation + 0.5))
    if gain <= 1:
        return crop
    denoised = cv2.GaussianBlur(crop, (0, 0), min(_MAX_BLUR_SIGMA, 0.1 + 2 * math.log(gain)))
    output_mean = max(mean, min(gain * mean, _TARGET_MEAN))
    return cv2.addWeighted(denoised, gain, denoised, 0, output_mean - gain * mean)
