"""Writing a copy of a video with boxes and names, with hidden faces, or both."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Self

from elfie.array_types import Image
from elfie.engines.engine import Engine
from elfie.engines.loader import load_engine
from elfie.faces.builtin_detector import BuiltinDetector
from elfie.faces.detector import Detector
from elfie.geometry import Box
from elfie.media.base import FrameSource
from elfie.media.video_writer import VideoWriter, open_video_writer
from elfie.options import BlurMode
from elfie.pipeline.annotate import annotate
from elfie.pipeline.blur import BlurConfig, FaceBlurrer, detect_face_boxes
from elfie.pipeline.recognizer import Recognizer
from elfie.pipeline.results import Result
from elfie.progress import ProgressCallback

_DETECTION_THREAD_COUNT = 2


@dataclass(frozen=True)
class ExportOptions:
    """`blur` requires `detector`, which `from_engine` selects."""

    blur: BlurMode | None = None
    detector: Detector | None = None
    has_labels: bool = True

    @property
    def notice(self) -> str | None:
        """A message for the user if YuNet is missing, since the built-in detector has far more false positives."""
        is_builtin = isinstance(self.detector, BuiltinDetector)
        return "Without the neural engine's files, much more than the faces is hidden." if is_builtin else None

    @classmethod
    def from_engine(cls, engine: Engine, models: Path | None, blur: BlurMode | None, has_labels: bool = True) -> Self:
        return cls(blur, load_blur_detector(engine, models) if blur else None, has_labels)


def load_blur_detector(engine: Engine, models: Path | None) -> Detector:
    """Return the detector that misses the fewest faces: YuNet if it is installed, whichever `engine` names them."""
    return (engine if engine.name == "neural" else load_engine("auto", models, download=False)).detector


class AnnotatedVideoWriter:
    """Create it with `open_annotated_video`. With blurring, frames are written after a delay."""

    def __init__(self, writer: VideoWriter, options: ExportOptions, pool: ThreadPoolExecutor) -> None:
        self.frame_count = 0
        self._writer, self._options, self._pool, self._config = writer, options, pool, BlurConfig()
        self._blurrer = options.blur and FaceBlurrer(options.blur, self._config)
        self._detections: deque[tuple[Image, Result, Future[list[Box]]]] = deque()

    def add_frame(self, image: Image, result: Result) -> None:
        """Add the BGR `image`, which must not be modified afterward, at `result.time`."""
        self.frame_count += 1
        if self._blurrer:
            assert self._options.detector, "options.blur requires options.detector"
            future = self._pool.submit(detect_face_boxes, self._options.detector, image, self._config)
            self._detections.append((image, result, future))
            self._blur_frames(self._blurrer, _DETECTION_THREAD_COUNT)
        else:
            self._write_frames([(image, result)])

    def flush_frames(self) -> None:
        if self._blurrer:
            self._blur_frames(self._blurrer, 0)
            self._write_frames(self._blurrer.flush_frames())

    def write_remaining_audio(self) -> None:
        """Keep audio that outlasts the video. Call it only after the source's last frame."""
        self.flush_frames()
        self._writer.write_audio_until(inf)

    def _blur_frames(self, blurrer: FaceBlurrer, max_pending_count: int) -> None:
        while len(self._detections) > max_pending_count:
            image, result, future = self._detections.popleft()
            self._write_frames(blurrer.add_frame(image, result, future.result()))

    def _write_frames(self, frames: Iterable[tuple[Image, Result]]) -> None:
        for image, result in frames:
            self._writer.write_image(annotate(image, result) if self._options.has_labels else image, result.time)


@contextmanager
def open_annotated_video(source: FrameSource, path: Path, options: ExportOptions) -> Iterator[AnnotatedVideoWriter]:
    """Yield a writer whose video, with the audio of `source`, atomically replaces `path` if the block succeeds."""
    with (
        open_video_writer(path, source.fps, source) as video_writer,
        ThreadPoolExecutor(_DETECTION_THREAD_COUNT, "blur") as pool,
    ):
        writer = AnnotatedVideoWriter(video_writer, options, pool)
        yield writer
        writer.flush_frames()


def export_video(
    source: FrameSource, recognizer: Recognizer, path: Path, options: ExportOptions, progress: ProgressCallback
) -> None:
    """Recognize every frame of the recording `source` and write it to `path`. An exception leaves `path` unchanged."""
    with open_annotated_video(source, path, options) as writer:
        for frame in source:
            writer.add_frame(frame.image, recognizer.update(frame.image, frame.time))
            progress(frame.index + 1, source.frame_count or 0)
        writer.write_remaining_audio()
