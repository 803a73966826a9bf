"""Decoder setup and frame conversion that files and streams share, on PyAV."""

import struct
from typing import cast

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import VideoReformatter

from elfie.array_types import Image
from elfie.media.base import SourceError

MAX_FRAME_PIXELS = 70_000_000
"""Twice an 8K frame."""

_MAX_SINGLE_THREAD_PIXELS = 2560 * 1440
_ASPECT_TOLERANCE = 0.01
_MAX_PIXEL_ASPECT = 8.0


def select_video_stream(container: InputContainer, label: str) -> av.VideoStream:
    """Return the main video stream, with its decoder configured. Raise `SourceError`, naming `label`, if none fits."""
    stream = container.streams.best("video")
    if (
        not isinstance(stream, av.VideoStream)
        or stream.cctx is None
        or stream.cctx.name == "ansi"  # FFmpeg decodes a text file as ANSI art
        or stream.disposition & Disposition.attached_pic
    ):
        raise SourceError(f"{label}: not a video that Elfie can read, or a damaged one")
    pixel_count = stream.cctx.width * stream.cctx.height
    if pixel_count > MAX_FRAME_PIXELS:
        raise SourceError(f"{label}: the frames are too large (the limit is {MAX_FRAME_PIXELS // 10**6} megapixels)")
    stream.cctx.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
    # Each extra thread costs CPU and a frame of latency, but one thread cannot decode 4K in real time.
    stream.cctx.thread_count = 1 if pixel_count <= _MAX_SINGLE_THREAD_PIXELS else 4
    stream.cctx.thread_type = "AUTO"
    return stream


class FrameConverter:
    """Converts the frames of `stream` to BGR as a player displays them: square pixels, rotated and flipped."""

    def __init__(self, stream: av.VideoStream) -> None:
        self._decoder = stream.cctx
        # The container's ratio overrides the codec's. The codec's may change from frame to frame.
        has_override = stream.sample_aspect_ratio != stream.cctx.sample_aspect_ratio
        self._container_aspect = stream.sample_aspect_ratio if has_override else None
        self._reformatter = VideoReformatter()
        self._display_matrix: bytes | None = None

    def convert_frame(self, frame: av.VideoFrame) -> Image:
        width, height = self._get_display_size(frame)
        converted = self._reformatter.reformat(frame, width, height, "bgr24", interpolation="BICUBIC", threads=1)
        image = cast(Image, converted.to_ndarray())
        # Reading the side data creates a reference cycle, which delays the reuse of the frame's buffer.
        if frame.key_frame or self._display_matrix is None:
            self._display_matrix = bytes(frame.side_data.get("DISPLAYMATRIX") or b"")
        if self._display_matrix:
            image = _apply_display_matrix(image, self._display_matrix)
        return np.ascontiguousarray(image)

    def _get_display_size(self, frame: av.VideoFrame) -> tuple[int, int]:
        """Return (width, height) with square pixels. One axis is enlarged, so that no detail is lost."""
        aspect = float(self._container_aspect or self._decoder.sample_aspect_ratio or 1)
        if abs(aspect - 1) < _ASPECT_TOLERANCE or not 1 / _MAX_PIXEL_ASPECT <= aspect <= _MAX_PIXEL_ASPECT:
            return frame.width, frame.height
        return round(frame.width * max(aspect, 1)), round(frame.height / min(aspect, 1))


def _apply_display_matrix(image: Image, matrix: bytes) -> Image:
    """Apply the nearest of the 8 axis-aligned orientations. The 3×3 matrix maps (x, y) to (ax + cy, bx + dy)."""
    a, b, _, c, d = struct.unpack_from("5i", matrix)
    if abs(b) > abs(a):
        image, a, d = cast(Image, cv2.transpose(image)), c, b
    if a < 0:
        image = cast(Image, cv2.flip(image, 1))
    if d < 0:
        image = cast(Image, cv2.flip(image, 0))
    return image
