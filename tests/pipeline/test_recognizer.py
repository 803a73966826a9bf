import json
from itertools import pairwise

import cv2
import numpy as np
import pytest

from elfie import ElfieError, Gallery, Recognizer, Status
from elfie.demo.source import NAMES, UNKNOWN_INDEX
from elfie.engines.loader import load_engine
from elfie.media.sources import open_source
from tests.synthetic_frames import (
    add_noise,
    make_background,
    make_placement,
    paste_photo,
    render_cached_photo,
    render_frame,
)

MAPLE, CEDAR = NAMES[:2]


@pytest.fixture(scope="module")
def gallery(builtin, tmp_path_factory):
    with Gallery(tmp_path_factory.mktemp("gallery") / "people.elfie", engine=builtin) as gallery:
        for index, name in enumerate(NAMES):
            gallery.enroll(name, [render_cached_photo(index, yaw) for yaw in (-20, 0, 20)])
        yield gallery


@pytest.fixture(params=["builtin", "neural"])
def recognizer(request, gallery):
    return Recognizer(gallery, request.getfixturevalue(request.param))


def process_frames(recognizer, frames, fps=15, start=0):
    return [recognizer.update(frame, start + index / fps).faces for index, frame in enumerate(frames)]


def get_names(faces):
    return [face.name for face in sorted(faces, key=lambda face: face.box.x)]


def test_enrolled_people_are_named_and_impostor_is_unknown(recognizer):
    faces = process_frames(recognizer, [render_frame((0, 130, 240), (UNKNOWN_INDEX, 320, 240), (1, 510, 240))] * 20)[-1]
    assert get_names(faces) == [MAPLE, None, CEDAR]
    for face in faces:
        assert face.status is (Status.NAMED if face.name else Status.UNKNOWN)
        assert sum(face.posterior.values()) + face.unknown == pytest.approx(1)


@pytest.mark.parametrize("engine", ["elf", "local"])
def test_single_paper_engine_ranks_genuine_person_first(gallery, engine):
    recognizer = Recognizer(gallery, load_engine(engine))
    (face,) = process_frames(recognizer, [render_frame((2, 320, 240, yaw)) for yaw in range(-12, 12, 3)])[-1]
    assert next(iter(face.posterior)) == NAMES[2]
    weights = recognizer.get_diagnostics(face.track).area_weights
    assert weights is None if engine == "elf" else weights.shape == (3, 2) and weights.max() == pytest.approx(1)


@pytest.mark.parametrize(("next_index", "name"), [(UNKNOWN_INDEX, None), (2, NAMES[2])])
def test_name_is_not_inherited_after_replacement(recognizer, next_index, name):
    results = process_frames(
        recognizer, [render_frame((0, 320, 240))] * 20 + [render_frame((next_index, 320, 240))] * 10
    )
    assert get_names(results[19]) == [MAPLE]
    assert all(get_names(faces) == [name] for faces in results[21:])


def test_name_is_assigned_to_one_face(recognizer):
    results = process_frames(recognizer, [render_frame((0, 170, 240), (0, 470, 240))] * 15)
    assert all(len(faces) == 2 and get_names(faces).count(MAPLE) == 1 for faces in results)
    assert len({tuple(get_names(faces)) for faces in results}) == 1


def test_names_persist_when_tracks_cross(recognizer):
    positions = np.linspace(140, 500, 45)
    results = process_frames(recognizer, [render_frame((0, x, 225), (1, 640 - x, 255)) for x in positions])
    for x, faces in zip(positions, results, strict=True):
        for face in faces:
            assert face.name is None or abs(face.box.center[0] - {MAPLE: x, CEDAR: 640 - x}[face.name]) < 60
    assert get_names(results[-1]) == [CEDAR, MAPLE]
    assert np.mean([CEDAR in get_names(faces) for faces in results]) == 1
    # A face has no name while it is behind the other.
    assert np.mean([MAPLE in get_names(faces) for faces in results]) > 0.7


