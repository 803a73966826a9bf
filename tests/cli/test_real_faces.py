"""End-to-end tests of enrollment and identification on real photos and video."""

import json

import numpy as np
import PIL.Image
import pytest

from elfie import Gallery
from elfie.gallery.analysis import MATCH_LOG_RATIO
from elfie.identity.templates import stack_templates
from elfie.media.directories import list_photos
from elfie.media.photos import read_photo

SUBJECT = "vidtimit-fadg0"


@pytest.fixture(scope="module")
def photo_root(shared):
    return shared / "data" / "stills" / "gallery"


def make_rotated_heic(photo, box):
    exif = PIL.Image.Exif()
    exif[PIL.Image.ExifTags.Base.Orientation] = 6
    return photo.rotate(90, expand=True), "a.HEIC", {"exif": exif.tobytes()}


def make_16_bit_gray(photo, box):
    return PIL.Image.fromarray(np.asarray(photo.convert("L")).astype(np.uint16) * 257), "a.png", {}


def make_48_megapixel(photo, box):
    return photo.resize((8000, 6000)), "a.jpg", {}


def make_tight_crop(photo, box):
    return photo.crop((box.x, box.y, box.x + box.width, box.y + box.height)).resize((1170, 1500)), "a.jpg", {}


def make_small_face(photo, box):
    canvas = PIL.Image.new("RGB", (4000, 3000), photo.getpixel((5, 5)))
    canvas.paste(photo.reduce(2), (2500, 900))
    return canvas, "a.jpg", {}


@pytest.mark.parametrize(
    "transform", [make_rotated_heic, make_16_bit_gray, make_48_megapixel, make_tight_crop, make_small_face]
)
def test_transformed_photo_matches_the_original(photo_root, engine, tmp_path, transform):
    original_path = list_photos(photo_root / SUBJECT)[0]
    (face,) = engine.detect_faces(read_photo(original_path))
    with PIL.Image.open(original_path) as photo:
        transformed, name, options = transform(photo, face.box)
    transformed.save(tmp_path / name, **options)
    result = Gallery(engine=engine).enroll("Ada", [original_path, tmp_path / name])
    assert result.skipped == ()
    first, second = (engine.extract_features(photo.portrait) for photo in result.added)
    templates = stack_templates([engine.build_template([first])])
    assert engine.compute_log_likelihood_ratios(templates, [second])[0] > MATCH_LOG_RATIO


def test_gallery_from_one_engine_is_recognized_by_another(elfie, shared, photo_root):
    assert elfie("enroll", "Ada", photo_root / SUBJECT, "--engine", "builtin").status == 0
    video = shared / "data" / "video" / f"{SUBJECT}-talking.mp4"
    impostor_video = shared / "data" / "video" / "grid-lwbsza.mp4"
    status, stdout, stderr = elfie("identify", video, impostor_video, "--events", "--models", shared / "models")
    assert (status, stderr) == (0, [])
    events = [(line["event"], line["name"], line["source"]) for line in map(json.loads, stdout)]
    assert events == [("arrived", "Ada", str(video)), ("left", "Ada", str(video))]
