"""RTSP and RTSPS against MediaMTX on loopback, with ffmpeg as the camera."""

import itertools
import json
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest

from elfie.media import live
from elfie.media.sources import SourceError, open_source
from tests.subprocess_utils import posix_only

MEDIAMTX = shutil.which("mediamtx")
CAMERA_ARGUMENTS = (
    "-v quiet -nostdin -re -f lavfi -i testsrc=size=96x64:rate=20 -re -f lavfi -i sine -pix_fmt yuv420p -c:v libx264 "
    "-tune zerolatency -g 5 -c:a aac -rtsp_transport tcp -f rtsp"
)

pytestmark = pytest.mark.skipif(not (MEDIAMTX and shutil.which("ffmpeg")), reason="needs mediamtx and ffmpeg")


@contextmanager
def start_process(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for_log_line(process, text):
    assert any(text in line for line in process.stdout), f"mediamtx exited without logging {text!r}"


@pytest.fixture(scope="module")
def server(certificate_path, tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        host, tls_host = (f"127.0.0.1:{listener.getsockname()[1]}" for listener in (first, second))
    configuration = {
        **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
        "rtspTransports": ["tcp"],
        "rtspEncryption": "optional",
        "rtspAddress": host,
        "rtspsAddress": tls_host,
        "rtspServerKey": str(certificate_path),
        "rtspServerCert": str(certificate_path),
        "authInternalUsers": [
            {"user": "ada", "pass": "hunter2", "permissions": [{"action": "publish"}, {"action": "read"}]}
        ],
        "paths": {"door": {}},
    }
    directory = tmp_path_factory.mktemp("mediamtx")
    (directory / "mediamtx.yml").write_text(json.dumps(configuration))
    with ExitStack() as stack:
        process = stack.enter_context(start_process([MEDIAMTX], cwd=directory, stdout=subprocess.PIPE, text=True))
        wait_for_log_line(process, "[RTSPS]")
        url = f"rtsp://ada:hunter2@{host}/door"
        stack.enter_context(start_process(["ffmpeg", *CAMERA_ARGUMENTS.split(), url]))
        wait_for_log_line(process, "is publishing")
        yield SimpleNamespace(process=process, host=host, url=url, tls_url=f"rtsps://ada:hunter2@{tls_host}/door")


def read_shapes(url):
    with open_source(url) as source:
        return {frame.image.shape for frame in itertools.islice(source, 3)}


def test_uppercase_scheme_opens(server):
    assert read_shapes(server.url.replace("rtsp", "RTSP")) == {(64, 96, 3)}


def test_wrong_password_is_reported_and_not_shown(server):
    with pytest.raises(SourceError, match=rf"^rtsp://{server.host}/\*\*\*: .* password was refused$"):
        open_source(server.url.replace("hunter2", "hunter3"))


def test_rtsps_verifies_certificate_unless_opted_out(server, certificate_path, monkeypatch):
    with pytest.raises(SourceError, match="certificate is not trusted"):
        open_source(server.tls_url)
    assert read_shapes(f"{server.tls_url}#insecure") == {(64, 96, 3)}
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate_path))
    assert read_shapes(server.tls_url) == {(64, 96, 3)}


@posix_only
def test_stalled_server_raises_after_first_timeout(server, monkeypatch):
    monkeypatch.setattr(live, "READ_TIMEOUT_SECONDS", 2)
    with open_source(server.url) as source:
        frames = [source.read()]
        server.process.send_signal(signal.SIGSTOP)
        try:
            with pytest.raises(SourceError, match="stalled"):
                frames.extend(source)
        finally:
            server.process.send_signal(signal.SIGCONT)
    # A frame delivered after the timeout would start a second one.
    assert all(later.time - earlier.time < 2 for earlier, later in itertools.pairwise(frames))
