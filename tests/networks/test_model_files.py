import dataclasses
import hashlib
import select
import socket
import socketserver
import threading

import pytest
from huggingface_hub import close_session, constants

from elfie import ElfieError
from elfie.engines import loader
from elfie.errors import Cancelled
from elfie.networks import model_files
from elfie_app.cli import main
from tests.media.fakes import serve_http

CONTENTS = {"small.onnx": b"detector" * 100, "large.onnx": b"embedding" * 50_000}


class FakeHub:
    """Responds with a redirect and then the file, as the hub does."""

    def __init__(self):
        self.requests = []
        self.send = lambda request, content, stop_event: request.wfile.write(content)
        self.status = 200

    def __call__(self, request, stop_event):
        self.requests.append((request.path, {name.lower(): value for name, value in request.headers.items()}))
        name = request.path.rpartition("/")[2]
        if self.status is None:
            stop_event.wait()
            return
        is_storage_request = request.path.startswith("/store/")
        request.send_response(self.status if is_storage_request else 302)
        request.send_header("Location", f"/store/{name}")
        request.end_headers()
        if is_storage_request:
            self.send(request, CONTENTS[name], stop_event)


@pytest.fixture(autouse=True)
def server(monkeypatch):
    for constant, (name, content) in zip(("YUNET", "SFACE"), CONTENTS.items(), strict=True):
        remote_file = model_files.RemoteModelFile(
            "maker/model", name, len(content), hashlib.sha256(content).hexdigest()
        )
        monkeypatch.setattr(model_files, constant, remote_file)
    fake = FakeHub()
    with serve_http(fake) as host:
        # The library reads HF_ENDPOINT and HF_HUB_OFFLINE once, on import.
        template = f"http://{host}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield fake
    for thread in threading.enumerate():
        if thread.name == "elfie-download":
            thread.join()


def test_files_are_downloaded_once_with_progress(server, tmp_path):
    directory, reports = tmp_path / "new" / "models", []
    assert model_files.find_model_files(directory) is None
    assert server.requests == []
    fetched = model_files.fetch_model_files(directory, lambda *report: reports.append(report))
    assert {path.name: path.read_bytes() for path in directory.iterdir()} == CONTENTS
    assert len(reports) > 2
    assert reports == sorted(reports)
    assert reports[-1] == (450_800, 450_800)
    assert model_files.fetch_model_files(directory) == model_files.find_model_files(directory) == fetched
    assert len(server.requests) == 4


