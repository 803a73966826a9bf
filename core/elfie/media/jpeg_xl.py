"""Decode JPEG XL. The decoder has no size limit, so the size is read from the header first."""

import io
import struct

import PIL.Image

_CODESTREAM_SIGNATURE = b"\xff\x0a"
_CONTAINER_SIGNATURE = b"\x00\x00\x00\x0cJXL \r\n\x87\n"
SIGNATURES = (_CODESTREAM_SIGNATURE, _CONTAINER_SIGNATURE)

# From ISO/IEC 18181-1, SizeHeader.
_DIMENSION_BIT_COUNTS = (9, 13, 18, 30)
_ASPECT_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))


def read_jpeg_xl_size(data: bytes) -> tuple[int, int]:
    """Return the width and height that the codestream declares."""
    start = _find_codestream(data) + len(_CODESTREAM_SIGNATURE)
    bits = int.from_bytes(data[start : start + 9], "little")

    def read_bits(bit_count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << bit_count)
        return value

    is_multiple_of_8 = read_bits(1)

    def read_dimension() -> int:
        return 8 * (read_bits(5) + 1) if is_multiple_of_8 else read_bits(_DIMENSION_BIT_COUNTS[read_bits(2)]) + 1

    height = read_dimension()
    if ratio_index := read_bits(3):
        numerator, denominator = _ASPECT_RATIOS[ratio_index - 1]
        return height * numerator // denominator, height
    return read_dimension(), height


def open_jpeg_xl(data: bytes) -> PIL.Image.Image:
    """Decode `data`. The decoder applies the codestream's orientation; a recompressed JPEG keeps its EXIF tag."""
    # The plug-in's image class fails under Pillow 13, so its decoder is called directly.
    from pillow_jxl import Decoder

    is_jpeg, info, payload, *_ = Decoder()(data)
    if is_jpeg:
        return PIL.Image.open(io.BytesIO(payload), formats=["JPEG"])
    return PIL.Image.frombytes(info.mode, (info.width, info.height), payload)


def _find_codestream(data: bytes) -> int:
    if data.startswith(_CODESTREAM_SIGNATURE):
        return 0
    offset = 0
    while True:
        box_size, box_type = struct.unpack_from(">I4s", data, offset)
        header_size = 8
        if box_size == 1:
            (box_size,), header_size = struct.unpack_from(">Q", data, offset + 8), 16
        if box_type in (b"jxlc", b"jxlp"):
            # A partial codestream box starts with its index.
            return offset + header_size + (4 if box_type == b"jxlp" else 0)
        if box_size < header_size:
            raise ValueError(f"invalid box size {box_size} at offset {offset}")
        offset += box_size
