import sqlite3
from contextlib import closing

import pytest

from elfie import ElfieError, Gallery
from elfie.gallery import changes
from tests.history.factories import add_people, add_records, list_rows, make_record

ORIGINAL = [("Zoë Quux", 100, 110), ("Grace", 200, 210)]


@pytest.fixture(autouse=True)
def _sightings(history):
    add_records(history, make_record("Zoë Quux", 100, 110), crop=b"zoe's crop" * 900)
    add_records(history, make_record("Grace", 200, 210))


def read_all_files(gallery):
    return b"".join(path.read_bytes() for path in gallery.path.parent.iterdir() if path.is_file()).lower()


def get_photo_id(gallery):
    return gallery.photos("Zoë Quux")[0].id


EDITS = {
    "rename": (lambda gallery: gallery.rename("Zoë Quux", "Zed"), "Zed"),
    "update": (lambda gallery: gallery.update_person(3, "Zed"), "Zed"),
    "merge": (lambda gallery: gallery.merge("Zoë Quux", "grace"), "Grace"),
    "merge into unseen": (lambda gallery: gallery.merge("Zoë Quux", "Ada"), "Ada"),
    "move last photo": (lambda gallery: gallery.move_photo(get_photo_id(gallery), "Grace"), "Grace"),
    "remove": (lambda gallery: gallery.remove("Zoë Quux"), None),
    "remove last photo": (lambda gallery: gallery.remove_photo(get_photo_id(gallery)), None),
}


@pytest.mark.parametrize(("edit", "expected_name"), EDITS.values(), ids=EDITS)
def test_sightings_follow_edit_and_its_undo(gallery, history, edit, expected_name):
    assert b"quux" in history.path.read_bytes()
    change = edit(gallery)
    assert list_rows(history) == [*([(expected_name, 100, 110)] if expected_name else []), ("Grace", 200, 210)]
    assert b"quux" not in read_all_files(gallery)
    assert (b"zoe's crop" in read_all_files(gallery)) == bool(expected_name)
    gallery.undo(change)
    assert list_rows(history) == ORIGINAL
    assert history.read_names() == ["Grace", "Zoë Quux"]
    assert list(history.read_crops([1, 2])) == [1]


def test_undo_does_not_give_sightings_to_new_person_of_same_name(gallery, history):
    change = gallery.remove("Grace")
    add_people(gallery, "Grace")
    assert list_rows(history, name="Grace") == []
    gallery.undo(change)
    assert list_rows(history)[1] == ("Grace (2)", 200, 210)


def test_undo_after_clear_restores_no_sightings(gallery, history):
    change = gallery.remove("Grace")
    history.clear()
    gallery.undo(change)
    assert list_rows(history) == []


def test_failed_edit_changes_neither_file(gallery, history, monkeypatch):
    def fail(*_):
        raise sqlite3.OperationalError("simulated failure after the history was edited")

    monkeypatch.setattr(changes, "read_photo_owner", fail)
    with pytest.raises(ElfieError):
        gallery.remove("Grace")
    assert (list_rows(history), len(gallery.people())) == (ORIGINAL, 3)


def test_sighting_of_deleted_person_is_not_stored(gallery, history):
    gallery.remove("Zoë Quux")
    assert add_records(history, make_record("Zoë Quux", 300, 310)) == [None]
    assert b"quux" not in read_all_files(gallery)


def test_export_holds_no_sightings(gallery, tmp_path):
    gallery.export_to(tmp_path / "export.elfie")
    assert [path.name for path in tmp_path.iterdir()] == ["export.elfie"]
    with closing(sqlite3.connect(tmp_path / "export.elfie")) as connection:
        assert not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'sightings'").fetchone()


def test_sightings_keep_their_names_when_gallery_is_rebuilt_with_other_ids(gallery, history):
    gallery.path.unlink()
    add_people(Gallery(), "Grace", "Zoë Quux", "Ada").remove("Ada")
    assert list_rows(history) == ORIGINAL


def test_damaged_history_is_named_in_error(gallery, history):
    history.path.write_text("not a database, but long enough to have a header")
    with pytest.raises(ElfieError, match=r"elfie-history: not an Elfie history"):
        gallery.remove("Grace")
    assert len(gallery.people()) == 3
