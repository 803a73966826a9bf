"""Reading a video file's audio, aligned with the `time` of its frames."""

from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from fractions import Fraction
from itertools import chain

import av
import numpy as np

from elfie.array_types import FloatArray
from elfie.media.demuxer import MAX_TIMESTAMP_GAP_SECONDS, Demuxer
from elfie.media.files import VideoFile

SAMPLE_RATE = 48_000

_MAX_DRIFT_SAMPLES = SAMPLE_RATE // 25


def read_audio(video: VideoFile) -> Generator[av.AudioFrame]:
    """Yield the main audio stream as contiguous mono or stereo frames, with sample 0 at the first video frame.

    Gaps and undecodable packets become silence, and overlaps are cut. A file without audio yields nothing.
    """
    if not video.path.is_file():
        return  # a pipe cannot be read twice
    with closing(Demuxer(video.path)) as demuxer:
        stream = demuxer.container.streams.best("audio")
        if not isinstance(stream, av.AudioStream) or stream.cctx is None:
            return
        layout, channel_count = ("mono", 1) if stream.cctx.layout.nb_channels == 1 else ("stereo", 2)
        sample_count = 0
        for seconds, samples in _decode_samples(demuxer, stream, layout):
            drift = round((seconds - video.start_seconds) * SAMPLE_RATE) - sample_count
            if sample_count and abs(drift) <= _MAX_DRIFT_SAMPLES:
                drift = 0
            silence = (
                np.zeros((channel_count, min(SAMPLE_RATE, drift - start)), np.float32)
                for start in range(0, drift, SAMPLE_RATE)
            )
            for chunk in chain(silence, [samples[:, max(-drift, 0) :]]):
                if chunk.size:
                    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(chunk), "fltp", layout)
                    frame.sample_rate, frame.pts, frame.time_base = SAMPLE_RATE, sample_count, Fraction(1, SAMPLE_RATE)
                    sample_count += frame.samples
                    yield frame


def _decode_samples(demuxer: Demuxer, stream: av.AudioStream, layout: str) -> Iterator[tuple[float, FloatArray]]:
    """Yield (seconds, samples) on the video's continuous clock. `samples` has shape (channels, n)."""
    declared_seconds = demuxer.get_declared_seconds() or 0.0
    offsets = deque([0], maxlen=2)
    input_format, resampler, end_seconds = None, av.AudioResampler(), 0.0
    for packet in demuxer.read_packets():
        if demuxer.clock.offset != offsets[-1]:
            offsets.append(demuxer.clock.offset)
        if packet.stream_index != stream.index:
            continue
        with suppress(av.FFmpegError):
            for frame in stream.decode(packet):
                seconds = end_seconds
                if frame.time is not None:
                    # Where recordings are joined, the audio changes clocks a few packets before or after the video.
                    video_seconds = (demuxer.clock.end_pts or 0) * demuxer.time_base
                    candidates = [frame.time + offset * demuxer.time_base for offset in offsets]
                    seconds = min(candidates, key=lambda candidate: abs(candidate - video_seconds))
                    if seconds > max(video_seconds, end_seconds, declared_seconds) + MAX_TIMESTAMP_GAP_SECONDS:
                        continue  # an invalid timestamp, which would otherwise be preceded by hours of silence
                end_seconds = seconds + frame.samples / frame.sample_rate
                # A resampler accepts only the format of its first frame.
                if input_format != (input_format := (frame.format.name, frame.layout.name, frame.sample_rate)):
                    resampler = av.AudioResampler("fltp", layout, SAMPLE_RATE)
                frame.pts = None
                for resampled in resampler.resample(frame):
                    yield seconds, resampled.to_ndarray().astype(np.float32, copy=False)
                    seconds += resampled.samples / SAMPLE_RATE
