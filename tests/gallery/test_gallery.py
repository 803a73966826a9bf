import os
import unicodedata

import numpy as np
import pytest

from elfie import ElfieError, Gallery
from elfie.errors import Cancelled
from elfie.gallery.database import open_read_transaction
from elfie.gallery.gallery import NewPhoto, Person
from elfie.gallery.names import MAX_NAME_LENGTH
from tests.gallery.fakes import ADA, ALAN, GRACE, FakeEngine, make_portrait
from tests.subprocess_utils import build_python_command, get_command_output


def get_photo_counts(gallery):
    return {person.name: person.photo_count for person in gallery.people()}


def test_reading_a_missing_gallery_creates_no_file(gallery):
    assert gallery.people() == []
    assert gallery.load_templates(FakeEngine()).vectors["color"].shape == (0, 3)
    with pytest.raises(ElfieError, match="nobody called 'Ada'"):
        gallery.remove("Ada")
    assert not gallery.path.exists()


def test_environment_variable_sets_the_default_path(tmp_path, monkeypatch):
    monkeypatch.setenv("ELFIE_GALLERY", str(tmp_path / "new directory" / "é?#%41.elfie"))
    Gallery().add("Ada", [make_portrait()])
    assert get_photo_counts(Gallery(tmp_path / "new directory" / "é?#%41.elfie")) == {"Ada": 1}


def test_portrait_round_trip_is_lossless(gallery):
    expected = make_portrait(seed=3, side=224)
    gallery.add("Ada", [expected])
    (photo,) = Gallery(gallery.path).photos("Ada")
    np.testing.assert_array_equal(photo.portrait.image, expected.image)
    np.testing.assert_array_equal(photo.portrait.face.affine, expected.face.affine)
    np.testing.assert_array_equal(photo.portrait.face.landmarks, expected.face.landmarks)
    face = photo.portrait.face
    assert (face.yaw, face.pitch, face.confidence, photo.portrait.original_size) == (12.5, -4, 0.75, 103)


def test_adding_a_portrait_is_idempotent(gallery):
    assert gallery.add("Ada", [make_portrait(), make_portrait(), make_portrait(seed=1)]) == 2
    before = gallery.path.read_bytes()
    assert gallery.add("Ada", [make_portrait()]) == 0
    assert gallery.add("Grace", []) == 0
    assert gallery.path.read_bytes() == before


@pytest.mark.parametrize(
    "spelling",
    [
        "zoë strauß",
        " Zoë \t Strauß\n",
        "ZOË STRAUSS",
        unicodedata.normalize("NFD", "Zoë Strauß"),
        "Ｚoë\u00a0Strauß\u200b",
    ],
)
def test_equivalent_names_refer_to_one_person(gallery, spelling):
    gallery.add("Zoë Strauß", [make_portrait()])
    gallery.add(spelling, [make_portrait(seed=1)])
    assert get_photo_counts(gallery) == {"Zoë Strauß": 2}


@pytest.mark.parametrize(
    "name", ["", " \n", "\u200b", "a" * (MAX_NAME_LENGTH + 1), "\x1b[2J", "a\0", "\u202eadA", "\udcff"]
)
def test_invalid_names_are_rejected(gallery, name):
    with pytest.raises(ElfieError, match="name"):
        gallery.add(name, [make_portrait()])
    assert gallery.people() == []


def test_special_characters_in_names_are_preserved(gallery):
    names = {"<b>Ada</b>", "=1+1", "'); DROP TABLE people; --", "../x", "李小龙", "Zoe", "Zoë", "007", "7"}
    for name in names:
        gallery.add(name, [make_portrait()])
    assert set(get_photo_counts(gallery)) == names


def test_rename_preserves_the_id_and_rejects_a_duplicate_name(gallery):
    gallery.add("ada", [make_portrait()])
    gallery.add("Grace", [make_portrait(GRACE)])
    before = gallery.people()[0].id
    gallery.rename("ada", "Ada")
    with pytest.raises(ElfieError, match="'Grace' is enrolled already"):
        gallery.rename("Ada", "grace")
    assert (gallery.people()[0].id, gallery.people()[0].name) == (before, "Ada")


def test_merge_deduplicates_photos(gallery):
    gallery.add("Ada", [make_portrait(seed=0), make_portrait(seed=1)])
    gallery.add("A. Lovelace", [make_portrait(seed=1), make_portrait(seed=2)])
    with pytest.raises(ElfieError, match="same person"):
        gallery.merge("Ada", "ADA")
    gallery.merge("A. Lovelace", "Ada")
    assert get_photo_counts(gallery) == {"Ada": 3}


def test_removing_the_last_photo_deletes_the_person_and_the_id_is_not_reused(gallery):
    gallery.add("Ada", [make_portrait(seed=0), make_portrait(seed=1)])
    (ada,), (first, second) = gallery.people(), gallery.photos("Ada")
    gallery.remove_photo(first.id)
    assert get_photo_counts(gallery) == {"Ada": 1}
    gallery.remove_photo(second.id)
    gallery.add("Grace", [make_portrait(GRACE)])
    with pytest.raises(ElfieError, match="no longer"):
        gallery.remove_photo(first.id)
    assert [(person.name, person.id == ada.id) for person in gallery.people()] == [("Grace", False)]


