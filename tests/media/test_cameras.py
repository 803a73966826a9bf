import itertools
import sys
import threading
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from elfie.media import cameras, live
from elfie.media.newest import NewestFrame
from elfie.media.sources import BlackFrames, SourceError, open_source
from tests.media.fakes import get_frame_number, make_numbered_frame

BLACK = np.zeros((48, 64, 3), np.uint8)
MJPG, YUYV = cv2.VideoWriter.fourcc(*"MJPG"), cv2.VideoWriter.fourcc(*"YUYV")
BACKENDS = [cv2.CAP_V4L2, cv2.CAP_DSHOW, cv2.CAP_AVFOUNDATION]
LATE = "no frame within one second"


class FakeCamera:
    """A fake cv2.VideoCapture that models each backend. Each frame advances its fake clock by 0.5 s."""

    def __init__(self):
        self.frames = map(make_numbered_frame, itertools.count())
        self.can_open = True
        self.is_permitted = False
        self.answer_prompt = lambda handler: handler(True)
        self.codec, self.size = YUYV, {cv2.CAP_PROP_FRAME_WIDTH: 640, cv2.CAP_PROP_FRAME_HEIGHT: 480}
        self.now, self.released = 1000.0, threading.Event()

    def __call__(self, index, backend):
        self.index, self.backend = index, backend
        return self

    def request_access(self, media_type, handler):
        def record_answer(is_granted):
            self.is_permitted = is_granted
            handler(is_granted)

        self.answer_prompt(record_answer)

    def isOpened(self):
        return self.can_open and (self.is_permitted or self.backend != cv2.CAP_AVFOUNDATION)

    def set(self, property_id, value):
        if property_id == cv2.CAP_PROP_FOURCC:
            self.codec = value
        elif self.backend == cv2.CAP_DSHOW:
            self.size[property_id], self.codec = value, YUYV
        elif self.backend != cv2.CAP_V4L2 or self.codec == MJPG:  # this model has no uncompressed 720p
            self.size[property_id] = value

    def get(self, property_id):
        return 0.0

    def grab(self):
        self.now += 0.5
        self.frame = next(self.frames, None)
        return self.frame is not None and (self.frame is not LATE or self.backend == cv2.CAP_DSHOW)

    def retrieve(self):
        return (False, BLACK) if self.frame is LATE else (True, self.frame)

    def release(self):
        self.released.set()


@pytest.fixture
def camera(monkeypatch, tmp_path):
    fake = FakeCamera()
    devices = [
        SimpleNamespace(cam_idx=index, cam_name=name) for index, name in ((4, "USB"), (0, "Built-in HD"), (2, "USB"))
    ]
    capture_device = SimpleNamespace(requestAccessForMediaType_completionHandler_=fake.request_access)
    monkeypatch.setitem(
        sys.modules, "AVFoundation", SimpleNamespace(AVCaptureDevice=capture_device, AVMediaTypeVideo="vide")
    )
    monkeypatch.setattr(cv2.videoio_registry, "enumerateDevices", lambda backend: devices)
    monkeypatch.setattr(cv2, "VideoCapture", fake)
    monkeypatch.setattr(cameras, "_BACKEND", cv2.CAP_V4L2)
    monkeypatch.setattr(cameras, "_DEVICE_DIRECTORY", tmp_path)
    for module in (cameras, live):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: fake.now, sleep=lambda seconds: None))
    return fake


@pytest.mark.parametrize("backend", BACKENDS)
def test_camera_is_configured_for_720p_mjpg(camera, monkeypatch, backend):
    monkeypatch.setattr(cameras, "_BACKEND", backend)
    with open_source(0):
        assert (camera.codec, *camera.size.values()) == (MJPG, 1280, 720)


@pytest.mark.parametrize("backend", [cv2.CAP_DSHOW, cv2.CAP_AVFOUNDATION])
def test_late_frames_are_awaited_until_read_timeout(camera, monkeypatch, backend):
    monkeypatch.setattr(cameras, "_BACKEND", backend)
    frames = [LATE, LATE, make_numbered_frame(1), LATE, make_numbered_frame(2)]
    camera.frames = itertools.chain(frames, itertools.repeat(LATE))
    with open_source(0) as source:
        assert get_frame_number(source.read().image) == 2
        start_time = camera.now
        with pytest.raises(SourceError, match="has stopped"):
            source.read()
    assert camera.now - start_time == live.READ_TIMEOUT_SECONDS