def test_requests_contain_no_token_or_telemetry(server, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_not_a_real_token")
    model_files.fetch_model_files(tmp_path)
    assert [path for path, _ in server.requests[::2]] == [f"/maker/model/resolve/main/{name}" for name in CONTENTS]
    for _, headers in server.requests:
        assert set(headers) <= {"host", "accept", "accept-encoding", "connection", "user-agent", "x-amzn-trace-id"}
        assert ";" not in headers["user-agent"]


def test_corrupt_file_is_reported_and_replaced(tmp_path):
    model_files.fetch_model_files(tmp_path)
    (tmp_path / "small.onnx").write_bytes(CONTENTS["small.onnx"][::-1])
    with pytest.raises(ElfieError, match=r"small\.onnx: corrupt.*elfie models"):
        model_files.find_model_files(tmp_path)
    assert model_files.fetch_model_files(tmp_path).yunet.read_bytes() == CONTENTS["small.onnx"]


def send_endlessly(request, content, stop_event):
    while not stop_event.wait(0.001):
        request.wfile.write(content)


def send_and_stall(request, content, stop_event):
    request.wfile.write(content[:10])
    stop_event.wait()


@pytest.mark.parametrize(
    ("fault", "value", "cause"),
    [
        ("status", 403, "answered 403"),
        ("status", None, "Timeout"),
        ("send", send_and_stall, "Timeout"),
        ("send", send_endlessly, "wrong SHA-256"),
        ("send", lambda request, content, _: request.wfile.write(content[::-1]), "wrong SHA-256"),
    ],
)
def test_failed_download_names_remedy_and_writes_nothing(server, tmp_path, monkeypatch, fault, value, cause):
    if "Timeout" in cause:
        monkeypatch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", 0.5)
    setattr(server, fault, value)
    with pytest.raises(ElfieError, match=rf"({cause}).*put small\.onnx .* in "):
        model_files.fetch_model_files(tmp_path / "models")
    assert not (tmp_path / "models").exists()


def send_slowly(request, content, stop_event):
    stop_event.wait(0.6)
    request.wfile.write(content)


def test_time_to_first_byte_is_limited_only_on_request(server, tmp_path):
    server.send = send_slowly
    with pytest.raises(ElfieError, match=r"no answer within 0\.01 seconds"):
        model_files.fetch_model_files(tmp_path, first_byte_timeout_seconds=0.01)
    assert model_files.fetch_model_files(tmp_path).yunet.exists()


def test_download_can_be_canceled_before_first_byte(server, tmp_path):
    def cancel_download(completed, total):
        raise Cancelled

    server.status = None
    with pytest.raises(Cancelled):
        model_files.fetch_model_files(tmp_path, cancel_download)


class SocksHandler(socketserver.BaseRequestHandler):
    """A SOCKS5 proxy to ports on 127.0.0.1, without authentication."""

    def handle(self):
        self.request.recv(256)
        self.request.sendall(b"\x05\x00")
        port = int.from_bytes(self.request.recv(256)[-2:])
        self.server.connection_count += 1
        with socket.create_connection(("127.0.0.1", port)) as upstream:
            self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))
            peers = {self.request: upstream, upstream: self.request}
            while data := (sender := select.select(list(peers), [], [])[0][0]).recv(65536):
                peers[sender].sendall(data)


@pytest.mark.parametrize("scheme", ["socks5", "socks"])
def test_download_uses_socks_proxy(tmp_path, monkeypatch, request, scheme):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), SocksHandler) as proxy:
        proxy.connection_count = 0
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("http_proxy", f"{scheme}://127.0.0.1:{proxy.server_address[1]}")
        monkeypatch.setenv("no_proxy", "")
        close_session()
        request.addfinalizer(close_session)
        model_files.fetch_model_files(tmp_path)
        proxy.shutdown()
    assert proxy.connection_count == 4


def test_offline_mode_sends_no_request(server, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(ElfieError, match="HF_HUB_OFFLINE"):
        model_files.fetch_model_files(tmp_path)
    assert server.requests == []


def test_progress_callback_cancels_download(tmp_path):
    def cancel_download(done, total):
        if done > 1000:
            raise Cancelled

    with pytest.raises(Cancelled):
        model_files.fetch_model_files(tmp_path / "models", cancel_download)
    assert [path.name for path in (tmp_path / "models").iterdir()] == ["small.onnx"]


def test_models_command_prints_states_and_downloads(server, tmp_path, monkeypatch, capsys):
    def get_states(*arguments):
        return main(["models", *arguments]), [line.split("\t")[0] for line in capsys.readouterr().out.splitlines()]

    monkeypatch.setenv("ELFIE_MODELS", str(tmp_path))
    (tmp_path / "small.onnx").touch()
    assert (get_states("--check"), server.requests) == ((1, ["corrupt", "missing"]), [])
    server.status = 503
    assert get_states() == (1, ["corrupt", "missing"])
    server.status = 200
    assert get_states() == (0, ["ready", "ready"])


@pytest.mark.parametrize(("engine", "expected"), [("auto", "builtin"), ("neural", "neural")])
def test_only_auto_engine_limits_time_to_first_byte(server, tmp_path, monkeypatch, engine, expected):
    server.send = send_slowly
    monkeypatch.setattr(loader, "_AUTO_FIRST_BYTE_TIMEOUT_SECONDS", 0.01)
    builtin = loader.load_engine("builtin")
    monkeypatch.setattr(loader, "_build_engine", lambda name, *_: dataclasses.replace(builtin, name=name))
    assert loader.load_engine(engine, tmp_path).name == expected
