import numpy as np
import pytest

from elfie.faces.aligned_face import AlignedFace
from elfie.lightfield.basis import LightFieldBasis, Observation
from elfie.lightfield.features import observe_patch, observe_preview
from elfie.lightfield.views import ViewGrid
from elfie.media.photos import read_photo
from elfie.training.lightfield_em import EMConfig, learn_basis

LENGTH, COEFFICIENT_COUNT, NOISE = 60, 6, 0.3
VIEWS = ViewGrid(np.array([0.0, 45, 90]), np.zeros(1), np.arange(LENGTH)[::-1])


@pytest.fixture(scope="module")
def true_basis():
    """A known basis, whose views have nothing in common but λ."""
    rng = np.random.default_rng(0)
    means, fields = rng.normal(size=(3, LENGTH)), rng.normal(size=(3, LENGTH, COEFFICIENT_COUNT))
    means[0], fields[0] = VIEWS.mirror_feature(means[0], 0), VIEWS.mirror_feature(fields[0], 0)
    return LightFieldBasis(VIEWS, means, np.ones_like(means), np.eye(LENGTH), fields, fields / NOISE**2)


def sample_observation(true_basis, person, yaw, rng):
    return Observation(true_basis.render_feature(person, yaw, 0) + rng.normal(0, NOISE, LENGTH), yaw, 0)


@pytest.mark.parametrize("yaws", [[0], [-45], [90, 0], [-90, 45, 45]])
def test_coefficients_are_recovered_from_partial_views(true_basis, yaws):
    rng = np.random.default_rng(1)
    person = rng.normal(size=COEFFICIENT_COUNT)
    np.testing.assert_allclose(
        true_basis.estimate_coefficients(sample_observation(true_basis, person, yaw, rng) for yaw in yaws),
        person,
        atol=0.2,
    )


def test_algorithm_1_matches_regularized_least_squares(true_basis):
    rng = np.random.default_rng(2)
    photos = [sample_observation(true_basis, rng.normal(size=COEFFICIENT_COUNT), yaw, rng) for yaw in (45, 90)]
    equations = np.vstack([true_basis.fields[1], true_basis.fields[2], NOISE * np.eye(COEFFICIENT_COUNT)])
    pixels = np.concatenate(
        [photos[0].feature - true_basis.means[1], photos[1].feature - true_basis.means[2], np.zeros(COEFFICIENT_COUNT)]
    )
    np.testing.assert_allclose(
        true_basis.estimate_coefficients(photos), np.linalg.lstsq(equations, pixels)[0], atol=1e-4
    )


def test_em_learns_cross_view_mapping_with_missing_views(true_basis):
    rng = np.random.default_rng(3)
    observations = []
    for person in rng.normal(size=(400, COEFFICIENT_COUNT)):
        observations += [
            sample_observation(true_basis, person, yaw, rng) for yaw in rng.choice([0, -45, 90], 2, replace=False)
        ]
    config = EMConfig(
        rank=24, coefficient_count=COEFFICIENT_COUNT, field_prior_count=0.1, noise_prior_count=1, iteration_count=60
    )
    learned = learn_basis(observations, np.arange(800) // 2, np.ones(800), VIEWS, config)
    unseen_person = rng.normal(size=COEFFICIENT_COUNT)
    rendered = learned.render_feature(
        learned.estimate_coefficients([sample_observation(true_basis, unseen_person, 0, rng)]), -90, 0
    )
    expected = true_basis.render_feature(unseen_person, -90, 0)
    assert np.linalg.norm(rendered - expected) < 0.25 * np.linalg.norm(
        true_basis.render_feature(np.zeros(COEFFICIENT_COUNT), -90, 0) - expected
    )


@pytest.mark.parametrize(("kind", "observe"), [("patches", observe_patch), ("previews", observe_preview)])
def test_unseen_view_error_is_below_mean_face_and_nearest_view(builtin, shared, kind, observe):
    basis = getattr(builtin.model.appearances, kind)

    def observe_poses(person, pans):
        images = (read_photo(person / f"tilt+0_pan{pan:+d}.jpg") for pan in pans)
        faces = [(image, face) for image in images for face in builtin.detect_faces(image)[:1]]
        return [observe(AlignedFace.from_image(image, face)) for image, face in faces]

    errors = []
    for person in sorted(shared.glob("data/stills/pointing/*")):
        known = observe_poses(person, (-30, 0, 30))
        coefficients = basis.estimate_coefficients(known)
        for unseen in observe_poses(person, (-60, 60)):
            predictions = (
                basis.render_feature(coefficients, unseen.yaw, unseen.pitch),
                basis.render_feature(0 * coefficients, unseen.yaw, unseen.pitch),
                min(known, key=lambda photo: abs(photo.yaw - unseen.yaw)).feature,
            )
            errors.append([np.mean((prediction - unseen.feature) ** 2) for prediction in predictions])
    rendered, mean_face, nearest_view = np.mean(errors, axis=0)
    assert len(errors) >= 15
    assert rendered < min(mean_face, nearest_view)