def test_box_appears_and_disappears_with_face(recognizer):
    one_face, two_faces = render_frame((0, 150, 240)), render_frame((0, 150, 240), (1, 470, 240))
    counts = [
        len(faces)
        for faces in process_frames(recognizer, [one_face] * 31 + [two_faces] * 30 + [make_background()] * 30, fps=30)
    ]
    assert set(counts[40:61]) == {2}
    assert set(counts[67:]) == {0}


def test_small_face_is_detected_in_large_static_frame(recognizer):
    empty = cv2.resize(make_background(), (1920, 1080))
    occupied = empty.copy()
    occupied[500:570, 1200:1270] = cv2.resize(render_cached_photo(0), (70, 70), interpolation=cv2.INTER_AREA)
    (face,) = process_frames(recognizer, [empty] * 10 + [occupied] * 9, fps=30)[-1]
    assert face.box.height < 36


def test_track_resumes_after_brief_occlusion(recognizer):
    visible = render_frame((0, 320, 240))
    occluded = cv2.rectangle(visible.copy(), (220, 120), (420, 360), (90, 90, 90), -1)
    results = process_frames(recognizer, [visible] * 10 + [occluded] * 7 + [visible] * 6)
    assert results[16] == ()
    assert [(face.track, face.name) for face in results[-1]] == [(results[0][0].track, MAPLE)]


def test_posterior_is_independent_of_frame_rate(gallery):
    def get_log_odds_per_second(fps):
        rng = np.random.default_rng(fps)
        times = np.arange(3 * fps + 1) / fps
        frames = (
            add_noise(paste_photo(render_cached_photo(0, 30), make_placement(320 + 20 * np.sin(t), 240, 0.2)), rng, 6)
            for t in times
        )
        results = process_frames(Recognizer(gallery), frames, fps)
        return [np.log(face.posterior[MAPLE] / face.unknown) for (face,) in results[fps::fps]]

    log_odds_10, log_odds_15, log_odds_30 = map(get_log_odds_per_second, (10, 15, 30))
    np.testing.assert_allclose(log_odds_10, log_odds_30, rtol=0.2)
    np.testing.assert_allclose(log_odds_15, log_odds_30, rtol=0.2)


def test_impostor_is_not_named_in_ten_minutes(gallery):
    rng = np.random.default_rng(0)
    renders = [add_noise(render_frame((UNKNOWN_INDEX, 320 + yaw, 240, yaw)), rng) for yaw in range(-30, 31, 5)]
    frames = (renders[round(6 + 6 * np.sin(index / 9))] for index in range(3000))
    results = process_frames(Recognizer(gallery), frames, fps=5)
    assert all(get_names(faces) == [None] for faces in results)


def test_results_are_deterministic_for_seed_and_after_reset(gallery):
    frames = [render_frame((0, x, 240)) for x in range(300, 340, 4)]
    recognizer = Recognizer(gallery, seed=5)
    first = process_frames(recognizer, frames)
    recognizer.reset()
    assert process_frames(recognizer, frames) == first != process_frames(Recognizer(gallery, seed=6), frames)


@pytest.mark.parametrize(
    "frame",
    [None, np.zeros((4, 4, 3)), np.zeros((4, 4, 4), np.uint8), np.zeros((0, 4, 3), np.uint8), np.zeros(4, "u1")],
)
def test_invalid_frame_is_rejected(gallery, frame):
    with pytest.raises(ElfieError, match="frame must be"):
        Recognizer(gallery).update(frame, 0)


