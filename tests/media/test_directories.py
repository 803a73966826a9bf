import PIL.Image
import pytest

from elfie.media.directories import expand_paths, find_people
from tests.subprocess_utils import posix_only


def create_files(directory, names):
    paths = [directory / name for name in names]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return paths


def test_flat_directory_has_one_person_per_file_name(tmp_path):
    create_files(tmp_path, ["Ada.jpg", "Ada_2.jpg", "Ada (3).png", "Grace Hopper.heic", "Win Li.jpg", "R2-D2.jpg"])
    listing = find_people(tmp_path)
    counts = {name: len(paths) for name, paths in listing.photos_by_name.items()}
    assert (counts, listing.unnamed_paths) == ({"Ada": 3, "Grace Hopper": 1, "R2-D2": 1, "Win Li": 1}, [])


@pytest.mark.parametrize(
    "name",
    ["1.jpg", "-20.png", "IMG_0042.JPG", "DSC01234.jpg", "PXL_20260101_120000.MP.jpg", "Screenshot 2026-01-01.png"],
)
def test_generated_file_name_is_not_a_person(tmp_path, name):
    paths = create_files(tmp_path, [name])
    listing = find_people(tmp_path)
    assert (listing.photos_by_name, listing.unnamed_paths) == ({}, paths)


def test_nested_and_unsupported_photos_are_listed_and_videos_are_noted(tmp_path):
    expected = create_files(tmp_path, ["Ada/2019/trip/a.mpo", "Ada/b.jxl", "Ada/c.CR3", "Ada/no suffix", "Ada.jpg"])
    PIL.Image.new("RGB", (8, 8)).save(expected[3], "JPEG")
    create_files(tmp_path, ["Ada/.thumbnails/a.jpg", "Ada/cv.pdf", "Ada/live.MOV", "docs/a.txt"])
    listing = find_people(tmp_path)
    assert listing.photos_by_name == {"Ada": expected}
    assert [note.split(": ")[0] for note in listing.notes] == [str(tmp_path / "Ada/live.MOV"), str(tmp_path / "docs")]


@posix_only
def test_symbolic_link_cycle_is_traversed_once(tmp_path):
    expected = create_files(tmp_path, ["Ada/a.jpg"])
    create_files(tmp_path, ["Grace/a.jpg"])
    (tmp_path / "Ada" / "self").symlink_to(tmp_path / "Ada")
    assert expand_paths([tmp_path / "Ada"]).paths == expected
    (tmp_path / "Ada" / "parent").symlink_to(tmp_path)
    assert find_people(tmp_path).photos_by_name["Ada"] == expected
