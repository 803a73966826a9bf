import cv2
import numpy as np
import PIL.Image
import pytest

from elfie.errors import Cancelled, ElfieError
from elfie.gallery.analysis import select_primary_face
from tests.gallery.fakes import ADA, ALAN, GRACE, FakeEngine, make_face, make_photo

GROUP_PHOTO = make_photo((GRACE, 90, 120, 70), (ADA, 230, 120, 70))


def get_dominant_channels(gallery, name):
    """Return the brightest channel of each stored face: 0 for Ada, 1 for Grace."""
    return [int(photo.portrait.image[112, 112].argmax()) for photo in gallery.photos(name)]


def test_invalid_photos_are_skipped_with_a_reason(gallery, tmp_path):
    valid_path, blank_path, missing_path = tmp_path / "valid.png", tmp_path / "blank.png", tmp_path / "missing.png"
    cv2.imwrite(str(valid_path), make_photo(ADA))
    cv2.imwrite(str(blank_path), make_photo())
    result = gallery.enroll("Ada", [blank_path, missing_path, np.zeros((9, 9)), str(valid_path)])
    assert [photo.label for photo in result.added] == [str(valid_path)]
    assert [reason.split(": ")[0] for reason in result.skipped] == [str(blank_path), str(missing_path), "photo 3"]
    assert result.skipped[0].endswith("no face found")
    assert get_dominant_channels(gallery, "Ada") == [0]


def test_no_person_is_created_without_a_usable_photo(gallery):
    (reason,) = gallery.enroll("Ada", [GROUP_PHOTO]).skipped
    assert "2 faces and no clear subject" in reason
    assert gallery.people() == []


def test_duplicate_photo_is_ignored_under_any_engine(gallery, tmp_path):
    first = gallery.enroll("Ada", [make_photo(ADA), make_photo(ADA)])
    assert (len(first.added), first.already_there) == (1, ("photo 2",))
    original_bytes = gallery.path.read_bytes()
    cv2.imwrite(str(tmp_path / "copy.png"), make_photo(ADA))
    gallery.engine = FakeEngine("other", x_offset=3)
    second = gallery.enroll("ADA", tmp_path / "copy.png")
    assert (second.name, second.added, len(second.already_there)) == ("Ada", (), 1)
    assert gallery.path.read_bytes() == original_bytes


def test_later_photo_is_a_reference_for_a_group_photo(gallery):
    assert gallery.enroll("Ada", [GROUP_PHOTO, make_photo(ADA)]).skipped == ()
    assert get_dominant_channels(gallery, "Ada") == [0, 0]


def test_match_with_stored_photos_takes_precedence_over_face_size(gallery):
    group_photo = make_photo((GRACE, 160, 120, 110), (ADA, 40, 60, 40))
    gallery.enroll("Ada", [make_photo(ADA)])
    gallery.enroll("Ada", [group_photo])
    gallery.enroll("Grace", [group_photo])
    assert (get_dominant_channels(gallery, "Ada"), get_dominant_channels(gallery, "Grace")) == ([0, 0], [1])


def test_group_photo_without_a_matching_face_is_skipped(gallery):
    assert len(gallery.enroll("Alan", [make_photo(ALAN), GROUP_PHOTO]).skipped) == 1


def test_cancellation_enrolls_nothing(gallery):
    def cancel_at_end(done_count, total_count):
        if done_count == total_count:
            raise Cancelled

    with pytest.raises(Cancelled):
        gallery.enroll("Ada", [make_photo(ADA), make_photo(ADA, seed=1)], cancel_at_end)
    assert gallery.people() == []


@pytest.mark.parametrize(
    ("faces", "expected_index"),
    [
        ([], None),
        ([(10, 10, 20)], 0),
        ([(500, 500, 300), (100, 400, 120)], 0),
        ([(150, 500, 400), (500, 500, 60)], 0),
        ([(500, 500, 240), (60, 500, 200)], 0),
        ([(0, 200, 600), (500, 500, 500)], 1),
        ([(350, 500, 210), (650, 500, 200)], None),
        ([(500, 500, 200), (200, 500, 200), (800, 500, 200)], None),
        ([(100, 500, 300), (500, 500, 200)], None),
    ],
)
def test_primary_face_is_the_largest_and_most_central(faces, expected_index):
    faces = [make_face(*placement) for placement in faces]
    assert select_primary_face(faces, (1000, 1000, 3)) is (None if expected_index is None else faces[expected_index])


def test_features_are_extracted_once_per_portrait(gallery):
    gallery.enroll("Ada", [make_photo(ADA, seed=seed) for seed in range(3)])
    assert gallery.engine.extraction_count == 3


def test_duplicate_name_is_another_person_who_matches(gallery):
    assert gallery.enroll("Grace", [make_photo(GRACE)]).duplicate_name is None
    assert gallery.enroll("grace", [make_photo(GRACE, seed=1)]).duplicate_name is None
    assert gallery.enroll("Alan", [make_photo(ALAN)]).duplicate_name is None
    assert gallery.enroll("Hopper", [make_photo(GRACE, seed=2)]).duplicate_name == "Grace"


def test_single_array_path_or_directory_is_accepted(gallery, tmp_path):
    (tmp_path / "photos" / "nested").mkdir(parents=True)
    cv2.imwrite(str(tmp_path / "photos" / "nested" / "a.png"), make_photo(ADA, seed=1))
    cv2.imwrite(str(tmp_path / "b.png"), make_photo(ADA, seed=2))
    for photos in (make_photo(ADA), tmp_path / "photos", str(tmp_path / "b.png"), make_photo(ADA, seed=3)[None]):
        result = gallery.enroll("Ada", photos)
        assert (len(result.added), result.skipped) == (1, ())


@pytest.mark.parametrize(
    ("photos", "type_name"),
    [(None, "NoneType"), (b"a.jpg", "bytes"), (PIL.Image.new("RGB", (9, 9)), "Image"), ([make_photo(ADA), 7], "int")],
)
def test_unsupported_photo_type_raises_and_enrolls_nothing(gallery, photos, type_name):
    with pytest.raises(ElfieError, match=f"photos must be .* got {type_name}"):
        gallery.enroll("Ada", photos)
    assert gallery.people() == []
