from types import SimpleNamespace

import numpy as np
import pytest

from elfie.gallery.analysis import analyze_portrait
from elfie.gallery.audit import audit_gallery
from elfie.gallery.clustering import cluster_portraits
from elfie.gallery.validation import is_likely_same_person, validate_enrollment
from tests.gallery.fakes import ADA, ALAN, GRACE, FakeEngine, make_photo, make_portrait


def make_photos(colors, first_seed=0):
    return [make_photo(color, seed=seed) for seed, color in enumerate(colors, first_seed)]


@pytest.mark.parametrize(
    ("stored", "new", "expected_indices"),
    [
        ([], [GRACE, ADA, ADA], [1, 2]),
        ([], [ADA, GRACE], []),
        ([], [ADA, ADA, GRACE, GRACE], []),
        ([], [ADA, ADA, GRACE, ALAN], []),
        ([ADA], [GRACE, GRACE, GRACE, ADA], [3]),
        ([ADA, ADA, GRACE], [GRACE, ADA], [1]),
        ([ADA, GRACE], [ADA], []),
    ],
)
def test_only_photos_of_the_stored_or_majority_identity_are_enrolled(gallery, stored, new, expected_indices):
    gallery.enroll("Ada", make_photos(stored, first_seed=10), force=True)
    result = gallery.enroll("Ada", make_photos(new))
    assert [photo.label for photo in result.added] == [f"photo {index + 1}" for index in expected_indices]
    assert result.outlier_count == len(result.skipped) == len(new) - len(expected_indices)
    assert sum(person.photo_count for person in gallery.people()) == len(stored) + len(expected_indices)


def test_copies_of_one_photo_do_not_form_a_majority(gallery):
    result = gallery.enroll("Ada", [make_photo(GRACE), make_photo(GRACE), make_photo(ADA)])
    assert result.added == ()
    assert all("none of them is in the majority" in line for line in result.skipped)


def test_force_enrolls_outliers_with_a_warning(gallery):
    result = gallery.enroll("Ada", make_photos([ADA, ADA, GRACE]), force=True)
    assert ([photo.is_outlier for photo in result.added], result.skipped) == ([False, False, True], ())
    assert "photo 3: it does not look like the other photos of Ada" in result.warnings


def test_confirmed_portrait_selects_its_cluster(gallery):
    engine = gallery.engine
    new = [analyze_portrait(engine, make_portrait(color, seed)) for seed, color in enumerate([ADA, GRACE] * 2)]
    validation = validate_enrollment(engine, gallery.load_templates(engine), None, [], new, confirmed=[new[1]])
    assert (validation.outliers, validation.is_ambiguous) == ({new[0], new[2]}, False)


def test_uninformative_portrait_neither_links_two_people_nor_is_an_outlier():
    log_ratios = np.array([[0, 9, -4, -4, 0], [9, 0, -4, -4, 0], [-4, -4, 0, 9, 0], [-4, -4, 9, 0, 0], [0] * 5])
    engine = SimpleNamespace(compute_log_likelihood_ratios=lambda _, features: log_ratios[features[0]])
    template = FakeEngine().build_template([np.zeros(3)])
    portraits = [SimpleNamespace(features=index, template=template) for index in range(5)]
    clusters = [{item.features for item in cluster} for cluster in cluster_portraits(engine, portraits)]
    assert clusters in ([{0, 1, 4}, {2, 3}], [{2, 3, 4}, {0, 1}])


def test_same_person_test_follows_the_sign_of_the_log_ratio():
    assert is_likely_same_person(FakeEngine(), [make_portrait(ADA)], [make_portrait(ADA, seed=1)])
    assert not is_likely_same_person(FakeEngine(), [make_portrait(ADA)], [make_portrait(GRACE)])


def test_audit_reports_stored_outliers_and_duplicates(gallery):
    gallery.add("Ada", [make_portrait(ADA), make_portrait(ALAN), make_portrait(ADA, seed=1)])
    gallery.add("Grace", [make_portrait(GRACE)])
    gallery.add("Hopper", [make_portrait(GRACE, seed=1)])
    audits = [(audit.name, audit.outlier_indices, audit.duplicate_name) for audit in audit_gallery(gallery)]
    assert audits == [("Ada", [1], None), ("Grace", [], "Hopper"), ("Hopper", [], "Grace")]
