"""Source specifications, from which a source can be reopened after an error."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from pathlib import Path

from elfie.errors import ElfieError
from elfie.media import cameras, sources
from elfie.media.base import FrameSource
from elfie.media.redaction import get_scheme
from elfie.media.source_spec import CameraSpec, PathSpec, StreamSpec, parse_source_spec


class SourceKind(Enum):
    CAMERA = auto()
    STREAM = auto()
    FILE = auto()
    DEMO = auto()


DEFAULT_CAMERA_LABEL = "Camera"

_KINDS = {CameraSpec: SourceKind.CAMERA, StreamSpec: SourceKind.STREAM, PathSpec: SourceKind.FILE}


class NoCameraError(ElfieError):
    """No camera is connected."""


@dataclass(frozen=True)
class ReopenableSpec:
    """`label` is redacted for display. Only `open`, which may block, holds a stream's password."""

    kind: SourceKind
    label: str
    open: Callable[[], FrameSource] = field(repr=False)
    path: Path | None = None
    is_label_complete: bool = False
    """True for a stream whose URL has nothing that `label` omits."""

    @property
    def is_live(self) -> bool:
        return self.kind in (SourceKind.CAMERA, SourceKind.STREAM)


def make_camera_spec(name: str) -> ReopenableSpec:
    """Specify the camera called `name`. Its device index is looked up on each open, as it can change."""
    return ReopenableSpec(SourceKind.CAMERA, name, partial(_open_camera, name))


def make_default_camera_spec(preferred_name: str) -> ReopenableSpec:
    """Specify the camera `preferred_name` if connected, else the likeliest. Reopening uses the same camera."""
    selected_name: str | None = None

    def open_default() -> FrameSource:
        nonlocal selected_name
        if selected_name is None:
            available = cameras.list_cameras()
            if not available:
                raise NoCameraError("Plug one in and it will start by itself. Until then, try a video or the demo.")
            preferred = [camera for camera in available if camera.name == preferred_name]
            selected_name = cameras.select_default_camera(preferred or available).name
        return _open_camera(selected_name)

    return ReopenableSpec(SourceKind.CAMERA, DEFAULT_CAMERA_LABEL, open_default)


def make_demo_spec() -> ReopenableSpec:
    return ReopenableSpec(SourceKind.DEMO, "Demo", _open_demo)


def make_source_spec(source: str | Path) -> ReopenableSpec:
    """Specify a path, or the camera, stream or file that the text `source` names."""
    spec = parse_source_spec(source)
    path = spec.path if isinstance(spec, PathSpec) else None
    is_label_complete = isinstance(spec, StreamSpec) and spec.url.rstrip("/") == spec.label
    return ReopenableSpec(_KINDS[type(spec)], spec.label, partial(sources.open_source, spec), path, is_label_complete)


def is_stream_url(text: str) -> bool:
    return bool(get_scheme(text.strip()))


def _open_camera(name: str) -> FrameSource:
    for camera in cameras.list_cameras():
        if camera.name == name:
            return cameras.open_camera(camera)
    raise ElfieError(f"{name} is not plugged in.")


def _open_demo() -> FrameSource:
    from elfie.demo.source import open_demo

    return open_demo()
