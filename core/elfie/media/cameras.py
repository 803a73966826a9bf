"""Enumerating cameras and reading from them, with OpenCV."""

import os
import re
import sys
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import cv2

from elfie.array_types import Image
from elfie.media import live
from elfie.media.base import SourceError, validate_fps

FREEZE_TIMEOUT_SECONDS = 3.0

# Camera indices are specific to a backend.
_BACKEND = {"win32": cv2.CAP_DSHOW, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)
_DEVICE_DIRECTORY = Path("/dev")
_RETRY_INTERVAL_SECONDS = 0.01
# No backend reports a camera's type. V4L2 truncates names to 31 bytes, as in "Integrated Camera: Integrated I".
_INFRARED_NAME = re.compile(r"\bIR\b|infrared|depth|: .* I(?: \(\d+\))?$", re.IGNORECASE)
_VIRTUAL_NAME = re.compile(
    r"virtual|loopback|dummy|\bOBS\b|\bNDI\b|manycam|xsplit|droidcam|snap camera|nvidia broadcast|desk view|screen",
    re.IGNORECASE,
)
_REAR_NAME = re.compile(r"\b(?:rear|back|world)\b", re.IGNORECASE)
_BUILTIN_NAME = re.compile(r"built-?in|integrated|internal|facetime|macbook|\bfront\b", re.IGNORECASE)

# OpenCV logs each failed attempt to stderr. Elfie reports the failure itself.
if "OPENCV_LOG_LEVEL" not in os.environ:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


@dataclass(frozen=True)
class Camera:
    index: int
    name: str


class CameraSource(live.LiveSource):
    """Takes ownership of an open `capture`."""

    mirrored = True

    def __init__(self, capture: cv2.VideoCapture, name: str) -> None:
        super().__init__(name, validate_fps(capture.get(cv2.CAP_PROP_FPS)), FREEZE_TIMEOUT_SECONDS)
        self._capture = capture

    def _read_image(self) -> Image:
        image = _capture_image(self._capture)
        if image is None:
            raise SourceError(f"{self.label}: the camera was unplugged or has stopped")
        return image

    def _discard_image(self) -> None:
        # Only `retrieve` decodes. The pause prevents a busy loop if `grab` fails at once.
        self._capture.grab()
        time.sleep(_RETRY_INTERVAL_SECONDS)

    def close(self) -> None:
        self._capture.release()


def list_cameras() -> list[Camera]:
    """Return the connected cameras. Duplicate names get a suffix, as in "Model (2)", so that each is unique."""
    names = {device.cam_idx: device.cam_name for device in cv2.videoio_registry.enumerateDevices(_BACKEND)}
    # OpenCV omits a device that it may not open. Listing it lets `open_camera` name the remedy.
    names = dict.fromkeys(_list_forbidden_indices(), "") | names
    name_counts: Counter[str] = Counter()
    cameras = []
    for index in sorted(names):
        name = names[index] or "Camera"
        name_counts[name] += 1
        cameras.append(Camera(index, name if name_counts[name] == 1 else f"{name} ({name_counts[name]})"))
    return cameras


def find_camera(selector: str | int) -> Camera | None:
    """Return the camera whose index or name is `selector`, or the only one whose name contains it."""
    cameras = list_cameras()
    if isinstance(selector, int):
        return next((camera for camera in cameras if camera.index == selector), None)
    substring = selector.casefold()
    matches = [camera for camera in cameras if substring == camera.name.casefold()]
    matches = matches or [camera for camera in cameras if substring in camera.name.casefold()]
    return matches[0] if len(matches) == 1 else None


def select_default_camera(cameras: Sequence[Camera]) -> Camera:
    """Return the best of `cameras` by name: built-in, then external, rear, infrared and virtual."""

    def get_rank(camera: Camera) -> tuple[bool, ...]:
        drawbacks = (bool(pattern.search(camera.name)) for pattern in (_VIRTUAL_NAME, _INFRARED_NAME, _REAR_NAME))
        return (*drawbacks, not _BUILTIN_NAME.search(camera.name))

    return min(cameras, key=get_rank)


def open_camera(camera: Camera) -> CameraSource:
    """Open `camera` at 720p. On macOS, the first call blocks until the user answers the permission prompt."""
    if _BACKEND == cv2.CAP_AVFOUNDATION and not _request_macos_permission():
        remedy = "allow it in System Settings > Privacy & Security > Camera"
        raise SourceError(f"{camera.name}: permission to use the camera is denied; {remedy}")
    capture = cv2.VideoCapture(camera.index, _BACKEND)
    if not capture.isOpened():
        raise SourceError(f"{camera.name}: {_describe_open_failure(camera)}")
    # Uncompressed 720p is often limited to 10 frames per second.
    codec = [(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))]
    size = [(cv2.CAP_PROP_FRAME_WIDTH, 1280), (cv2.CAP_PROP_FRAME_HEIGHT, 720)]
    # DirectShow resets the codec when the size is set. V4L2 limits the size to what the current codec offers.
    for property_id, value in size + codec if _BACKEND == cv2.CAP_DSHOW else codec + size:
        capture.set(property_id, value)
    # A busy camera may open, and then deliver no frames.
    if _capture_image(capture) is None:
        capture.release()
        raise SourceError(f"{camera.name}: the camera gives no picture; another program may be using it")
    return CameraSource(capture, camera.name)


def _capture_image(capture: cv2.VideoCapture) -> Image | None:
    """Return the next BGR image, or None on disconnection or after `READ_TIMEOUT_SECONDS`."""
    deadline = time.monotonic() + live.READ_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        # `capture.read` ignores the status of `retrieve`, so on DirectShow it can return an unfilled buffer.
        if capture.grab():
            has_image, image = capture.retrieve()
            if has_image:
                return cast(Image, cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image)
        elif _BACKEND != cv2.CAP_AVFOUNDATION:  # there, `grab` fails after one second without a frame
            break
        time.sleep(_RETRY_INTERVAL_SECONDS)
    return None


def _request_macos_permission() -> bool:
    """Return whether camera access is granted. OpenCV shows the prompt too, but does not wait for the answer."""
    from AVFoundation import AVCaptureDevice, AVMediaTypeVideo

    answer: Future[bool] = Future()
    # If the user has already answered, the handler runs at once and no prompt appears.
    AVCaptureDevice.requestAccessForMediaType_completionHandler_(
        AVMediaTypeVideo, lambda is_granted: answer.set_result(bool(is_granted))
    )
    return answer.result()


def _list_forbidden_indices() -> list[int]:
    """Return the indices of the V4L2 devices that this user may not open."""
    devices = _DEVICE_DIRECTORY.glob("video*") if _BACKEND == cv2.CAP_V4L2 else ()
    suffixes = [device.name.removeprefix("video") for device in devices if not os.access(device, os.R_OK | os.W_OK)]
    return [int(suffix) for suffix in suffixes if suffix.isdecimal()]


def _describe_open_failure(camera: Camera) -> str:
    if _BACKEND == cv2.CAP_DSHOW:
        return "the camera is in use, or permission is denied; see the system's privacy settings"
    if camera.index in _list_forbidden_indices():
        device = _DEVICE_DIRECTORY / f"video{camera.index}"
        return f"permission denied for {device}; add yourself to the group 'video' and log in again"
    return "the camera is busy; close the other program that is using it"
