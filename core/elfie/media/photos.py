"""Decode photo files."""

import io
import logging
import stat
import warnings
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import pillow_heif

from elfie.array_types import Image
from elfie.errors import ElfieError
from elfie.media import jpeg_xl

MAX_PIXELS = 160_000_000
MAX_BYTES = 500_000_000

# Pillow supports more formats, but runs external programs for some of them.
_FORMATS = ("JPEG", "PNG", "HEIF", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "PPM")
_JPEG_START_MARKER, _JPEG_END_MARKER = b"\xff\xd8", b"\xff\xd9"
_BACKGROUND_COLOR = (128, 128, 128)
_PIXEL_LIMIT_MESSAGE = f"the image is too large (the limit is {MAX_PIXELS // 1_000_000} megapixels)"

pillow_heif.register_heif_opener(thumbnails=False)
# Pillow warns of malformed metadata and of sizes below MAX_PIXELS. Neither affects the result.
warnings.filterwarnings("ignore", module=r"PIL\.")
logging.getLogger("PIL").addHandler(logging.NullHandler())

PHOTO_SUFFIXES = frozenset(
    suffix for suffix, format_name in PIL.Image.registered_extensions().items() if format_name in _FORMATS
) | {".mpo", ".jxl"}


def read_photo(path: str | Path) -> Image:
    """Return a photo as 8-bit BGR, with its EXIF orientation applied. The format is detected from the content."""
    path = Path(path)
    _validate_file(path)
    try:
        return _decode_file(path)
    except PIL.Image.DecompressionBombError as error:
        raise ElfieError(f"{path}: {_PIXEL_LIMIT_MESSAGE}") from error
    except PIL.UnidentifiedImageError as error:
        raise ElfieError(f"{path}: not a photo in a format that Elfie reads") from error
    except (MemoryError, cv2.error) as error:
        raise ElfieError(f"{path}: there is not enough memory to read it") from error
    except Exception as error:
        # Operating system errors have a `strerror`. The decoders raise many other exception types.
        cause = getattr(error, "strerror", None) or f"the photo is damaged or truncated ({error})"
        raise ElfieError(f"{path}: {' '.join(cause.split())}") from error


def has_photo_content(path: Path) -> bool:
    """Return whether the regular file `path` starts like a photo in a supported format, whatever its suffix."""
    try:
        if not path.is_file():
            return False
        if not _read_signature(path).startswith(jpeg_xl.SIGNATURES):
            PIL.Image.open(path, formats=_FORMATS).close()
    except PIL.Image.DecompressionBombError:
        pass
    except Exception:  # the decoders raise many exception types
        return False
    return True


def _read_signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(12)


def _decode_file(path: Path) -> Image:
    signature = _read_signature(path)
    if signature.startswith(jpeg_xl.SIGNATURES):
        data = path.read_bytes()
        _validate_size(*jpeg_xl.read_jpeg_xl_size(data))
        return _decode_image(jpeg_xl.open_jpeg_xl(data))
    try:
        return _decode_image(PIL.Image.open(path, formats=_FORMATS))
    except OSError:
        if signature.startswith(_JPEG_START_MARKER) and (image := _decode_unterminated_jpeg(path)) is not None:
            return image
        raise


def _decode_unterminated_jpeg(path: Path) -> Image | None:
    """Return the pixels of a JPEG that lacks only its end marker, or None if it lacks image data too."""
    data = path.read_bytes()
    # The padding affects the pixels only if the decoder reads past the end of the data.
    first, second = (
        _decode_image(PIL.Image.open(io.BytesIO(data + padding * 64 + _JPEG_END_MARKER), formats=["JPEG"]))
        for padding in (b"\x00", b"\xaa")
    )
    return first if np.array_equal(first, second) else None


def _decode_image(photo: PIL.Image.Image) -> Image:
    with photo:
        _validate_size(*photo.size)
        PIL.ImageOps.exif_transpose(photo, in_place=True)
        return cv2.cvtColor(np.asarray(_convert_to_rgb(photo)), cv2.COLOR_RGB2BGR)


def _validate_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise PIL.Image.DecompressionBombError


def _validate_file(path: Path) -> None:
    try:
        status = path.stat()
    except OSError as error:
        raise ElfieError(f"{path}: {error.strerror}") from error
    if stat.S_ISDIR(status.st_mode):
        raise ElfieError(f"{path}: not a file, and no photos were found in it")
    if not stat.S_ISREG(status.st_mode):
        raise ElfieError(f"{path}: not a file")
    if status.st_size == 0:
        raise ElfieError(f"{path}: the file is empty")
    if status.st_size > MAX_BYTES:
        raise ElfieError(f"{path}: the file is too large (the limit is {MAX_BYTES // 1_000_000} MB)")


def _convert_to_rgb(photo: PIL.Image.Image) -> PIL.Image.Image:
    if photo.mode.startswith("I"):
        # Converting 16-bit gray would clip it to white.
        photo = PIL.Image.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
    if photo.has_transparency_data:
        rgba = photo.convert("RGBA")
        photo = PIL.Image.new("RGB", rgba.size, _BACKGROUND_COLOR)
        photo.paste(rgba, mask=rgba)
    return photo if photo.mode == "RGB" else photo.convert("RGB")
