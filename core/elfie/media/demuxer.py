"""Reading the packets of a video file with continuous timestamps, and repositioning on a keyframe."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import av
from av.format import Flags
from av.stream import Stream

from elfie.media.base import SourceError, validate_fps
from elfie.media.ffmpeg import select_video_stream

type Packet = av.Packet[Stream]

MAX_TIMESTAMP_GAP_SECONDS = 10.0
"""In a format that allows discontinuities, such as MPEG-TS, a longer gap is the start of another recording."""


@dataclass(frozen=True, slots=True)
class ClockState:
    """Progress through the video packets, in the stream's time base. `offset` maps stored to continuous timestamps."""

    offset: int = 0
    last_stored_dts: int | None = None
    end_pts: int | None = None


@dataclass(frozen=True, slots=True)
class Keyframe:
    """A seek point. `pts` is continuous, and `clock` is the state before this packet."""

    pts: int
    packet_index: int
    byte_position: int | None
    clock: ClockState


class Demuxer:
    """One open file. The `pts` of each video packet is set, and is continuous across joined recordings.

    If `has_presentation_order` is false, the container stores no presentation timestamps, and `pts` increases in
    decoding order.
    """

    def __init__(self, path: Path, label: str = "") -> None:
        self._path = path.absolute()
        self._label = label or str(path)
        if not os.access(path, os.R_OK):
            raise SourceError(f"{path}: permission denied")
        if path.is_file() and path.stat().st_size == 0:
            raise SourceError(f"{path}: the file is empty")
        self._open_container()
        flags = Flags(self.container.format.flags)
        self._has_timestamps = Flags.no_timestamps not in flags
        self._allows_discontinuity = Flags.ts_discont in flags
        self.has_presentation_order = self._has_timestamps and self.container.format.name != "avi"
        self.has_declared_length = self._has_timestamps and not self._allows_discontinuity
        # Without timestamps, the average rate is the demuxer's default of 25 and only the codec knows the real one.
        average_rate = self.stream.average_rate if self._has_timestamps else self.stream.codec_rate
        self.fps = validate_fps(float(average_rate or self.stream.guessed_rate or 0))
        self.time_base = float(self.stream.time_base)
        self._frame_duration = max(round(1 / self.fps / self.time_base), 1)
        self._max_gap = max(MAX_TIMESTAMP_GAP_SECONDS / self.time_base, 3 * self._frame_duration)

    def _open_container(self) -> None:
        try:
            self.container = av.open(self._path)
        except av.FFmpegError as error:
            raise SourceError(f"{self._label}: not a video that Elfie can read, or a damaged one") from error
        try:
            self.stream = select_video_stream(self.container, self._label)
        except SourceError:
            self.container.close()
            raise
        self.clock = ClockState()
        self.last_keyframe: Keyframe | None = None
        self.has_read_error = False
        self._packet_index = 0
        self._end_seconds = 0.0
        self._packets = self._demux_container()

    def _demux_container(self) -> Iterator[Packet]:
        try:
            yield from (packet for packet in self.container.demux() if packet.size)
        except av.FFmpegError:
            self.has_read_error = True

    def read_packets(self) -> Iterator[Packet]:
        """Yield the remaining packets of all streams. Only the video stream's timestamps are corrected."""
        for packet in self._packets:
            timestamp = packet.dts if packet.pts is None else packet.pts
            if timestamp is not None and packet.stream and packet.stream.type != "data":
                end_seconds = (timestamp + (packet.duration or 0)) * float(packet.time_base)
                self._end_seconds = max(self._end_seconds, end_seconds)
            if packet.stream_index == self.stream.index:
                self._correct_timestamp(packet)
            yield packet

    def read_video_packets(self) -> Iterator[Packet]:
        return (packet for packet in self.read_packets() if packet.stream_index == self.stream.index)

    def _correct_timestamp(self, packet: Packet) -> None:
        clock = self.clock
        offset, dts = clock.offset, packet.dts
        stored_pts = packet.pts if self.has_presentation_order and packet.pts is not None else dts
        if stored_pts is None or not self._has_timestamps:
            pts = clock.end_pts or 0
        else:
            step = 0 if dts is None or clock.last_stored_dts is None else dts - clock.last_stored_dts
            if self._allows_discontinuity and not 0 <= step <= self._max_gap:
                offset = (clock.end_pts or 0) - stored_pts
            pts = stored_pts + offset
        if packet.is_keyframe:
            self.last_keyframe = Keyframe(pts, self._packet_index, packet.pos, clock)
        end_pts = pts + self._frame_duration
        self.clock = ClockState(
            offset,
            clock.last_stored_dts if dts is None else dts,
            end_pts if clock.end_pts is None else max(end_pts, clock.end_pts),
        )
        packet.pts = pts
        self._packet_index += 1

    def seek_keyframe(self, keyframe: Keyframe | None) -> None:
        """Make `keyframe` the next video packet, or rewind to the start of the file if it is None."""
        if keyframe is None or not self._seek_directly(keyframe):
            self.container.close()
            self._open_container()
            packets = self.read_video_packets()
            for _ in range(keyframe.packet_index if keyframe else 0):
                next(packets, None)

    def _seek_directly(self, keyframe: Keyframe) -> bool:
        """Return whether the container's own seek reached `keyframe`, which is verified by its byte position."""
        if keyframe.byte_position is None:
            return False
        try:
            if self.has_declared_length:
                self.container.seek(keyframe.pts, stream=self.stream)
            else:
                self.container.seek(keyframe.byte_position, unsupported_byte_offset=True)
        except av.FFmpegError:
            return False
        packets = self._demux_container()
        for packet in packets:
            if packet.stream_index == self.stream.index and (packet.pos or 0) >= keyframe.byte_position:
                self._packets = chain([packet], packets)
                self.clock, self._packet_index = keyframe.clock, keyframe.packet_index
                return packet.pos == keyframe.byte_position and packet.is_keyframe
        return False

    def get_declared_seconds(self) -> float | None:
        """Return the duration in the file's header, which covers its longest stream, or None if there is none."""
        if self.container.format.name == "avi":
            # FFmpeg shortens the duration of a truncated AVI file, but not its frame count.
            return self.stream.frames * self.time_base or None
        is_declared = self.has_declared_length and self.container.duration_estimation_method == "stream"
        return self.container.duration / av.time_base if is_declared and self.container.duration else None

    def check_length(self) -> None:
        """Raise `SourceError` if the packets read so far end well before the declared duration."""
        declared_seconds = self.get_declared_seconds()
        if declared_seconds and self._end_seconds < min(0.9 * declared_seconds, declared_seconds - 0.5 - 1 / self.fps):
            extent = f"after {self._end_seconds:.1f} of its {declared_seconds:.1f} seconds"
            raise SourceError(f"{self._label}: the video is cut short, {extent}")

    def close(self) -> None:
        self.container.close()
