"""Writing H.264 video with AAC audio, in the form that browsers play."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import cast

import av
import cv2
from av.container import OutputContainer
from av.video.reformatter import ColorPrimaries, ColorRange, ColorTrc, VideoReformatter

from elfie.array_types import Image
from elfie.errors import ElfieError
from elfie.filesystem import atomic_write
from elfie.media.audio import SAMPLE_RATE, read_audio
from elfie.media.base import FrameSource
from elfie.media.files import VideoFile

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi")

_TIME_BASE = Fraction(1, 90_000)
_BT709_COLORSPACE = 1  # AVCOL_SPC_BT709
# Without B-frames, packets are in presentation order, and each container stores variable frame times exactly.
_ENCODER_OPTIONS = {"preset": "veryfast", "crf": "20", "bf": "0"}


class VideoWriter:
    """Writes each image at its own time, and interleaves `audio_frames`. Create it with `open_video_writer`."""

    def __init__(self, container: OutputContainer, fps: float, audio_frames: Iterator[av.AudioFrame]) -> None:
        self.frame_count = 0
        self._container = container
        rate = Fraction(fps).limit_denominator(1001)
        # AVI stores no timestamps, only one chunk per tick.
        self._time_base = 1 / rate if container.format.name == "avi" else _TIME_BASE
        self._frame_duration = max(round(1 / rate / self._time_base), 1)
        self._video_stream = container.add_stream("libx264", rate, _ENCODER_OPTIONS)
        self._video_stream.time_base = self._video_stream.cctx.time_base = self._time_base
        self._reformatter = VideoReformatter()
        self._start_time = 0.0
        self._last_pts = -1
        self._audio_frames = audio_frames
        self._next_audio_frame = next(audio_frames, None)
        self._audio_stream = self._next_audio_frame and container.add_stream(
            "aac", SAMPLE_RATE, layout=self._next_audio_frame.layout.name
        )

    def write_image(self, image: Image, time: float) -> None:
        """Append a BGR image at `time`, in seconds. It is dropped unless it is at least one tick after the last."""
        if not self.frame_count:
            self._start_time = time
            self._configure_encoder(image)
        pts = round((time - self._start_time) / self._time_base)
        if pts <= self._last_pts:
            return
        frame = self._reformatter.reformat(
            av.VideoFrame.from_ndarray(cast(Image, self._fit_image(image)), "bgr24"),
            format="yuv420p",
            dst_colorspace="ITU709",
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        frame.pts, frame.time_base = pts, self._time_base
        self._encode_video(frame)
        self._last_pts = pts
        self.frame_count += 1
        self.write_audio_until(float((pts + self._frame_duration) * self._time_base))

    def write_audio_until(self, seconds: float) -> None:
        """Write the audio that starts before `seconds`. Pass infinity to keep audio that outlasts the video."""
        while self._audio_stream and self._next_audio_frame and (self._next_audio_frame.time or 0) < seconds:
            self._container.mux(self._audio_stream.encode(self._next_audio_frame))
            self._next_audio_frame = next(self._audio_frames, None)

    def flush(self) -> None:
        self._encode_video(None)
        if self._audio_stream:
            self._container.mux(self._audio_stream.encode(None))

    def _configure_encoder(self, image: Image) -> None:
        encoder = self._video_stream.cctx
        height, width = image.shape[:2]
        # 4:2:0 chroma requires even dimensions.
        encoder.width, encoder.height, encoder.pix_fmt = width + width % 2, height + height % 2, "yuv420p"
        encoder.sample_aspect_ratio = 1
        encoder.colorspace, encoder.color_range = _BT709_COLORSPACE, ColorRange.MPEG
        encoder.color_primaries, encoder.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        encoder.thread_type = "FRAME"

    def _fit_image(self, image: Image) -> cv2.typing.MatLike:
        """Return `image` at the encoder's size, padded and not stretched if the source has changed its aspect ratio."""
        width, height = self._video_stream.cctx.width, self._video_stream.cctx.height
        if 0 <= width - image.shape[1] <= 1 and 0 <= height - image.shape[0] <= 1:
            return cv2.copyMakeBorder(
                image, 0, height - image.shape[0], 0, width - image.shape[1], cv2.BORDER_REPLICATE
            )
        scale = min(width / image.shape[1], height / image.shape[0])
        size = max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1)
        x, y = width - size[0], height - size[1]
        resized = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        return cv2.copyMakeBorder(resized, y // 2, y - y // 2, x // 2, x - x // 2, cv2.BORDER_CONSTANT)

    def _encode_video(self, frame: av.VideoFrame | None) -> None:
        for packet in self._video_stream.encode(frame):
            packet.duration = self._frame_duration  # gives the last frame its length
            self._container.mux(packet)


@contextmanager
def open_video_writer(path: Path, fps: float, audio_source: FrameSource | None = None) -> Iterator[VideoWriter]:
    """Yield a writer whose video atomically replaces `path` if the block succeeds.

    `fps` is the nominal frame rate. If `audio_source` is a video file, its audio is included, on the assumption that
    the first image written is its first frame.
    """
    suffix = path.suffix.lower()
    if suffix not in VIDEO_SUFFIXES:
        raise ElfieError(f"{path}: the video's name must end in one of {', '.join(VIDEO_SUFFIXES)}")
    with atomic_write(path) as temporary_path, ExitStack() as stack:
        audio_frames: Iterator[av.AudioFrame] = iter(())
        if isinstance(audio_source, VideoFile):
            audio_frames = stack.enter_context(closing(read_audio(audio_source)))
        # "faststart" puts the index first, so that playback can start before the download ends.
        options = {"movflags": "+faststart"} if suffix in (".mp4", ".mov") else {}
        container = av.open(temporary_path, "w", container_options=options)
        try:
            writer = VideoWriter(container, fps, audio_frames)
            yield writer
            if not writer.frame_count:
                raise OSError("there were no frames")
            writer.flush()
            container.close()
        except av.FFmpegError as error:
            raise OSError(error.strerror) from error
        finally:
            with suppress(av.FFmpegError):
                container.close()