def test_macos_open_waits_for_permission_prompt(camera, monkeypatch):
    monkeypatch.setattr(cameras, "_BACKEND", cv2.CAP_AVFOUNDATION)
    camera.answer_prompt = lambda handler: threading.Timer(0.1, handler, [True]).start()
    with open_source(0) as source:
        assert source.read().index == 0
    camera.answer_prompt = lambda handler: handler(False)
    with pytest.raises(SourceError, match=r"denied.*Privacy & Security"):
        open_source(0)


def test_camera_open_failure_names_cause(camera, tmp_path, monkeypatch):
    camera.frames = iter([])
    with pytest.raises(SourceError, match=r"Built-in HD: .*another program"):
        open_source(0)
    camera.can_open = False
    (tmp_path / "video7").touch()
    with pytest.raises(SourceError, match="busy"):
        open_source(0)
    monkeypatch.setattr(cameras.os, "access", lambda *_: False)
    with pytest.raises(SourceError, match=r"permission denied .*video7.* group 'video'"):
        open_source(7)


def test_gray_camera_yields_bgr_frames(camera):
    camera.frames = (frame[..., 0] for frame in camera.frames)
    with open_source(0) as source:
        assert source.read().image.shape == (48, 64, 3)


@pytest.mark.parametrize(
    "names",
    [
        ["Integrated IR Camera", "Logitech C920", "Integrated Camera"],
        ["Integrated Camera: Integrated I", "Integrated Camera: Integrated C"],
        ["OBS Virtual Camera", "Ada's iPhone Camera", "FaceTime HD Camera"],
        ["OBS Virtual Camera", "HP IR Camera", "USB2.0 HD UVC WebCam"],
        ["Surface Camera Rear", "Surface Camera Front"],
    ],
)
def test_default_camera_is_builtin_color_camera(names):
    assert cameras.select_default_camera([cameras.Camera(*item) for item in enumerate(names)]).name == names[-1]


@pytest.mark.parametrize(("spec", "index"), [(2, 2), ("4", 4), ("usb", 2), ("USB (2)", 4), ("built", 0)])
def test_camera_opens_by_index_or_name(camera, spec, index):
    with open_source(spec) as source:
        assert (camera.index, source.live, source.mirrored, source.fps) == (index, True, True, 30)
    assert camera.released.is_set()


@pytest.mark.parametrize("spec", [1, "", "Nikon", "B"])
def test_missing_or_ambiguous_camera_raises(camera, spec):
    with pytest.raises(SourceError, match="no such"):
        open_source(spec)


def test_camera_may_change_resolution_and_disconnect(camera):
    camera.frames = iter([BLACK, make_numbered_frame(0), make_numbered_frame(1, (32, 32))])
    with open_source(0) as source:
        assert [source.read().image.shape for _ in range(2)] == [(48, 64, 3), (32, 32, 3)]
        with pytest.raises(SourceError, match="unplugged"):
            source.read()


def test_duplicated_frames_raise_after_freeze_timeout(camera):
    camera.frames = itertools.repeat(make_numbered_frame(0))
    frames = []
    with open_source(0) as source, pytest.raises(SourceError, match="frozen"):
        frames.extend(itertools.islice(source, 100))
    assert frames[-1].time - frames[0].time == cameras.FREEZE_TIMEOUT_SECONDS


def test_black_frames_raise_and_source_recovers(camera):
    camera.frames = iter([BLACK] * 21 + [make_numbered_frame(7)])
    with open_source(0) as source:
        assert len(list(itertools.islice(source, 5))) == 5
        for _ in range(15):
            with pytest.raises(BlackFrames):
                source.read()
        assert get_frame_number(source.read().image) == 7


def test_newest_frame_returns_last_frame_then_error(camera):
    camera.frames = map(make_numbered_frame, range(11))
    with NewestFrame(open_source(0)) as source:
        assert camera.released.wait(10)
        assert source.read().index == 9
        with pytest.raises(SourceError, match="unplugged"):
            source.read()


def test_closing_newest_frame_releases_camera(camera):
    with NewestFrame(open_source(0)) as source:
        assert source.read().index < source.read().index
    assert camera.released.wait(10)


def test_skipped_frames_are_drained_without_decoding(camera, monkeypatch):
    with open_source(0) as source:
        first, retrieved_times, retrieve = source.read(), [], camera.retrieve
        monkeypatch.setattr(camera, "retrieve", lambda: retrieved_times.append(camera.now) or retrieve())
        source.skip_to(first.time + 1.5)
        assert source.read().time >= first.time + 1.5
        assert len(retrieved_times) == 1
