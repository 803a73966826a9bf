import os
import struct
import zlib

import numpy as np
import PIL.Image
import pillow_jxl
import pytest

from elfie import ElfieError
from elfie.media import photos
from elfie.media.directories import list_photos_by_person
from elfie.media.jpeg_xl import read_jpeg_xl_size
from elfie.media.photos import MAX_BYTES, read_photo
from tests.subprocess_utils import build_python_command, get_command_output, linux_only

_rows, _columns = np.mgrid[:48, :64]
RGB = np.dstack([_columns * 3 + 30, _rows * 4 + 20, 220 - _columns - _rows]).astype(np.uint8)
PHOTO = PIL.Image.fromarray(RGB)
GRAY = np.asarray(PHOTO.convert("L"))


def assert_decodes_to(path, rgb):
    image = read_photo(path)
    assert (image.shape, image.dtype) == ((48, 64, 3), np.uint8)
    assert np.abs(image[:, :, ::-1] - rgb.astype(int)).mean() < 5


@pytest.mark.parametrize(
    ("name", "format_name", "mode"),
    [
        ("a.jpg", "JPEG", "RGB"),
        ("cmyk.jpg", "JPEG", "CMYK"),
        ("a.HEIC", "HEIF", "RGB"),
        ("a.webp", "WEBP", "RGB"),
        ("a.avif", "AVIF", "RGB"),
        ("a.jxl", "JXL", "RGB"),
        ("a.tif", "TIFF", "RGB"),
        ("alpha.png", "PNG", "RGBA"),
        ("palette.png", "PNG", "P"),
        ("really a png.JPG", "PNG", "RGB"),
        ("Zoë 李", "JPEG", "RGB"),
    ],
)
def test_every_format_decodes_to_the_same_pixels(tmp_path, name, format_name, mode):
    PHOTO.convert(mode, palette=PIL.Image.Palette.ADAPTIVE).save(tmp_path / name, format_name)
    assert_decodes_to(tmp_path / name, RGB)


@pytest.mark.parametrize("name", ["8.png", "16.png", "16.tif", "16.pgm"])
def test_gray_levels_are_preserved_at_any_bit_depth(tmp_path, name):
    PIL.Image.fromarray(GRAY if name == "8.png" else GRAY.astype(np.uint16) * 257).save(tmp_path / name)
    assert_decodes_to(tmp_path / name, GRAY[:, :, None])


@pytest.mark.parametrize("suffix", ["jpg", "heic", "webp", "png", "tif"])
@pytest.mark.parametrize(("orientation", "quarter_turn_count"), [(3, 2), (6, 1), (8, 3)])
def test_exif_orientation_is_applied(tmp_path, suffix, orientation, quarter_turn_count):
    exif = PIL.Image.Exif()
    exif[PIL.Image.ExifTags.Base.Orientation] = orientation
    PIL.Image.fromarray(np.rot90(RGB, quarter_turn_count)).save(tmp_path / f"a.{suffix}", exif=exif.tobytes())
    assert_decodes_to(tmp_path / f"a.{suffix}", RGB)


def test_transparent_pixels_become_background(tmp_path):
    PIL.Image.fromarray(np.dstack([RGB, np.zeros_like(GRAY)])).save(tmp_path / "a.png")
    assert np.ptp(read_photo(tmp_path / "a.png")) == 0


