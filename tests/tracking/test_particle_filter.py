import numpy as np
import pytest

from elfie.faces.aligned_face import AlignedFace
from elfie.faces.warping import InnerFaceRegion
from elfie.geometry import compose_affine, make_translation, transform_points
from elfie.identity.features import FaceFeatures
from elfie.identity.fusion import PATCHES
from elfie.tracking.particle_filter import IDENTITY_LOGIT_SCALE, ParticleFilter, resample_systematically
from tests.synthetic_frames import add_noise, align_first_face, paste_photo, render_cached_photo

CORNERS = np.array([[-0.3, -0.4], [0.3, -0.4], [-0.3, 0.4], [0.3, 0.4]])


def get_true_transform(seconds):
    """Vary translation, scale, rotation, aspect and shear together."""
    wave = np.sin(seconds * np.array([2.0, 1.3, 1.1, 1.7, 0.9, 1.2]))
    roll, stretch, shear = 0.3 * wave[3], 0.08 * wave[4], 0.07 * wave[5]
    rotation = np.array([[np.cos(roll), -np.sin(roll)], [np.sin(roll), np.cos(roll)]])
    linear = 0.6 * np.exp(0.25 * wave[2]) * rotation @ [[1 + stretch, shear], [shear, 1 - stretch]]
    return compose_affine(
        np.column_stack([linear, (320 + 110 * wave[0], 240 + 50 * wave[1])]), make_translation(-200, -200)
    )


def compute_tracking_errors(engine, corrupt_frame=lambda frame, true_face: frame, **options):
    """Return the corner errors per frame, in face heights, with a detection only in the first frame."""
    rng = np.random.default_rng(0)
    face = engine.detect_faces(render_cached_photo(0))[0]
    first = AlignedFace.from_image(
        paste_photo(render_cached_photo(0), get_true_transform(0)), face.apply_transform(get_true_transform(0))
    )
    particle_filter, errors = ParticleFilter(engine.view_table, first, rng, **options), []
    for seconds in np.arange(1, 90) / 30:
        true_face = face.apply_transform(get_true_transform(seconds))
        frame = add_noise(
            corrupt_frame(paste_photo(render_cached_photo(0), get_true_transform(seconds)), true_face), rng
        )
        particle_filter.update_weights(InnerFaceRegion(frame, particle_filter.predict_states(1 / 30)))
        offsets = transform_points(particle_filter.estimate_face().affine, CORNERS) - transform_points(
            true_face.affine, CORNERS
        )
        errors.append(np.linalg.norm(offsets, axis=1).mean() / true_face.size)
    return np.array(errors)


def test_filter_recovers_known_affine_trajectory(builtin):
    errors = compute_tracking_errors(builtin)
    assert errors.mean() < 0.025
    assert errors.max() < 0.06
    assert compute_tracking_errors(builtin, is_full_affine=False).mean() > 3 * errors.mean()


def test_filter_tracks_through_partial_occlusion(builtin):
    def occlude_mouth(frame, true_face):
        x, y = transform_points(true_face.affine, np.array([0, 0.25])).astype(int)
        frame[y - 14 : y + 14, x - 25 : x + 25] = np.arange(50)[:, None] // 6 % 2 * 255
        return frame

    assert compute_tracking_errors(builtin, occlude_mouth).mean() < 0.05


def test_equation_8_marginalizes_identity_weights_over_particles(builtin):
    faces = [align_first_face(builtin, render_cached_photo(index)) for index in range(3)]
    templates = np.array([builtin.build_template([FaceFeatures(face)]).vectors[PATCHES] for face in faces])
    particle_filter = ParticleFilter(builtin.view_table, faces[1], np.random.default_rng(0))
    prior_weights = particle_filter.weights
    scores = particle_filter.update_identity_weights(templates, frame_fraction=1.0)

    joint = prior_weights[:, None] * np.exp(
        IDENTITY_LOGIT_SCALE * np.column_stack([particle_filter.embeddings @ templates.T, 0 * prior_weights])
    )
    np.testing.assert_allclose(IDENTITY_LOGIT_SCALE * scores, np.log(joint.sum(0)[:3] / joint.sum(0)[3]), atol=1e-3)
    assert particle_filter.weights == pytest.approx(joint.sum(1) / joint.sum(), abs=1e-4)
    assert scores.argmax() == 1


@pytest.mark.parametrize(("offset", "expected"), [(0.0, [0, 1, 1, 3]), (0.5, [1, 1, 1, 3]), (0.999, [1, 1, 3, 3])])
def test_systematic_resampling_selects_particles_in_proportion_to_weight(offset, expected):
    assert resample_systematically(np.array([0.1, 0.6, 0.0, 0.3]), offset).tolist() == expected
