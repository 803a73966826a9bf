"""Decoding video files, with frame-accurate seeking."""

from array import array
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, dropwhile
from pathlib import Path

import av
import numpy as np

from elfie.media.base import TIME_TOLERANCE_SECONDS, Frame, FrameSource, SourceError
from elfie.media.demuxer import Demuxer, Keyframe
from elfie.media.ffmpeg import FrameConverter

_MAX_EAGER_INDEX_BYTES = 64_000_000
_MIN_KEYFRAME_PACKET_DISTANCE = 8  # bounds the index of a codec in which every frame is a keyframe


@dataclass(frozen=True)
class _PacketIndex:
    """The `pts` of every frame in ascending order, the keyframes, and the error if the file ends early."""

    timestamps: array[int]
    keyframes: list[Keyframe]
    error_message: str


class VideoFile(FrameSource):
    """A video file, with square pixels and in its display orientation. `Frame.time` starts at 0 and increases.

    `frame_count` is an estimate for a large file until its first seek. `start_seconds` is the timestamp that the
    file stores for the first frame.
    """

    live = False
    mirrored = False

    def __init__(self, path: Path) -> None:
        self.label = str(path)
        self.path = path.absolute()
        self._demuxer = Demuxer(path)
        self.fps = self._demuxer.fps
        self._frames = self._decode_frames()
        self._converter = FrameConverter(self._demuxer.stream)
        self._lost_frame_count = 0
        self._packet_index: _PacketIndex | None = None
        self._decoded_timestamps = array("q")
        first = next(self._frames, None)
        if first is None:
            self.close()
            raise SourceError(f"{path}: no frame of this video can be decoded")
        self._frames = chain([first], self._frames)
        self._start_pts = first[0]
        self.start_seconds = self._start_pts * self._demuxer.time_base
        # A recording may begin between keyframes, so errors before the first frame are not damage.
        self._reset_position(0)
        estimate = round((self._demuxer.get_declared_seconds() or 0) * self.fps)
        self.frame_count = self._demuxer.stream.frames or estimate or None
        if path.is_file() and (not self.frame_count or path.stat().st_size <= _MAX_EAGER_INDEX_BYTES):
            self._get_packet_index()

    def _reset_position(self, index: int) -> None:
        self._index = index
        self._last_time = self._min_time = -np.inf
        self._lost_frame_count = 0
        self._is_read_from_start = index == 0

    def _decode_frames(self) -> Iterator[tuple[int, av.VideoFrame]]:
        """Yield (pts, frame) in presentation order from the demuxer's position, skipping undecodable packets."""
        demuxer = self._demuxer
        pending_timestamps: deque[int] = deque()
        keyframe_pts = pts = 0
        for packet in chain(demuxer.read_video_packets(), [None]):
            try:
                frames = demuxer.stream.cctx.decode(packet)
            except av.FFmpegError:
                self._lost_frame_count += 1
                continue
            if packet is not None and not demuxer.has_presentation_order:
                pending_timestamps.append(packet.pts or 0)
                keyframe_pts = (packet.pts or 0) if packet.is_keyframe else keyframe_pts
            for frame in frames:
                pts = pts if frame.pts is None else frame.pts
                # Timestamps in decoding order are reassigned first in, first out. Any left from before a keyframe
                # belong to packets that produced no frame.
                while pending_timestamps and pending_timestamps[0] < keyframe_pts <= pts:
                    pending_timestamps.popleft()
                yield pending_timestamps.popleft() if pending_timestamps else pts, frame

    def read(self) -> Frame | None:
        for pts, frame in self._frames:
            self._advance_position(pts)
            if self._last_time >= self._min_time:
                try:
                    return Frame(self._converter.convert_frame(frame), self._last_time, self._index - 1)
                except av.FFmpegError as error:
                    raise SourceError(f"{self.label}: cannot convert pixel format {frame.format.name}") from error
        self._check_complete()
        return None

    def skip_to(self, seconds: float) -> None:
        """Make `read` decode the frames before `seconds` without converting them."""
        self._min_time = seconds - TIME_TOLERANCE_SECONDS

    def find_frame_index(self, seconds: float) -> int:
        pts = self._start_pts + (seconds - TIME_TOLERANCE_SECONDS) / self._demuxer.time_base
        return bisect_left(range(len(self._get_packet_index().timestamps)), pts, key=self._find_timestamp)

    def list_keyframe_times(self) -> list[float]:
        """Return the times after the first frame to which `seek` need not decode from an earlier keyframe."""
        if not self.path.is_file():
            return []
        timestamps = (keyframe.pts - self._start_pts for keyframe in self._get_packet_index().keyframes)
        return [pts * self._demuxer.time_base for pts in timestamps if pts > 0]

    def check_damage(self) -> None:
        """Raise `SourceError` if the file ends early, or a frame since the last seek could not be decoded."""
        if self._packet_index and self._packet_index.error_message:
            raise SourceError(self._packet_index.error_message)
        self._check_lost_frames()

    def _advance_position(self, pts: int) -> None:
        if self._last_time == -np.inf and not self._is_read_from_start:
            self._lost_frame_count = 0  # after a seek, leading frames may refer to the previous group
        if self._is_read_from_start and self._index == len(self._decoded_timestamps):
            self._decoded_timestamps.append(pts)
        time = (pts - self._start_pts) * self._demuxer.time_base
        self._last_time = time if time > self._last_time else self._last_time + 1 / self.fps
        self._index += 1

    def _check_complete(self) -> None:
        if not self._is_read_from_start:
            return
        self._demuxer.check_length()
        self._check_lost_frames()
        if self._demuxer.has_read_error:
            raise SourceError(f"{self.label}: the video is damaged; it cannot be read after frame {self._index - 1}")

    def _check_lost_frames(self) -> None:
        if self._lost_frame_count:
            cause = f"{self._lost_frame_count} of its frames could not be decoded"
            raise SourceError(f"{self.label}: the video is damaged; {cause}")

    def _get_packet_index(self) -> _PacketIndex:
        """Return the index, building it on first use by demuxing the whole file without decoding."""
        if self._packet_index is None:
            timestamps = array("q")
            keyframes: list[Keyframe] = []
            with closing(Demuxer(self.path, self.label)) as demuxer:
                for packet in demuxer.read_video_packets():
                    if packet.pts is not None and packet.pts >= self._start_pts and not packet.is_discard:
                        timestamps.append(packet.pts)
                    min_index = keyframes[-1].packet_index + _MIN_KEYFRAME_PACKET_DISTANCE if keyframes else 0
                    if (keyframe := demuxer.last_keyframe) and keyframe.packet_index >= min_index:
                        keyframes.append(keyframe)
                error_message = f"{self.label}: the video is damaged near its end" if demuxer.has_read_error else ""
                try:
                    demuxer.check_length()
                except SourceError as error:
                    error_message = str(error)
            self._packet_index = _PacketIndex(array("q", np.sort(timestamps).tobytes()), keyframes, error_message)
            self.frame_count = len(timestamps)
        return self._packet_index

    def _find_timestamp(self, index: int) -> int:
        """Return the `pts` of frame `index`, or a larger value than any if there is no such frame."""
        # Frames that have been read take precedence: a damaged or interlaced file has more packets than frames.
        decoded, indexed = self._decoded_timestamps, self._get_packet_index().timestamps
        if index < len(decoded):
            return decoded[index]
        position = index - len(decoded) + (bisect_right(indexed, decoded[-1]) if decoded else 0)
        return indexed[position] if position < len(indexed) else max(indexed[-1:], default=0) + 1

    def seek(self, index: int) -> None:
        if not self.path.is_file():
            raise SourceError(f"{self.label}: cannot seek, since it is not a regular file")
        index, keyframe, target_pts = max(index, 0), None, self._start_pts
        if index:
            target_pts, keyframes = self._find_timestamp(index), self._get_packet_index().keyframes
            position = bisect_right(keyframes, target_pts, key=lambda keyframe: keyframe.pts) - 1
            if not self._demuxer.has_presentation_order:
                position -= 1  # the frames that follow a keyframe may refer to the group before it
            keyframe = keyframes[position] if position > 0 else None
        self._demuxer.seek_keyframe(keyframe)
        self._frames = dropwhile(lambda item: item[0] < target_pts, self._decode_frames())
        self._converter = FrameConverter(self._demuxer.stream)
        self._reset_position(index)

    def close(self) -> None:
        self._frames = iter(())
        self._demuxer.close()
