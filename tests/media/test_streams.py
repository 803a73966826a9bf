import base64
import itertools
import traceback

import certifi
import pytest

from elfie.media import live, streams
from elfie.media.sources import SourceError, open_source
from tests.media.fakes import get_frame_number, make_mjpeg_handler, make_numbered_frame, serve_http

FRAMES = [make_numbered_frame(number) for number in range(30)]
INVALID_JPEG = b"\xff\xd8" + bytes(500)


def read_numbers(url, frame_count):
    with open_source(url) as source:
        return [get_frame_number(frame.image) for frame in itertools.islice(source, frame_count)]


@pytest.mark.parametrize("should_stall", [False, True])
def test_stream_yields_frames_until_end_or_timeout(monkeypatch, capfd, should_stall):
    monkeypatch.setattr(live, "READ_TIMEOUT_SECONDS", 1.5)
    frames = []
    with (
        serve_http(make_mjpeg_handler(FRAMES, then_stall=should_stall)) as host,
        open_source(f"HTTP://ada:hunter2@{host}/video") as source,
        pytest.raises(SourceError, match=rf"^http://{host}/\*\*\*: the stream has stalled"),
    ):
        frames.extend(source)
    assert [get_frame_number(frame.image) for frame in frames] == list(range(30))
    assert not source.mirrored
    assert capfd.readouterr() == ("", "")


def test_undecodable_frame_is_skipped():
    with serve_http(make_mjpeg_handler([*FRAMES[:10], INVALID_JPEG, *FRAMES[10:]])) as host:
        assert read_numbers(f"http://{host}", 20) == list(range(20))


def test_stream_that_stays_undecodable_raises(monkeypatch):
    monkeypatch.setattr(streams, "KEYFRAME_TIMEOUT_SECONDS", 0.2)
    frames = itertools.chain(FRAMES[:3], itertools.repeat(INVALID_JPEG))
    with serve_http(make_mjpeg_handler(frames)) as host, pytest.raises(SourceError, match="cannot be decoded"):
        read_numbers(f"http://{host}", 4)


def test_credentials_are_sent_unchanged():
    def check_credentials(request, stop_event):
        expected = "/Video?p=A", f"Basic {base64.b64encode(b'Ada:p@SS/$word').decode()}"
        if (request.path, request.headers["Authorization"]) == expected:
            return make_mjpeg_handler(FRAMES)(request, stop_event)
        request.send_response(401)
        request.send_header("WWW-Authenticate", 'Basic realm="camera"')
        return request.end_headers()

    with serve_http(check_credentials) as host:
        assert read_numbers(f"HTTP://Ada:p@SS%2F$word@{host}/Video?p=A", 2) == [0, 1]


@pytest.mark.parametrize(
    ("handle_request", "cause"),
    [
        (lambda request, _: request.send_error(401), "password was refused"),
        (lambda request, _: request.send_error(404), "no stream at this path"),
        (lambda _, stop_event: stop_event.wait(), "does not answer"),
    ],
)
def test_open_failure_names_cause_and_omits_password(monkeypatch, capfd, handle_request, cause):
    monkeypatch.setattr(live, "READ_TIMEOUT_SECONDS", 1)
    password = "hunter2"
    with serve_http(handle_request) as host, pytest.raises(SourceError, match=cause) as failure:
        open_source(f"http://ada:{password}@{host}/video?p={password}")
    assert password not in "".join(traceback.format_exception(failure.value))
    assert capfd.readouterr() == ("", "")


def test_https_opens_with_trusted_certificate(certificate_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate_path))
    with serve_http(make_mjpeg_handler(FRAMES), certificate_path) as host:
        assert read_numbers(f"https://{host}", 2) == [0, 1]
        with pytest.raises(SourceError, match="certificate is not trusted, or its host name is wrong"):
            open_source(f"https://{host.replace('127.0.0.1', 'localhost')}")


def test_certifi_is_used_if_python_has_no_certificate_file(certificate_path, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    monkeypatch.setattr(certifi, "where", lambda: str(certificate_path))
    with serve_http(make_mjpeg_handler(FRAMES), certificate_path) as host:
        assert read_numbers(f"https://{host}", 2) == [0, 1]


def test_self_signed_certificate_requires_opt_in(certificate_path):
    with serve_http(make_mjpeg_handler(FRAMES), certificate_path) as host:
        with pytest.raises(SourceError, match=r"certificate is not trusted.*#insecure"):
            open_source(f"https://{host}/video")
        assert read_numbers(f"https://{host}/video#insecure", 2) == [0, 1]


def test_hls_stream_is_read_across_segments(ffmpeg, tmp_path):
    def serve_file(request, stop_event):
        content = (tmp_path / request.path.lstrip("/")).read_bytes()
        request.send_response(200)
        request.send_header("Content-Length", str(len(content)))
        request.end_headers()
        request.wfile.write(content)

    ffmpeg("-f lavfi -i testsrc=size=96x64:rate=10:duration=2 -pix_fmt yuv420p -g 10 -hls_time 1 index.m3u8")
    with serve_http(serve_file) as host:
        assert len(read_numbers(f"http://{host}/index.m3u8", 15)) == 15
