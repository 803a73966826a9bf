import cv2
import pytest

from elfie import Gallery
from elfie.gallery.video import analyze_video
from tests.gallery.fakes import ADA, GRACE, make_photo
from tests.media.fakes import write_video
from tests.synthetic_frames import render_cached_photo


def write_color_video(path, colors):
    return write_video(path, [make_photo(*filter(None, [color]), seed=seed) for seed, color in enumerate(colors)])


def test_video_gives_distinct_sharp_views_once(builtin, tmp_path):
    photos = [render_cached_photo(0, yaw) for yaw in (-45, 0, 45)]
    frames = [frame for photo in photos for frame in [cv2.blur(photo, (9, 9))] * 2 + [photo] * 4]
    gallery, path = Gallery(engine=builtin), write_video(tmp_path / "clip.avi", frames)
    result = gallery.enroll("Ada", path)
    assert sorted(round(photo.portrait.face.yaw / 20) for photo in result.added) == [-1, 0, 1]
    assert not {photo.label for photo in result.added} & {f"{path} at {time} s" for time in (0.0, 0.6, 1.2)}
    assert len(gallery.enroll("Ada", path).already_there) == 3


def test_person_in_a_minority_of_frames_is_not_enrolled(gallery, tmp_path):
    result = gallery.enroll("Ada", write_color_video(tmp_path / "clip.avi", [GRACE] * 4 + [ADA] * 10))
    assert [photo.portrait.image[112, 112].argmax() for photo in result.added] == [0]


@pytest.mark.parametrize(("colors", "message"), [([ADA] * 4 + [GRACE] * 4, "several people"), ([None] * 4, "no face")])
def test_video_without_one_subject_is_skipped(gallery, tmp_path, colors, message):
    (line,) = gallery.enroll("Ada", write_color_video(tmp_path / "clip.avi", colors)).skipped
    assert message in line
    assert gallery.people() == []


def test_long_video_is_sampled_throughout(gallery, tmp_path):
    frames = [make_photo()[::4, ::4]] * 1200 + [make_photo(ADA)[::4, ::4]] * 100
    calls = []
    path = write_video(tmp_path / "clip.avi", [frame.copy() for frame in frames])
    assert len(analyze_video(gallery.engine, path, [], lambda *counts: calls.append(counts))) == 1
    assert len(calls) == 40
