import numpy as np
import pytest

from elfie import ElfieError
from elfie.gallery.database import open_read_transaction
from elfie.gallery.gallery import NewPhoto
from tests.gallery.fakes import ADA, ALAN, GRACE, FakeEngine, make_portrait

EDITS = {
    "rename": lambda gallery: gallery.rename("Ada", "Eve"),
    "remove": lambda gallery: gallery.remove("Ada"),
    "merge with a shared photo": lambda gallery: gallery.merge("Ada", "Grace"),
    "remove a photo": lambda gallery: gallery.remove_photo(1),
    "remove the last photo": lambda gallery: gallery.remove_photo(6),
    "move a photo": lambda gallery: gallery.move_photo(1, "Grace"),
    "move a shared photo": lambda gallery: gallery.move_photo(3, "Grace"),
    "move the last photo": lambda gallery: gallery.move_photo(6, "Ada"),
    "update": lambda gallery: gallery.update_person(
        1, "Eve", [NewPhoto(make_portrait(seed=9), bytes(32))], [1], {2: "Alan"}
    ),
}


@pytest.fixture(autouse=True)
def _enrolled_people(gallery):
    portraits = [make_portrait(ADA), make_portrait(ADA, seed=1), make_portrait(GRACE)]
    gallery.add("Ada", portraits, [bytes(32), None, None])
    gallery.add("Grace", [make_portrait(GRACE), make_portrait(GRACE, seed=1)])
    gallery.add("Alan", [make_portrait(ALAN)])


def read_rows(gallery):
    with open_read_transaction(gallery.path) as connection:
        queries = ("SELECT id, name, key FROM people ORDER BY id", "SELECT * FROM photos ORDER BY id")
        return [connection.execute(query).fetchall() for query in queries]


@pytest.mark.parametrize("edit", EDITS)
def test_undo_restores_all_rows_and_templates(gallery, edit):
    expected_rows, expected_templates = read_rows(gallery), gallery.load_templates(FakeEngine())
    change = EDITS[edit](gallery)
    assert read_rows(gallery) != expected_rows
    gallery.load_templates(FakeEngine())
    revision = gallery.revision
    gallery.undo(change)
    assert read_rows(gallery) == expected_rows
    assert gallery.revision != revision
    templates = gallery.load_templates(FakeEngine())
    np.testing.assert_array_equal(templates.vectors["color"], expected_templates.vectors["color"])


def test_consecutive_edits_are_undone_in_reverse_order(gallery):
    expected_rows = read_rows(gallery)
    changes = [gallery.merge("Ada", "Grace"), gallery.rename("Grace", "Ada"), gallery.remove("Ada")]
    for change in reversed(changes):
        gallery.undo(change)
    assert read_rows(gallery) == expected_rows


def test_move_invalidates_the_templates_of_both_people(gallery):
    gallery.move_photo(1, "Alan")
    assert gallery.load_templates(FakeEngine()).photo_counts.tolist() == [2, 2, 2]


def test_undo_keeps_later_additions_and_avoids_a_taken_name(gallery):
    change = gallery.merge("Alan", "Grace")
    gallery.add("Grace", [make_portrait(GRACE, seed=5)])
    gallery.add("alan", [make_portrait(ADA, seed=5)])
    gallery.undo(change)
    counts = {person.name: person.photo_count for person in gallery.people()}
    assert counts == {"Ada": 3, "alan": 1, "Alan (2)": 1, "Grace": 3}


def test_undo_does_not_restore_a_person_who_was_deleted_later(gallery):
    change = gallery.remove_photo(1)
    gallery.remove("Ada")
    with pytest.raises(ElfieError, match="since been deleted"):
        gallery.undo(change)
    assert [person.name for person in gallery.people()] == ["Alan", "Grace"]


def test_move_to_an_unknown_person_changes_nothing(gallery):
    expected_rows = read_rows(gallery)
    with pytest.raises(ElfieError, match="nobody called 'Bob'"):
        gallery.update_person(1, "Eve", removed_ids=[1], moved={2: "Bob"})
    assert read_rows(gallery) == expected_rows
