import cv2
import numpy as np
import pytest

from elfie.faces.portrait import extract_portrait
from elfie.faces.pose import fit_face_to_landmarks, get_mean_landmarks
from elfie.faces.quality import QualityIssue, find_quality_issues
from elfie.geometry import make_similarity, transform_points
from elfie.media.photos import read_photo
from tests.synthetic_frames import (
    add_noise,
    make_background,
    make_placement,
    paste_photo,
    render_cached_photo,
    render_frame,
)


@pytest.mark.parametrize("yaw", [-70, -20, 0, 45])
def test_fit_face_to_landmarks_recovers_yaw_and_affine(yaw):
    affine = make_similarity(120 * np.exp(0.3j), 200 + 90j)
    face = fit_face_to_landmarks(transform_points(affine, get_mean_landmarks(yaw)))
    assert face.yaw == pytest.approx(yaw, abs=3)
    np.testing.assert_allclose(face.affine, affine, atol=1.5)


def test_each_face_is_detected_once_and_background_has_none(engine):
    faces = engine.detect_faces(render_frame((0, 140, 200), (1, 330, 260), (2, 520, 200)))
    np.testing.assert_allclose(sorted(face.box.center[0] for face in faces), [140, 330, 520], atol=10)
    assert engine.detect_faces(make_background()) == []


def test_underexposed_face_is_detected(engine):
    dark = add_noise(render_frame((0, 320, 240)) * 0.15, np.random.default_rng(0), sigma=2)
    assert [round(face.box.center[0], -1) for face in engine.detect_faces(dark)] == [320]


def test_faces_at_extreme_scales_are_detected(engine):
    face = engine.detect_faces(render_cached_photo(0))[0]
    x, y, width, height = map(round, face.box)
    close_up = cv2.resize(render_cached_photo(0)[y : y + height, x : x + width], None, fx=12, fy=12)
    assert engine.detect_faces(close_up)[0].size == pytest.approx(12 * face.size, rel=0.15)
    large = np.full((3000, 4000, 3), 120, np.uint8)
    large[2000:2200, 700:900] = cv2.resize(render_cached_photo(0), (200, 200))
    (small,) = engine.detect_faces(large)
    assert small.size == pytest.approx(face.size / 2, rel=0.1)


def test_yaw_and_pitch_have_documented_signs(engine, shared):
    def get_median_pose(tilt, pan):
        photos = shared.glob(f"data/stills/pointing/*/tilt{tilt:+d}_pan{pan:+d}.jpg")
        return np.median([(f.yaw, f.pitch) for p in photos for f in engine.detect_faces(read_photo(p))[:1]], axis=0)

    assert get_median_pose(0, -75)[0] < -45 < 45 < get_median_pose(0, 75)[0]
    assert get_median_pose(-30, 0)[1] + 15 < get_median_pose(30, 0)[1]


@pytest.mark.parametrize(
    ("corrupt_image", "expected"),
    [
        (lambda image: image, ()),
        (lambda image: cv2.GaussianBlur(image, (0, 0), 6), (QualityIssue.BLURRED,)),
        (lambda image: image // 6, (QualityIssue.DARK,)),
        (lambda image: paste_photo(image, make_placement(320, 240, 0.2)), (QualityIssue.SMALL,)),
    ],
)
def test_find_quality_issues_reports_each_degradation(builtin, corrupt_image, expected):
    image = corrupt_image(render_cached_photo(0))
    assert find_quality_issues(extract_portrait(image, builtin.detect_faces(image)[0])) == expected


def test_dark_skin_is_not_a_quality_issue(builtin):
    image = render_cached_photo(1)
    assert find_quality_issues(extract_portrait(image, builtin.detect_faces(image)[0])) == ()
