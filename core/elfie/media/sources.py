"""Opening a video source from its specification."""

from pathlib import Path

from elfie.media.base import BlackFrames, FrameSource, SourceError
from elfie.media.cameras import find_camera, open_camera
from elfie.media.directories import list_photos
from elfie.media.image_sequence import ImageSequence
from elfie.media.photos import PHOTO_SUFFIXES
from elfie.media.redaction import redact_secrets
from elfie.media.source_spec import CameraSpec, PathSpec, SourceSpec, StreamSpec, parse_source_spec

__all__ = ["BlackFrames", "SourceError", "open_source"]


def open_source(spec: str | int | Path | SourceSpec) -> FrameSource:
    """Open a camera (by index or name), a video file, a directory of frames, one photo or a stream URL.

    See `parse_source_spec` for how a string is classified.
    """
    # PyAV is imported on demand, so that a camera costs neither its load time nor its memory.
    match parse_source_spec(spec) if isinstance(spec, str | int | Path) else spec:
        case StreamSpec() as stream:
            from elfie.media.streams import StreamSource

            return StreamSource(stream)
        case PathSpec(path):
            return _open_path(path)
        case CameraSpec(selector):
            return _open_selected_camera(selector)


def _open_selected_camera(selector: int | str) -> FrameSource:
    camera = find_camera(selector) if selector != "" else None
    if camera is not None:
        return open_camera(camera)
    if isinstance(selector, int):
        raise SourceError(f"camera {selector}: no such camera is connected")
    raise SourceError(f"{redact_secrets(selector)}: no such file, folder or camera")


def _open_path(path: Path) -> FrameSource:
    if not path.exists():
        raise SourceError(f"{path}: no such file or folder")
    if path.is_dir():
        return ImageSequence(str(path), list_photos(path))
    # A GIF may be animated, which only FFmpeg decodes.
    if path.suffix.lower() in PHOTO_SUFFIXES - {".gif"}:
        return ImageSequence(str(path), [path])
    from elfie.media.files import VideoFile

    return VideoFile(path)
