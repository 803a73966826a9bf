import cv2
import pytest

from elfie.errors import Cancelled
from elfie.gallery.batch import enroll_people
from elfie.gallery.database import GalleryError
from tests.gallery.fakes import ADA, ALAN, GRACE, make_photo


@pytest.fixture
def photos_by_name(tmp_path):
    paths = {}
    for name, color in {"Ada": ADA, "Grace": GRACE, "Alan": ALAN}.items():
        paths[name] = [tmp_path / f"{name}{seed}.png" for seed in range(2)]
        for seed, path in enumerate(paths[name]):
            cv2.imwrite(str(path), make_photo(color, seed=seed))
    return paths


def test_invalid_name_is_reported_and_the_batch_continues(gallery, photos_by_name):
    invalid, valid = enroll_people(gallery, {" ": photos_by_name["Ada"], "Grace": photos_by_name["Grace"]})
    assert (invalid.name_error, len(invalid.skipped)) == ("a name cannot be empty", 2)
    assert (valid.name, len(valid.added)) == ("Grace", 2)


def test_gallery_error_ends_the_batch(gallery, photos_by_name):
    results = enroll_people(gallery, photos_by_name)
    next(results)
    gallery.path.write_bytes(b"corrupt")
    with pytest.raises(GalleryError):
        next(results)
    assert list(results) == []


def test_progress_counts_photos_and_cancellation_keeps_completed_people(gallery, photos_by_name):
    calls = []

    def cancel_at_third_photo(done_count, total_count):
        calls.append((done_count, total_count))
        if done_count == 3:
            raise Cancelled

    with pytest.raises(Cancelled):
        list(enroll_people(gallery, photos_by_name, cancel_at_third_photo))
    assert calls == [(1, 6), (2, 6), (3, 6)]
    assert [person.name for person in gallery.people()] == ["Ada"]


def test_spellings_of_one_name_are_validated_together(gallery, photos_by_name):
    (result,) = enroll_people(gallery, {"Ada": photos_by_name["Grace"][:1], "ada": photos_by_name["Ada"]})
    assert (len(result.added), result.outlier_count) == (2, 1)
