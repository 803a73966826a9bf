"""Recognizing the chunks of a recording on several threads, and joining their samples into one sequence."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import islice
from queue import Empty, SimpleQueue

from elfie.faces.detector import is_overlapping
from elfie.media.base import TIME_TOLERANCE_SECONDS, FrameSource
from elfie.pipeline.recognizer import Recognizer
from elfie.pipeline.results import Result
from elfie.progress import ProgressCallback
from elfie.scan.chunks import Chunk, FrameSample, plan_chunks, recognize_chunk
from elfie.scan.config import ScanConfig

_POLL_SECONDS = 0.1
_TRACK_NUMBERS_PER_CHUNK = 10**9


@dataclass(eq=False)
class _ChunkTask:
    """`samples` ends with None. `frame_count` is how many frames of the recording have been passed."""

    chunk: Chunk
    samples: SimpleQueue[FrameSample | None] = field(default_factory=SimpleQueue)
    frame_count: int = 0


class ParallelSampler:
    """Each worker thread has its own source and recognizer. `error_messages` lists what could not be read."""

    def __init__(
        self, open_source: Callable[[], FrameSource], create_recognizer: Callable[[], Recognizer], config: ScanConfig
    ) -> None:
        self.error_messages: list[str] = []
        self._open_source, self._create_recognizer, self._config = open_source, create_recognizer, config
        self._is_stopped = False
        self._worker_state = threading.local()
        self._sources = ExitStack()

    def iterate_samples(self, progress: ProgressCallback) -> Generator[FrameSample]:
        """Yield samples in order of time. A face keeps its track number from one chunk to the next.

        `progress` counts frames, and is called on the calling thread at least every `_POLL_SECONDS`.
        """
        worker_count = min(os.process_cpu_count() or 1, self._config.max_worker_count)
        with self._sources, ThreadPoolExecutor(worker_count, "scan") as pool, ExitStack() as stack:
            stack.callback(self._stop_workers)
            source = self._sources.enter_context(self._open_source())
            tasks = [_ChunkTask(chunk) for chunk in plan_chunks(source, self._config)]
            total_count = source.frame_count or 0

            def report_progress() -> None:
                frame_count = sum(task.frame_count for task in tasks)
                progress(min(frame_count, total_count or frame_count), total_count)

            # Submitted lazily, so that the samples that wait for a slow chunk take bounded memory.
            submissions = ((task, pool.submit(self._run_task, task, source)) for task in tasks)
            yield from _join_chunks(
                _drain_samples(task, future, report_progress) for task, future in _prefetch(submissions, worker_count)
            )

    def _stop_workers(self) -> None:
        self._is_stopped = True

    def _run_task(self, task: _ChunkTask, first_source: FrameSource) -> None:
        state = self._worker_state
        try:
            if self._is_stopped:
                return
            if not hasattr(state, "source"):
                # The first chunk uses the source that is already open, since a pipe cannot be opened twice.
                state.source = self._sources.enter_context(self._open_source()) if task.chunk.start else first_source
                state.recognizer = self._create_recognizer()
            first_index = None
            for sample in recognize_chunk(state.source, state.recognizer, task.chunk, self._config, self._add_error):
                if self._is_stopped:
                    return
                first_index = sample.result.frame if first_index is None else first_index
                if sample.result.time < task.chunk.end - self._config.overlap_seconds:
                    task.frame_count = sample.result.frame - first_index + 1
                task.samples.put(sample)
        finally:
            task.samples.put(None)

    def _add_error(self, message: str) -> None:
        if message not in self.error_messages:
            self.error_messages.append(message)


def _prefetch[Item](items: Iterator[Item], count: int) -> Iterator[Item]:
    """Yield `items`, having already taken the next `count` from the iterator."""
    buffer = deque(islice(items, count))
    while buffer:
        buffer.extend(islice(items, 1))
        yield buffer.popleft()


def _drain_samples(task: _ChunkTask, future: Future[None], on_poll: Callable[[], object]) -> Iterator[FrameSample]:
    while True:
        on_poll()
        try:
            sample = task.samples.get(timeout=_POLL_SECONDS)
        except Empty:
            continue
        if sample is None:
            return future.result()
        yield sample


def _join_chunks(chunks: Iterator[Iterator[FrameSample]]) -> Iterator[FrameSample]:
    """Drop each chunk's samples that the previous chunk covers, and continue that chunk's track numbers."""
    last_result: Result | None = None
    for index, samples in enumerate(chunks):
        previous, linked_tracks = last_result, dict[int, int]()
        for sample in samples:
            if previous and sample.result.time <= previous.time + TIME_TOLERANCE_SECONDS:
                linked_tracks = _link_tracks(sample.result, previous)
            else:
                renumbered = _renumber_tracks(sample, linked_tracks, index * _TRACK_NUMBERS_PER_CHUNK)
                last_result = renumbered.result
                yield renumbered


def _link_tracks(result: Result, previous: Result) -> dict[int, int]:
    """Map the tracks of `result` to those of `previous`, which another recognizer gave for the same frame."""
    links: dict[int, int] = {}
    if abs(result.time - previous.time) <= TIME_TOLERANCE_SECONDS:
        for face in result.faces:
            matches = [other.track for other in previous.faces if is_overlapping(face.box, other.box)]
            if len(matches) == 1 and matches[0] not in links.values():
                links[face.track] = matches[0]
    return links


def _renumber_tracks(sample: FrameSample, linked_tracks: dict[int, int], offset: int) -> FrameSample:
    numbers = {face.track: linked_tracks.get(face.track, offset + face.track) for face in sample.result.faces}
    faces = tuple(replace(face, track=numbers[face.track]) for face in sample.result.faces)
    return FrameSample(
        replace(sample.result, faces=faces), {numbers[track]: views for track, views in sample.views.items()}
    )
