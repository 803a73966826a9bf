from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.stats import multivariate_normal

from elfie.engines.loader import load_engine
from elfie.evaluation.baselines import SequentialTest, compute_personal_thresholds
from elfie.faces.aligned_face import AlignedFace
from elfie.geometry import compose_affine, make_translation
from elfie.identity.local import areas
from elfie.identity.local.weights import (
    ViewSpaces,
    compute_expression_weights,
    compute_pose_weights,
    extract_small_crop,
)
from elfie.training.eigenspaces import learn_area_spaces
from tests.synthetic_frames import align_first_face, render_cached_photo


@pytest.fixture(scope="module")
def matcher():
    return load_engine("local").fusion.matchers["local"]


@pytest.fixture(scope="module")
def frontal_faces(builtin):
    return [align_first_face(builtin, render_cached_photo(index)) for index in range(4)]


def configure_matcher(matcher, **settings):
    return replace(matcher, config=replace(matcher.config, **settings))


def compute_scores(matcher, enrolled, probe):
    templates = np.array([matcher.build_template([*map(matcher.extract_features, faces)], ()) for faces in enrolled])
    return matcher.compute_scores(matcher.compute_statistic(matcher.extract_features(probe), templates), templates)


def modify_image(aligned_face, draw):
    image = aligned_face.image.copy()
    draw(image, *aligned_face.face.landmarks[3:].mean(0).astype(int))
    return AlignedFace.from_image(image, aligned_face.face)


def test_split_areas_tiles_the_crop():
    crop = np.kron(np.arange(6).reshape(3, 2), np.ones((20, 22)))
    np.testing.assert_array_equal(areas.split_areas(crop), np.repeat(np.arange(6)[:, None], 440, axis=1))


def test_mixture_recovers_clusters_and_equation_2_matches_scipy():
    rng = np.random.default_rng(0)
    centers = 30 * np.eye(3, areas.DIMENSION_COUNT)
    points = np.concatenate([center + rng.normal(0, 0.5, (40, areas.DIMENSION_COUNT)) for center in centers])
    mixture = areas.fit_mixture(points)
    means = mixture[:, 1 : 1 + areas.DIMENSION_COUNT]
    np.testing.assert_allclose(means[means.argmax(1).argsort()], centers, atol=0.5)

    precision_factors = mixture[:, 1 + areas.DIMENSION_COUNT :].reshape(3, areas.DIRECTION_COUNT, -1)
    covariances = np.linalg.inv(
        np.eye(areas.DIMENSION_COUNT) - precision_factors.transpose(0, 2, 1) @ precision_factors
    )
    expected = sum(multivariate_normal(*pair).pdf(points[0]) / 3 for pair in zip(means, covariances, strict=True))
    constant = areas.DIMENSION_COUNT / 2 * np.log(2 * np.pi)
    assert areas.compute_log_densities(mixture[None], points[:1])[0] == pytest.approx(np.log(expected) + constant)


def test_area_eigenspace_keeps_between_person_direction():
    rng = np.random.default_rng(0)
    people = np.arange(900) // 3
    images, errors = rng.normal(0, 0.3, (2, 900, areas.AREA_COUNT, 300)).astype(np.float32)
    for area in range(areas.AREA_COUNT):
        images[:, area, area] += rng.normal(0, 3, 300)[people]
    spaces = learn_area_spaces(images, errors, people)
    assert abs(spaces.axes[..., -1]).argmax(1).tolist() == list(range(areas.AREA_COUNT))


def test_local_areas_limit_effect_of_occlusion(matcher, frontal_faces):
    def draw_occluder(image, x, y):
        image[y - 45 :] = np.random.default_rng(0).integers(0, 255, (8, 8, 3)).repeat(50, 0).repeat(50, 1)[y - 45 :]

    enrolled, occluded = (
        [[aligned_face] for aligned_face in frontal_faces],
        modify_image(frontal_faces[2], draw_occluder),
    )
    local = compute_scores(matcher, enrolled, occluded)
    assert local.argmax() == 2
    assert local[2] > compute_scores(configure_matcher(matcher, has_local_areas=False), enrolled, occluded)[2] + 0.1


def test_mixtures_tolerate_localization_error(matcher, frontal_faces):
    face = frontal_faces[0].face
    misaligned = replace(
        frontal_faces[0], face=replace(face, affine=compose_affine(face.affine, make_translation(0.03, 0.03)))
    )
    with_mixtures, without_mixtures = (
        compute_scores(s, [frontal_faces[:1]], misaligned)
        for s in (matcher, configure_matcher(matcher, has_localization_errors=False))
    )
    assert with_mixtures > without_mixtures + 0.05


def test_expression_weights_discount_moved_areas(matcher, frontal_faces):
    def shift_mouth(image, x, y):
        image[y - 25 : y + 40] = cv2.warpAffine(image, make_translation(0, 9), image.shape[1::-1])[y - 25 : y + 40]

    enrolled = [[frontal_faces[0], modify_image(frontal_faces[0], shift_mouth)]]
    unweighted = configure_matcher(matcher, has_expression_weights=False)
    assert compute_scores(matcher, enrolled, frontal_faces[0]) > compute_scores(unweighted, enrolled, frontal_faces[0])
    np.testing.assert_allclose(compute_expression_weights(np.array([[0.0, 1], [4, 1]])), [[2, 1], [0, 1]], atol=1e-5)


def test_pose_weights_favor_photo_with_same_yaw(builtin, matcher):
    left, right = (align_first_face(builtin, render_cached_photo(0, yaw)) for yaw in (35, -35))
    matcher = configure_matcher(matcher, has_expression_weights=False)
    assert (
        compute_scores(matcher, [[left, right]], left)
        > compute_scores(configure_matcher(matcher, has_pose_weights=False), [[left, right]], left) + 0.02
    )
    np.testing.assert_allclose(compute_pose_weights(10, np.array([10, 55, -80, -90])), [1, 0.5, 0, 0])


def test_view_eigenspaces_order_yaws(builtin, matcher):
    yaws = [
        matcher.view_spaces.estimate_yaw(extract_small_crop(align_first_face(builtin, render_cached_photo(3, yaw))))
        for yaw in (-35, 0, 35)
    ]
    assert yaws[0] + 10 < yaws[1] < yaws[2] - 10


def test_equation_8_weights_nearest_views_by_reversed_distances():
    means = np.array([[1.0, 0], [2, 0], [4, 0], [50, 0]])
    spaces = ViewSpaces(np.array([0.0, 30, 60, 90]), means, np.zeros((4, 2, 1)), np.ones((4, 1)))
    assert spaces.estimate_yaw(np.array([[2.75, -0.0]])) == pytest.approx((1.75 * 30 + 1.25 * 60 + 0.75 * 0) / 3.75)


def test_sequential_test_stops_at_global_or_personal_threshold():
    def run_test(thresholds):
        test = SequentialTest(thresholds)
        for scores in ([0.55, 0.45], [0.1, 0.9], [1, 0], [1, 0], [1, 0]):
            test.add_scores(np.array(scores))
        return test.decided_index

    assert run_test(0.6) == 1
    assert run_test(np.array([0.6, 0.8])) == 0
    assert run_test(0.9) is None
    scores = np.array([[0.8, 0.15, 0.05], [0.1, 0.8, 0.1], [0.12, 0.08, 0.8]])
    np.testing.assert_allclose(compute_personal_thresholds(scores, np.arange(3)), [0.6, 0.75, 0.5])
