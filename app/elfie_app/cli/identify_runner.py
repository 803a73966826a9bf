"""Running the recognizer on one source for `elfie identify`, and writing the results."""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from elfie.errors import ElfieError
from elfie.filesystem import open_private_descriptor
from elfie.formatting import TRACK_LIMIT_MESSAGE
from elfie.history.monitor import PresenceMonitor
from elfie.history.records import SightingSource
from elfie.media.base import Frame, FrameSource
from elfie.media.newest import NewestFrame
from elfie.media.reconnect import ReconnectingSource
from elfie.media.source_spec import CameraSpec, PathSpec, StreamSpec, parse_source_spec
from elfie.media.sources import BlackFrames, SourceError, open_source
from elfie.pipeline.recognizer import Recognizer
from elfie_app.cli.output import open_progress_bar, print_diagnostic, print_result
from elfie_app.cli.presence import PresenceOutputs, PresenceReporter
from elfie_app.cli.signals import defer_interrupts

if TYPE_CHECKING:
    from elfie.pipeline.video_export import AnnotatedVideoWriter, ExportOptions


class IdentifyRunner:
    """Processes one source, once."""

    def __init__(self, recognizer: Recognizer, outputs: PresenceOutputs, *, should_reconnect: bool = False) -> None:
        self._recognizer, self._outputs, self._should_reconnect = recognizer, outputs, should_reconnect
        self._reporter: PresenceReporter | None = None
        self._write_line: Callable[[str], object] = print_result
        self._all_frames_read = True
        self._has_reported_track_limit = False

    def run(self, spec: str, output_path: Path | None, annotation: tuple[Path, ExportOptions] | None) -> bool:
        """Return whether every frame was read. The output written so far is kept, however the run ends."""
        self._recognizer.reset()
        with ExitStack() as stack:
            self._spec = parse_source_spec(spec)
            source = stack.enter_context(self._open_source())
            video = None
            if annotation is not None:
                from elfie.pipeline.video_export import open_annotated_video

                video = stack.enter_context(open_annotated_video(source, *annotation))
            try:
                self._write_results(source, output_path, video)
                if video is not None:
                    with defer_interrupts():
                        video.write_remaining_audio()
            finally:
                # Closing the stack without the exception keeps the video. One with no frames is discarded.
                if video is not None and video.frame_count:
                    with defer_interrupts():
                        stack.close()
        return self._all_frames_read

    def _open_source(self) -> FrameSource:
        spec = self._spec

        def open_once() -> FrameSource:
            source = open_source(spec)
            return NewestFrame(source) if source.live else source

        # A file cannot drop, and an address without a scheme can never be opened.
        is_live = isinstance(spec, CameraSpec) or (isinstance(spec, StreamSpec) and spec.scheme)
        return (
            ReconnectingSource(open_once, self._on_connection_status)
            if is_live and self._should_reconnect
            else open_once()
        )

    def _on_connection_status(self, error_message: str) -> None:
        self._flush_departures()
        print_diagnostic(f"warning: {error_message}; retrying" if error_message else f"{self._spec.label}: connected")

    def _start_reporting(self, source: FrameSource, start_time: float) -> None:
        spec = self._spec
        identity = (
            SightingSource.from_path(spec.path)
            if isinstance(spec, PathSpec)
            else SightingSource.from_label(source.label)
        )
        monitor = PresenceMonitor(identity, start_time)
        self._reporter = PresenceReporter(self._outputs, self._recognizer, monitor, source.label, self._write_line)

    def _write_results(self, source: FrameSource, output_path: Path | None, video: AnnotatedVideoWriter | None) -> None:
        with nullcontext(print_result) if output_path is None else _open_line_writer(output_path) as self._write_line:
            try:
                self._process_frames(source, video)
            finally:
                self._flush_departures()

    def _process_frames(self, source: FrameSource, video: AnnotatedVideoWriter | None) -> None:
        start_time = None if source.live else 0.0
        with open_progress_bar(source.label if source.live else Path(source.label).name, "frame") as progress:
            for frame in self._read_frames(source):
                start_time = frame.time if start_time is None else start_time
                if self._outputs.is_enabled and self._reporter is None:
                    self._start_reporting(source, start_time)
                with defer_interrupts():
                    self._process_frame(replace(frame, time=frame.time - start_time), video)
                progress(frame.index + 1, source.frame_count or 0)

    def _process_frame(self, frame: Frame, video: AnnotatedVideoWriter | None) -> None:
        # The source's index shows which frames were skipped.
        result = replace(self._recognizer.update(frame.image, frame.time), frame=frame.index)
        if result.is_track_limit_reached and not self._has_reported_track_limit:
            self._has_reported_track_limit = True
            print_diagnostic(f"warning: {TRACK_LIMIT_MESSAGE}")
        if not self._outputs.writes_events:
            self._write_line(result.to_json())
        if self._reporter:
            self._reporter.add_result(result)
        if video is not None:
            video.add_frame(frame.image, result)

    def _read_frames(self, source: FrameSource) -> Iterator[Frame]:
        is_black = False
        while True:
            try:
                frame = source.read()
            except BlackFrames as error:
                if not is_black:
                    print_diagnostic(f"warning: {error}")
                    self._flush_departures()
                is_black = True
            except ElfieError as error:
                print_diagnostic(str(error))
                self._all_frames_read = False
                # Any other error concerns one image file in a directory.
                if isinstance(error, SourceError):
                    return
            else:
                if frame is None:
                    return
                is_black = False
                yield frame

    def _flush_departures(self) -> None:
        if self._reporter:
            self._reporter.flush_departures()


