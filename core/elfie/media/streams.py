"""Network streams: RTSP, HTTP and whatever else FFmpeg reads from a URL."""

import errno
import ssl
import time
from collections.abc import Iterator

import av
import certifi
from av.container import InputContainer

from elfie.array_types import Image
from elfie.media import live
from elfie.media.base import SourceError, validate_fps
from elfie.media.ffmpeg import FrameConverter, select_video_stream
from elfie.media.redaction import MASK
from elfie.media.source_spec import TLS_SCHEMES, UNVERIFIED_TLS_SUFFIX, StreamSpec

KEYFRAME_TIMEOUT_SECONDS = 30.0
"""Until its next keyframe, a stream may be undecodable, and an encoder may repeat a static scene exactly."""

_OPEN_OPTIONS = {
    # UDP loses packets, and firewalls drop it.
    "rtsp_flags": "prefer_tcp",
    "allowed_media_types": "video",
    # Frames that arrive during probing are delivered late. The duration is in microseconds.
    "analyzeduration": "1000000",
    "fpsprobesize": "0",
}


class StreamSource(live.LiveSource):
    """A stream. Undecodable packets are skipped; `read` raises `SourceError` if the video stalls or ends."""

    mirrored = False

    def __init__(self, spec: StreamSpec) -> None:
        self._container = _open_container(spec)
        try:
            self._stream = select_video_stream(self._container, spec.label)
        except SourceError:
            self._container.close()
            raise
        fps = validate_fps(float(self._stream.average_rate or self._stream.guessed_rate or 0))
        super().__init__(spec.label, fps, KEYFRAME_TIMEOUT_SECONDS)
        self._images = self._decode_images()

    def _read_image(self) -> Image:
        try:
            return next(self._images)
        except StopIteration, av.FFmpegError:
            # FFmpeg's error quotes the whole URL.
            raise SourceError(f"{self.label}: the stream has stalled or ended") from None

    def _decode_images(self) -> Iterator[Image]:
        converter = FrameConverter(self._stream)
        last_packet_time = last_frame_time = time.monotonic()
        for packet in self._container.demux():
            # FFmpeg's timeout is not enough: audio may continue, and a timed-out read first returns a buffered packet.
            if time.monotonic() - last_packet_time >= live.READ_TIMEOUT_SECONDS:
                return
            if packet.stream_index != self._stream.index:
                continue
            try:
                images = [converter.convert_frame(frame) for frame in self._stream.decode(packet)]
            except av.FFmpegError:
                images = []
            yield from images
            last_packet_time = time.monotonic()
            if images:
                last_frame_time = last_packet_time
            elif last_packet_time - last_frame_time > KEYFRAME_TIMEOUT_SECONDS:
                raise SourceError(f"{self.label}: the stream's video cannot be decoded")

    def close(self) -> None:
        self._images = iter(())
        self._container.close()


def _open_container(spec: StreamSpec) -> InputContainer:
    if not spec.scheme:
        raise SourceError(f"{spec.label}: no such file; a stream's address starts with rtsp://, http:// or the like")
    # FFmpeg matches schemes case-sensitively.
    url = spec.scheme + spec.url.removesuffix(UNVERIFIED_TLS_SUFFIX)[len(spec.scheme) :]
    options = _OPEN_OPTIONS | {
        # The bundled FFmpeg looks for certificate authorities only where Red Hat keeps them.
        "ca_file": ssl.get_default_verify_paths().cafile or certifi.where(),
        "tls_verify": "0" if spec.url.endswith(UNVERIFIED_TLS_SUFFIX) else "1",
    }
    try:
        return av.open(url, options=options, timeout=live.READ_TIMEOUT_SECONDS)
    except av.FFmpegError as error:
        # FFmpeg's error quotes the whole URL.
        raise SourceError(f"{spec.label}: cannot open the stream; {_describe_open_failure(spec, error)}") from None


def _describe_open_failure(spec: StreamSpec, error: av.FFmpegError) -> str:
    match error:
        case av.HTTPUnauthorizedError() | av.HTTPForbiddenError():
            return "the user name or password was refused"
        case av.HTTPNotFoundError():
            return "the server has no stream at this path"
        case av.ProtocolNotFoundError():
            return f"{spec.scheme}:// is not supported"
        case _ if spec.label.endswith(f"://{MASK}"):
            return "check its address, and write / ? # in a password as %2F %3F %23"
        case TimeoutError():
            return "the server does not answer"
        case ConnectionRefusedError():
            return "the connection was refused; check its port, and that it is running"
    # FFmpeg reports a failed handshake, a failed verification and a failed DNS lookup all as EIO.
    if error.errno == errno.EIO and spec.scheme in TLS_SCHEMES and not spec.url.endswith(UNVERIFIED_TLS_SUFFIX):
        return (
            "its certificate is not trusted, or its host name is wrong. "
            f"To accept a self-signed certificate, end the address with {UNVERIFIED_TLS_SUFFIX}"
        )
    return f"check its address, and that it is running ({error.strerror})"
