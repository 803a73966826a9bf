"""Parsing the text that names a video source."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from elfie.media.cameras import find_camera
from elfie.media.redaction import get_scheme, is_schemeless_address, redact_address, redact_secrets

TLS_SCHEMES = ("https", "rtsps", "rtmps", "tls")
UNVERIFIED_TLS_SUFFIX = "#insecure"
"""A URL that ends with this is opened without verifying the server's certificate."""

_CAMERA_INDEX = re.compile(r"[0-9]{1,4}")
_FILE_EXTENSION = re.compile(r"\.\d?[A-Za-z][A-Za-z0-9]{0,4}")


@dataclass(frozen=True)
class CameraSpec:
    """`selector` is a camera's index, its name, or a substring that only its name contains."""

    selector: int | str

    @property
    def label(self) -> str:
        return f"Camera {self.selector}" if isinstance(self.selector, int) else redact_secrets(self.selector)


@dataclass(frozen=True)
class StreamSpec:
    """`url` may contain credentials. Only `label` may be displayed, logged or saved."""

    url: str = field(repr=False)

    @property
    def label(self) -> str:
        return redact_address(self.url)

    @property
    def scheme(self) -> str:
        """In lowercase. It is empty for an address that was typed without one, which cannot be opened."""
        return get_scheme(self.url)


@dataclass(frozen=True)
class PathSpec:
    """A video file, an image file or a directory of frames."""

    path: Path

    @property
    def label(self) -> str:
        return self.path.name or str(self.path)


type SourceSpec = CameraSpec | StreamSpec | PathSpec


def parse_source_spec(source: str | int | Path) -> SourceSpec:
    """Classify `source` without opening it.

    A string of digits is a camera index, so a file named 0 is written ./0. A `Path` is never a camera. A string that
    names no existing file is a camera name, unless it has the syntax of an address, or has that of a path and matches
    no connected camera.
    """
    if isinstance(source, Path):
        return PathSpec(source)
    if isinstance(source, int) or _CAMERA_INDEX.fullmatch(source):
        return CameraSpec(int(source))
    if get_scheme(address := source.strip()):
        return StreamSpec(address)
    path = Path(source)
    if os.path.lexists(source):
        return PathSpec(path)
    if is_schemeless_address(address):
        return StreamSpec(address)
    has_path_syntax = len(path.parts) > 1 or _FILE_EXTENSION.fullmatch(path.suffix)
    if has_path_syntax and find_camera(source) is None:
        return PathSpec(path)
    return CameraSpec(source)
