import os
import subprocess

import pytest

from elfie import Gallery
from tests.gallery.fakes import make_portrait
from tests.subprocess_utils import ELFIE_COMMAND, get_command_output


@pytest.fixture(autouse=True)
def _enrolled_people(elfie):
    Gallery().add("Zoë", [make_portrait(), make_portrait(seed=1)])
    Gallery().add("ada", [make_portrait(seed=2)])


def test_list_is_the_default_and_gallery_option_is_accepted_in_any_position(elfie, monkeypatch):
    expected = (0, ["ada\t1 photo", "Zoë\t2 photos"], [])
    assert elfie("people") == expected
    monkeypatch.setenv("ELFIE_GALLERY", "other.elfie")
    for arguments in ("list --gallery people.elfie", "--gallery people.elfie list", "--gallery people.elfie"):
        assert elfie("people", *arguments.split()) == expected


def test_rename_merge_and_remove_update_the_gallery(elfie):
    assert elfie("people", "rename", "ADA", "Ada Lovelace").status == 0
    assert elfie("people", "merge", "zoë", "ada lovelace").status == 0
    assert elfie("people").stdout == ["Ada Lovelace\t3 photos"]
    assert elfie("people", "remove", "Zoë") == (1, [], ["elfie: nobody called 'Zoë' is enrolled"])
    assert elfie("people", "remove", "Ada Lovelace").status == 0
    status, stdout, (hint,) = elfie("people")
    assert (status, stdout, "nobody is enrolled" in hint) == (0, [], True)


def test_export_overwrites_only_with_force_and_can_be_imported(elfie, tmp_path):
    (tmp_path / "copy").write_text("existing content")
    assert elfie("people", "export", "copy").status == 1
    assert (tmp_path / "copy").read_text() == "existing content"
    assert elfie("people", "export", "copy", "--force").status == 0
    assert elfie("people", "import", "copy", "--gallery", "new") == (0, ["3 photos added"], [])
    assert elfie("people", "--gallery", "new") == elfie("people")


def test_control_characters_in_a_path_are_escaped(elfie):
    assert elfie("people", "import", "a\n\x1b[2Jb") == (1, [], [r"elfie: a\n\x1b[2Jb: no such file"])


def test_names_are_escaped_for_an_ascii_terminal():
    assert "Zo\\xeb" in get_command_output([*ELFIE_COMMAND, "people"], env=os.environ | {"PYTHONIOENCODING": "ascii"})


def test_closed_pipe_exits_without_an_error():
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    process = subprocess.run([*ELFIE_COMMAND, "people"], stdout=write_descriptor, stderr=subprocess.PIPE)
    os.close(write_descriptor)
    assert (process.returncode, process.stderr) == (0, b"")