@pytest.mark.parametrize("suffix", ["jpg", "png", "heic", "webp", "avif", "tif", "bmp", "gif", "jxl"])
def test_truncated_photo_raises_a_single_line_error(tmp_path, suffix):
    path = tmp_path / f"input.{suffix}"
    PIL.Image.fromarray(np.random.default_rng(0).integers(0, 255, (96, 96, 3), dtype=np.uint8)).save(path)
    os.truncate(path, path.stat().st_size * 2 // 3)
    with pytest.raises(ElfieError, match=rf"input\.{suffix}: .*(truncated|not a photo).*\Z"):
        read_photo(path)


def test_invalid_files_raise_an_error_with_the_cause(tmp_path):
    (tmp_path / "text.jpg").write_text("hello")
    (tmp_path / "directory.jpg").mkdir()
    for name, size in (("empty.jpg", 0), ("huge.jpg", MAX_BYTES + 1)):
        (tmp_path / name).touch()
        os.truncate(tmp_path / name, size)
    expected_messages = {
        "text": "not a photo",
        "directory": "not a file",
        "empty": "empty",
        "huge": "too large",
        "absent": "[Nn]o such|find",
    }
    for name, expected_message in expected_messages.items():
        with pytest.raises(ElfieError, match=rf"{name}\.jpg: .*{expected_message}"):
            read_photo(tmp_path / f"{name}.jpg")


@linux_only
def test_oversized_images_are_rejected_under_a_memory_limit(tmp_path):
    for side in (12_000, 13_000, 60_000):
        PHOTO.save(tmp_path / f"{side}.png")
        png = bytearray((tmp_path / f"{side}.png").read_bytes())
        png[16:24] = struct.pack(">II", side, side)
        png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
        (tmp_path / f"{side}.png").write_bytes(png)
    code = """
        import resource
        from elfie import ElfieError
        from elfie.media.photos import read_photo

        memory_limit = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + 100_000_000
        resource.setrlimit(resource.RLIMIT_AS, (memory_limit, memory_limit))
        for side in (12_000, 13_000, 60_000):
            try:
                read_photo(f"{side}.png")
            except ElfieError as error:
                print(error)
    """
    assert get_command_output(build_python_command(code), cwd=tmp_path).splitlines() == [
        "12000.png: there is not enough memory to read it",
        "13000.png: the image is too large (the limit is 160 megapixels)",
        "60000.png: the image is too large (the limit is 160 megapixels)",
    ]


def test_listing_uses_natural_order_and_ignores_other_files(tmp_path):
    expected_names = ["Ada/2.JPG", "Ada/10.heic", "Zoë/a.png"]
    ignored_names = [
        "Ada/.DS_Store",
        "Ada/._2.JPG",
        "Ada/Thumbs.db",
        "Ada/cv.pdf",
        ".cache/a.png",
        "a.png",
        "docs/a.txt",
    ]
    for name in expected_names + ignored_names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    first, second, third = (tmp_path / name for name in expected_names)
    assert list_photos_by_person(tmp_path) == {"Ada": [first, second], "Zoë": [third]}


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 2}])
def test_jpeg_without_end_marker_is_decoded_only_if_its_data_is_complete(tmp_path, options):
    path = tmp_path / "a.jpg"
    PHOTO.save(path, quality=95, **options)
    expected, data = read_photo(path), path.read_bytes()
    path.write_bytes(data[:-2])
    np.testing.assert_array_equal(read_photo(path), expected)
    path.write_bytes(data[:-12])
    with pytest.raises(ElfieError, match="truncated"):
        read_photo(path)


def test_mpo_decodes_to_its_first_image(tmp_path):
    PHOTO.save(tmp_path / "a.mpo", save_all=True, append_images=[PHOTO.rotate(180)])
    assert_decodes_to(tmp_path / "a.mpo", RGB)


@pytest.mark.parametrize("use_container", [False, True])
@pytest.mark.parametrize("size", [(64, 48), (64, 64), (33, 700), (600, 400)])
def test_jpeg_xl_size_is_checked_before_decoding(tmp_path, monkeypatch, size, use_container):
    path = tmp_path / "a.jxl"
    PHOTO.resize(size).save(path, use_container=use_container, effort=1)
    assert read_jpeg_xl_size(path.read_bytes()) == size
    monkeypatch.setattr(photos, "MAX_PIXELS", size[0] * size[1] - 1)
    monkeypatch.delattr(pillow_jxl, "Decoder")
    with pytest.raises(ElfieError, match="too large"):
        read_photo(path)


def test_jpeg_recompressed_as_jpeg_xl_keeps_its_orientation(tmp_path):
    exif = PIL.Image.Exif()
    exif[PIL.Image.ExifTags.Base.Orientation] = 6
    PIL.Image.fromarray(np.rot90(RGB)).save(tmp_path / "a.jpg", exif=exif.tobytes())
    with PIL.Image.open(tmp_path / "a.jpg") as jpeg:
        jpeg.save(tmp_path / "a.jxl", lossless_jpeg=True)
    assert_decodes_to(tmp_path / "a.jxl", RGB)
