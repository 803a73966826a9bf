"""Synthetic frames of the demo identities, for tests that must run without real faces."""

from functools import cache

import cv2
import numpy as np

from elfie.demo.source import render_photo
from elfie.faces.aligned_face import AlignedFace

WIDTH, HEIGHT = 640, 480


@cache
def render_cached_photo(identity_index, yaw=0, pitch=0):
    return render_photo(identity_index, yaw, pitch)


@cache
def make_background():
    tiles = np.random.default_rng(0).integers(60, 200, (6, 8, 3), np.uint8)
    return cv2.GaussianBlur(cv2.resize(tiles, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST), (0, 0), 2)


def paste_photo(image, transform, frame=None):
    """Return a copy of `frame` with the central ellipse of `image` warped into it by the 2×3 `transform`."""
    height, width = image.shape[:2]
    mask = cv2.ellipse(np.zeros((height, width), np.uint8), ((width / 2, height / 2), (0.6 * width, height), 0), 1, -1)
    image, mask = (cv2.warpAffine(layer, transform, (WIDTH, HEIGHT)) for layer in (image, mask))
    return cv2.copyTo(image, mask, (make_background() if frame is None else frame).copy())


def make_placement(x, y, scale=0.6):
    """Return the transform that centers a demo photo at (`x`, `y`)."""
    return np.array([[scale, 0, x - 200 * scale], [0, scale, y - 200 * scale]], float)


def render_frame(*placements):
    """Render `placements` from back to front. Each is (identity_index, x, y) or (identity_index, x, y, yaw)."""
    frame = make_background()
    for identity_index, x, y, *yaw in placements:
        frame = paste_photo(render_cached_photo(identity_index, *yaw), make_placement(x, y), frame)
    return frame


def add_noise(frame, rng, sigma=3):
    return (frame + sigma * rng.standard_normal(frame.shape, np.float32)).clip(0, 255).astype(np.uint8)


def align_first_face(engine, image):
    return AlignedFace.from_image(image, engine.detect_faces(image)[0])
