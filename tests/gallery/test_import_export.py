import io
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from elfie import ElfieError, Gallery
from elfie.gallery.database import FORMAT
from tests.gallery.fakes import ADA, GRACE, FakeEngine, make_portrait


@pytest.fixture
def source_gallery(tmp_path):
    other = Gallery(tmp_path / "source_gallery.elfie", engine=FakeEngine())
    other.add("Ada", [make_portrait(ADA), make_portrait(ADA, seed=1)])
    other.add("Grace", [make_portrait(GRACE)])
    return other


def execute_sql(gallery, statement, *values):
    with closing(sqlite3.connect(gallery.path)) as connection, connection:
        connection.execute(statement, values) if values else connection.executescript(statement)


def encode_png(mode, size):
    buffer = io.BytesIO()
    PIL.Image.new(mode, size).save(buffer, "PNG")
    return buffer.getvalue()


def test_import_is_idempotent_and_merges_people_of_equal_name(gallery, source_gallery, tmp_path):
    source_gallery.export_to(tmp_path / "export.elfie")
    gallery.add("ADA", [make_portrait(ADA), make_portrait(ADA, seed=2)])
    assert [gallery.import_from(tmp_path / "export.elfie") for _ in range(2)] == [2, 0]
    assert [(person.name, person.photo_count) for person in gallery.people()] == [("ADA", 3), ("Grace", 1)]
    np.testing.assert_array_equal(gallery.photos("Grace")[0].portrait.image, make_portrait(GRACE).image)


def test_export_to_an_invalid_path_is_reported(source_gallery, tmp_path):
    with pytest.raises(ElfieError, match="the gallery itself"):
        source_gallery.export_to(source_gallery.path)
    with pytest.raises(ElfieError, match="cannot be written"):
        source_gallery.export_to(tmp_path / "no directory" / "export.elfie")
    assert list(tmp_path.iterdir()) == [source_gallery.path]


def test_import_ignores_cached_templates(gallery, source_gallery):
    execute_sql(source_gallery, "UPDATE templates SET vector = zeroblob(12)")
    gallery.import_from(source_gallery.path)
    np.testing.assert_allclose(gallery.load_templates(FakeEngine()).vectors["color"], np.add([ADA, GRACE], 9.5), atol=3)


INFINITE_QUERY = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT old.* FROM n, old"
CORRUPTIONS = {
    "undecodable crop": ("UPDATE photos SET crop = x'0102' WHERE id = 3",),
    "integer crop": ("UPDATE photos SET crop = 7 WHERE id = 3",),
    "truncated crop": ("UPDATE photos SET crop = substr(crop, 1, 200) WHERE id = 3",),
    "oversized crop": ("UPDATE photos SET crop = ? WHERE id = 3", encode_png("RGB", (1100, 1100))),
    "grayscale crop": ("UPDATE photos SET crop = ? WHERE id = 3", encode_png("L", (32, 32))),
    "short geometry": ("UPDATE photos SET geometry = zeroblob(16) WHERE id = 3",),
    "zero-size face": ("UPDATE photos SET geometry = zeroblob(160) WHERE id = 3",),
    "NaN": ("UPDATE photos SET geometry = ? WHERE id = 3", np.full(20, np.nan).tobytes()),
    "escape sequence in name": ("UPDATE people SET name = char(27) || '[2J' WHERE id = 2",),
    "blob name": ("UPDATE people SET name = x'ff' WHERE id = 2",),
    "oversized name": ("UPDATE people SET name = hex(zeroblob(9000)) WHERE id = 2",),
    "missing table": ("DROP TABLE photos",),
    "infinite view": (f"ALTER TABLE photos RENAME TO old; CREATE VIEW photos AS {INFINITE_QUERY}",),
    "newer format": (f"PRAGMA user_version = {FORMAT + 1}",),
}


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_corrupt_import_is_rejected_atomically(gallery, source_gallery, corruption):
    execute_sql(source_gallery, *CORRUPTIONS[corruption])
    with pytest.raises(ElfieError, match=r"^[^\n\x1b]*source_gallery\.elfie: [^\n\x1b]{10,150}$"):
        gallery.import_from(source_gallery.path)
    assert gallery.people() == []


def test_corrupt_schema_is_reported(gallery, source_gallery):
    source_gallery.path.write_bytes(source_gallery.path.read_bytes().replace(b"CREATE TABLE", b"CREATE \xff\xffBLE"))
    with pytest.raises(ElfieError, match="damaged"):
        gallery.import_from(source_gallery.path)


def test_import_of_a_missing_or_empty_file_is_reported(gallery, tmp_path):
    (tmp_path / "empty").touch()
    for name, expected_message in (("missing", "no such file"), ("empty", "the file is empty")):
        with pytest.raises(ElfieError, match=f"{name}: {expected_message}"):
            gallery.import_from(tmp_path / name)


def make_gradient_image(step):
    """Return one of the synthetic crops in formats/*.elfie."""
    return (np.indices((224, 224, 3)).sum(axis=0) * step % 256).astype(np.uint8)


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_gallery_of_each_format_version_loads(tmp_path, version):
    gallery = Gallery(shutil.copy(Path(__file__).parent / "formats" / f"{version}.elfie", tmp_path))
    assert [(person.name, person.photo_count) for person in gallery.people()] == [("Ada", 2), ("Zoë 李", 1)]
    for step, photo in enumerate(gallery.photos("ada") + gallery.photos("zoë 李"), 1):
        face = photo.portrait.face
        np.testing.assert_array_equal(photo.portrait.image, make_gradient_image(step))
        np.testing.assert_array_equal(face.affine, [[120, 0, 112], [0, 120, 110]])
        np.testing.assert_allclose(face.landmarks[[0, 4]], [[88, 92], [130, 140]])
        assert (face.yaw, face.pitch, face.confidence, photo.portrait.original_size) == (12.5, -4, 0.75, 100 * step)
    engine = FakeEngine(key="fake-1")
    engine.template_lengths = {"color": 2}  # the stored vectors have 3 elements, the first being the photo count
    assert (gallery.load_templates(engine).vectors["color"].shape, engine.build_count) == ((2, 2), 0)
    assert gallery.add("Ada", [gallery.photos("Ada")[0].portrait, make_portrait()]) == 1
