from dataclasses import replace

import cv2
import numpy as np
import pytest

from elfie import Gallery
from elfie.faces.orientation import detect_upright_faces
from elfie.faces.portrait import extract_portrait
from elfie.gallery.analysis import MATCH_LOG_RATIO
from elfie.gallery.audit import audit_gallery
from elfie.media.directories import list_photos
from elfie.media.photos import read_photo
from tests.synthetic_frames import make_background, render_cached_photo


@pytest.fixture
def real_photo(shared):
    return read_photo(list_photos(shared / "data/stills/gallery/vidtimit-fadg0")[0])


@pytest.mark.parametrize("quarter_turn_count", range(4))
def test_rotated_photo_is_enrolled_as_the_upright_one(builtin, quarter_turn_count):
    gallery, photo = Gallery(engine=builtin), render_cached_photo(0)
    (expected,) = gallery.enroll("Upright", photo).added
    (added,) = gallery.enroll("Rotated", np.rot90(photo, quarter_turn_count)).added
    assert added.rotation_degrees == 90 * quarter_turn_count
    np.testing.assert_array_equal(added.portrait.image, expected.portrait.image)


@pytest.mark.parametrize("quarter_turn_count", range(4))
def test_real_photo_is_rotated_upright(engine, real_photo, quarter_turn_count):
    rotated = np.ascontiguousarray(np.rot90(real_photo, quarter_turn_count))
    np.testing.assert_array_equal(detect_upright_faces(engine.detect_faces, engine.aligner, rotated).image, real_photo)


def test_upright_photo_costs_one_detection(engine, real_photo):
    images = []
    detect_upright_faces(lambda image: images.append(image) or engine.detect_faces(image), engine.aligner, real_photo)
    assert len(images) == 1


def test_photo_without_a_face_is_not_rotated(builtin):
    oriented = detect_upright_faces(builtin.detect_faces, builtin.aligner, make_background())
    assert (list(oriented.faces), oriented.rotation_degrees) == ([], 0)


def test_stored_inverted_crop_gives_an_upright_template_and_is_reported(engine, real_photo):
    upright = extract_portrait(real_photo, engine.detect_faces(real_photo)[0])
    gallery = Gallery(engine=engine)
    gallery.add("Ada", [replace(upright, image=cv2.rotate(upright.image, cv2.ROTATE_180))])
    templates = gallery.load_templates(engine)
    assert engine.compute_log_likelihood_ratios(templates, [engine.extract_features(upright)])[0] > MATCH_LOG_RATIO
    assert [audit.rotated_indices for audit in audit_gallery(gallery)] == [[0]]