@pytest.mark.parametrize("engine", ["builtin", "neural"])
def test_real_video_names_genuine_person_and_no_impostor(shared, request, engine):
    with Gallery(engine=request.getfixturevalue(engine)) as gallery:
        for person in sorted(shared.glob("data/stills/gallery/vidtimit-*")):
            gallery.enroll(person.name, sorted(person.iterdir()))

        def get_names_in_clip(clip):
            recognizer = Recognizer(gallery)
            with open_source(shared / "data/video" / clip) as source:
                return [
                    name for frame in source for name in get_names(recognizer.update(frame.image, frame.time).faces)
                ]

        genuine_names = get_names_in_clip("vidtimit-fadg0-turning.mp4")
        assert set(genuine_names) <= {"vidtimit-fadg0", None}
        assert genuine_names.count("vidtimit-fadg0") > 0.98 * 406
        assert set(get_names_in_clip("otb-david.mp4") + get_names_in_clip("grid-lbbc2a.mp4")) == {None}


def test_update_skips_filter_step_only_for_unchanged_frames(gallery):
    recognizer, particles = Recognizer(gallery), []
    first, second = render_frame((0, 320, 240)), render_frame((UNKNOWN_INDEX, 320, 240))
    for index in range(30):
        (face,) = recognizer.update(first, index / 30).faces
        particles.append(recognizer.get_diagnostics(face.track).particles)
    is_skipped = [np.array_equal(before, after) for before, after in pairwise(particles)]
    assert 0.7 < np.mean(is_skipped) < 0.9
    assert face.name == MAPLE
    (face,) = recognizer.update(second, 1.0).faces
    assert not np.array_equal(recognizer.get_diagnostics(face.track).particles, particles[-1])
    assert get_names(process_frames(recognizer, [second] * 4, fps=30, start=31 / 30)[-1]) == [None]


@pytest.mark.parametrize("fps", [1, 5, 30])
def test_name_is_not_inherited_when_every_frame_shows_another_person(recognizer, fps):
    indices = [0, UNKNOWN_INDEX, 1, UNKNOWN_INDEX, 2, 3] * 5
    results = process_frames(recognizer, [render_frame((index, 320, 240)) for index in indices], fps)
    assert [get_names(faces) for faces in results] == [[(*NAMES, None)[index]] for index in indices]


@pytest.mark.parametrize("quarter_turn_count", [1, 2, 3])
def test_rolled_face_is_found_and_named(recognizer, quarter_turn_count):
    frame = np.ascontiguousarray(np.rot90(render_frame((0, 320, 240)), quarter_turn_count))
    assert get_names(process_frames(recognizer, [frame] * 5)[-1]) == [MAPLE]


def test_name_moves_from_framed_photo_to_person(recognizer):
    background = paste_photo(render_cached_photo(0), make_placement(540, 120, 0.35))
    frames = [background] * 15 + [
        paste_photo(render_cached_photo(0), make_placement(200 + x, 260), background) for x in range(15)
    ]
    assert get_names(process_frames(recognizer, frames)[-1]) == [MAPLE, None]


def test_name_persists_through_alternating_blank_frames(recognizer):
    frame = render_frame((0, 320, 240))
    assert all(get_names(faces) == [MAPLE] for faces in process_frames(recognizer, [frame, frame // 100] * 20, 30))


def test_box_and_name_end_at_scene_cut(recognizer):
    frames = [render_frame((0, 320, 240, 30))] * 10 + [255 - make_background()]
    assert process_frames(recognizer, frames)[-1] == ()


def test_heavily_blurred_enrolled_face_is_not_unknown(gallery, neural):
    recognizer = Recognizer(gallery, neural)
    frame = cv2.GaussianBlur(render_frame((0, 320, 240)), (0, 0), 6)
    statuses = {face.status for faces in process_frames(recognizer, [frame] * 20) for face in faces}
    assert statuses <= {Status.CHECKING, Status.NAMED}
    assert statuses


def test_constant_time_finds_new_face(gallery):
    recognizer, frames = Recognizer(gallery), [make_background()] * 3 + [render_frame((0, 320, 240))] * 6
    assert get_names([recognizer.update(frame, 0) for frame in frames][-1].faces) == [MAPLE]


def test_numpy_time_is_serialized(gallery):
    assert json.loads(Recognizer(gallery).update(make_background(), np.float32(0.5)).to_json())["time"] == 0.5