def test_revision_changes_with_people_and_photos_but_not_with_templates(gallery):
    reader = Gallery(gallery.path)
    revisions = [reader.revision]
    for change in (
        lambda: gallery.add("Ada", [make_portrait(), make_portrait(seed=1)]),
        lambda: gallery.add("Grace", [make_portrait(GRACE)]),
        lambda: gallery.rename("Grace", "G"),
        lambda: gallery.remove_photo(gallery.photos("Ada")[0].id),
        lambda: gallery.merge("G", "Ada"),
        lambda: gallery.remove("Ada"),
    ):
        change()
        revisions.append(reader.revision)
        gallery.load_templates(FakeEngine("other"))
        assert reader.revision == revisions[-1]
    assert len(set(revisions)) == len(revisions)


def test_revision_changes_after_a_write_to_a_file_with_an_old_mtime(gallery):
    gallery.add("Ada", [make_portrait()])
    os.utime(gallery.path, (0, 0))
    reader = Gallery(gallery.path)
    before = reader.revision
    gallery.rename("Ada", "Eve")
    assert reader.revision != before


def test_templates_are_built_once_per_engine_and_key(gallery):
    gallery.add("Grace", [make_portrait(GRACE)])
    gallery.add("Ada", [make_portrait(ADA)])
    same_engine, other_engine, retrained_engine, progress_calls = (
        FakeEngine(),
        FakeEngine("other"),
        FakeEngine(key="2"),
        [],
    )
    for engine in (same_engine, other_engine, other_engine, retrained_engine):
        template_set = Gallery(gallery.path).load_templates(engine, lambda *arguments: progress_calls.append(arguments))
        templates = template_set.vectors["color"]
        assert (template_set.names, template_set.person_ids, templates.dtype) == (["Ada", "Grace"], [2, 1], np.float32)
        np.testing.assert_allclose(templates, np.add([ADA, GRACE], 9.5), atol=3)
    assert (same_engine.build_count, other_engine.build_count, retrained_engine.build_count) == (0, 2, 2)
    assert progress_calls == [(1, 2), (2, 2)] * 2


@pytest.mark.parametrize("change", ["add", "merge", "remove_photo"])
def test_photo_change_invalidates_the_templates_of_all_engines(gallery, change):
    gallery.add("Ada", [make_portrait(ADA), make_portrait(ALAN)])
    gallery.add("Grace", [make_portrait(GRACE)])
    other_engine = FakeEngine("other")
    gallery.load_templates(other_engine)
    arguments = {"add": ("Ada", [make_portrait(GRACE)]), "merge": ("Grace", "Ada"), "remove_photo": (1,)}
    getattr(gallery, change)(*arguments[change])
    expected = np.mean([other_engine.extract_features(photo.portrait) for photo in gallery.photos("Ada")], axis=0)
    np.testing.assert_array_equal(gallery.load_templates(other_engine).vectors["color"][0], expected)


def test_template_is_not_cached_if_photos_changed_concurrently(gallery):
    gallery.add("Ada", [make_portrait(ADA), make_portrait(ALAN)])
    other_engine = FakeEngine("other")
    gallery.load_templates(other_engine, progress=lambda *_: gallery.remove_photo(2))
    np.testing.assert_array_equal(
        gallery.load_templates(other_engine).vectors["color"][0], other_engine.extract_features(make_portrait(ADA))
    )


def test_cancellation_caches_the_completed_templates(gallery):
    def cancel_after_two(done_count, total_count):
        if done_count == 2:
            raise Cancelled

    for name in "ABC":
        gallery.add(name, [make_portrait()])
    other_engine = FakeEngine("other")
    with pytest.raises(Cancelled):
        gallery.load_templates(other_engine, cancel_after_two)
    assert gallery.load_templates(other_engine).names == list("ABC")
    assert other_engine.build_count == 3


def test_listing_people_imports_no_heavy_modules(gallery):
    gallery.add("Ada", [make_portrait()])
    code = """
        from elfie_app.cli import main
        main(["people", "list", "--gallery", sys.argv[1]])
        print({"cv2", "numba", "scipy", "PyQt6", "onnxruntime", "huggingface_hub"} & set(sys.modules))
    """
    assert get_command_output(build_python_command(code, gallery.path)) == "Ada\t1 photo\nset()\n"


def test_update_person_replaces_the_only_photo_with_another_crop_of_its_source(gallery):
    source_digest = bytes(32)
    gallery.add("Ada", [make_portrait(GRACE)], [source_digest])
    (person,), (photo,) = gallery.people(), gallery.photos("Ada")
    gallery.update_person(person.id, "Ada L", [NewPhoto(make_portrait(ADA), source_digest)], [photo.id])
    assert gallery.people() == [Person(person.id, "Ada L", 1)]
    np.testing.assert_array_equal(gallery.photos("Ada L")[0].portrait.image, make_portrait(ADA).image)


@pytest.mark.parametrize(("name", "added_count", "message"), [("Eve", 0, "at least one"), ("Grace", 1, "already")])
def test_failed_update_person_changes_nothing(gallery, name, added_count, message):
    gallery.add("Ada", [make_portrait(ADA)])
    gallery.add("Grace", [make_portrait(GRACE)])
    original_bytes = gallery.path.read_bytes()
    with pytest.raises(ElfieError, match=message):
        gallery.update_person(1, name, [NewPhoto(make_portrait(seed=1))] * added_count, [1])
    assert gallery.path.read_bytes() == original_bytes


def test_templates_are_stored_as_photo_count_followed_by_vectors(gallery):
    gallery.add("Ada", [make_portrait(), make_portrait(seed=1)])
    with open_read_transaction(gallery.path) as connection:
        (blob,) = connection.execute("SELECT vector FROM templates").fetchone()
    assert np.frombuffer(blob, "<f4").tolist() == [2, *gallery.load_templates(gallery.engine).vectors["color"][0]]