@contextmanager
def _open_line_writer(output_path: Path) -> Iterator[Callable[[str], object]]:
    """Yield a function that writes one line to `output_path`, line-buffered so that `tail -f` can read it."""
    try:
        with open(output_path, "w", buffering=1, encoding="utf-8", opener=open_private_descriptor) as stream:
            yield lambda line: stream.write(f"{line}\n")
    except OSError as error:
        raise ElfieError(f"{output_path}: cannot be written: {error.strerror or error}") from error


def get_output_paths(sources: Sequence[str], output_directory: Path) -> list[Path]:
    """Create `output_directory` and return a path in it per source. Duplicate stems get "-2", "-3" and so on."""
    try:
        output_directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ElfieError(f"{output_directory}: cannot be used as a folder: {error.strerror}") from error
    stems = [_get_output_stem(source) for source in sources]
    # Some file systems are case-insensitive.
    reserved_stems = {stem.casefold() for stem in stems}
    used_stems: set[str] = set()
    output_paths = []
    for source, stem in zip(sources, stems, strict=True):
        if stem.casefold() in used_stems:
            stem += next(
                f"-{n}" for n in itertools.count(2) if f"{stem}-{n}".casefold() not in reserved_stems | used_stems
            )
            print_diagnostic(
                f"note: {_get_display_name(source)}: writing {stem}.jsonl, since another source has the same name"
            )
        used_stems.add(stem.casefold())
        output_paths.append(output_directory / f"{stem}.jsonl")
    return output_paths


def _get_display_name(source: str) -> str:
    spec = parse_source_spec(source)
    return spec.label if isinstance(spec, StreamSpec) else source


def _get_output_stem(source: str) -> str:
    match parse_source_spec(source):
        case StreamSpec() as stream:
            return _convert_to_stem(stream.label.rpartition("://")[2]) or "stream"
        case CameraSpec(int(index)):
            return f"camera-{index}"
        case CameraSpec() as camera:
            return _convert_to_stem(camera.label) or "camera"
        case PathSpec(path):
            return path.resolve().name if path.is_dir() else path.stem


def _convert_to_stem(label: str) -> str:
    return re.sub(r"[^\w. ]+", "-", label).strip("-. ")[:100]
