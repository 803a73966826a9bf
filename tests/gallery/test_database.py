import os
import random
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from elfie import ElfieError, Gallery
from elfie.gallery.database import FORMAT, open_read_transaction, open_write_transaction
from elfie.gallery.records import PhotoRecord, encode_portrait, insert_records
from tests.gallery.fakes import ADA, GRACE, FakeEngine, make_portrait
from tests.subprocess_utils import build_python_command, drop_capabilities, get_command_output, posix_only

WRITER_SCRIPT = """
    import itertools
    from elfie import Gallery
    from tests.gallery.fakes import FakeEngine, make_portrait

    gallery = Gallery(sys.argv[1], engine=FakeEngine())
    portraits = [make_portrait(seed=seed, side=100) for seed in range(3)]
    for index in range(int(sys.argv[3])):
        gallery.add("temporary " + sys.argv[2], portraits)
        gallery.add(f"{sys.argv[2]} {index}", portraits)
        print(f"{sys.argv[2]} {index}", flush=True)
        gallery.remove("temporary " + sys.argv[2])
"""


def assert_integrity(gallery):
    with open_read_transaction(gallery.path) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert all(len(gallery.photos(person.name)) == 3 for person in gallery.people())


def read_all_files(directory):
    return b"".join(path.read_bytes() for path in directory.iterdir())


@posix_only
def test_gallery_journal_and_export_have_owner_only_permissions(tmp_path):
    previous_umask = os.umask(0)
    try:
        gallery = Gallery(tmp_path / "data" / "people.elfie")
        gallery.add("Ada", [make_portrait()])
        gallery.export_to(tmp_path / "data" / "copy.elfie")
        with open_write_transaction(gallery.path) as connection:
            connection.execute("DELETE FROM people")
            modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.rglob("*")}
    finally:
        os.umask(previous_umask)
    assert modes == {"data": 0o700, "people.elfie": 0o600, "people.elfie-journal": 0o600, "copy.elfie": 0o600}


@pytest.mark.parametrize("deleted_kind", ["person", "photo"])
def test_deleted_data_leaves_no_bytes_on_disk(gallery, deleted_kind):
    deleted_portrait = make_portrait(ADA, seed=7, side=224)
    gallery.add("Ada Lovelace", [deleted_portrait, make_portrait(ADA, seed=1)])
    gallery.add("Grace", [make_portrait(GRACE)])
    record, template = (
        encode_portrait(deleted_portrait),
        gallery.load_templates(FakeEngine("other")).vectors["color"][0].tobytes(),
    )
    chunks = [record.crop[start : start + 32] for start in range(100, len(record.crop) - 100, 2000)]
    byte_strings = [
        record.digest,
        record.geometry,
        template,
        *([b"Ada Lovelace", b"ada lovelace"] * (deleted_kind == "person")),
    ]
    stored = read_all_files(gallery.path.parent)
    assert all(byte_string in stored for byte_string in byte_strings)
    # A few chunks span a page boundary.
    assert sum(chunk in stored for chunk in chunks) > 0.8 * len(chunks)
    if deleted_kind == "person":
        gallery.remove("Ada Lovelace")
    else:
        gallery.remove_photo(gallery.photos("Ada Lovelace")[0].id)
    stored = read_all_files(gallery.path.parent)
    assert not any(byte_string in stored for byte_string in byte_strings + chunks)


def test_removal_erases_stale_copies_of_rows_moved_between_pages(gallery):
    rng, stored_names, deleted_names = random.Random(4), set(), []
    with open_write_transaction(gallery.path) as connection:
        for _ in range(40):
            for _ in range(60):
                name = rng.randbytes(rng.randint(6, 14)).hex()
                insert_records(connection, name, [PhotoRecord(b"", None, b"", b"")])
                stored_names.add(name)
            deleted_names += rng.sample(sorted(stored_names), rng.randrange(len(stored_names) // 4))
            connection.executemany(
                "DELETE FROM people WHERE key = ?", [(name,) for name in sorted(stored_names & set(deleted_names))]
            )
            stored_names.difference_update(deleted_names)

    gallery.add("Ada", [make_portrait()])

    def find_stale_names():
        stored = gallery.path.read_bytes()
        return [name for name in deleted_names if name.encode() in stored]

    if not find_stale_names():
        pytest.skip("this SQLite left no stale copy to erase")
    gallery.remove("Ada")
    assert find_stale_names() == []


@posix_only
def test_committed_changes_survive_a_killed_writer(gallery):
    for run_index, delay in enumerate((0, 0.003, 0.007, 0.013, 0.029, 0.047)):
        with subprocess.Popen(
            build_python_command(WRITER_SCRIPT, gallery.path, f"run {run_index}", "9999"), stdout=subprocess.PIPE
        ) as writer:
            reported = [writer.stdout.readline()]
            time.sleep(delay)
            writer.kill()
            reported += writer.stdout.readlines()
        assert {name.decode().strip() for name in reported} <= {person.name for person in gallery.people()}
        assert_integrity(gallery)


@posix_only
def test_uncommitted_pages_of_a_killed_writer_are_rolled_back(gallery):
    gallery.add("Ada", [make_portrait(seed=seed, side=224) for seed in range(3)])
    before = gallery.path.read_bytes()
    code = """
        import os, pathlib
        from elfie.gallery.database import open_write_transaction
        with open_write_transaction(pathlib.Path(sys.argv[1])) as connection:
            connection.execute("PRAGMA cache_size = 1")
            connection.execute("DELETE FROM people")
            os.kill(os.getpid(), 9)
    """
    subprocess.run(build_python_command(code, gallery.path))
    assert gallery.path.read_bytes() != before
    assert [person.name for person in gallery.people()] == ["Ada"]
    assert_integrity(gallery)


def test_processes_and_threads_can_write_concurrently(gallery):
    portraits = [make_portrait(seed=seed) for seed in range(3)]
    with ThreadPoolExecutor(4) as pool:
        processes = [
            pool.submit(get_command_output, build_python_command(WRITER_SCRIPT, gallery.path, name, "8"))
            for name in ("one", "two")
        ]
        while not gallery.path.exists() and not any(process.done() for process in processes):
            time.sleep(0.01)
        threads = [pool.submit(gallery.add, f"thread {index}", portraits) for index in range(16)]
        for future in processes + threads:
            future.result()
    assert len(gallery.people()) == 32
    assert_integrity(gallery)


def test_revision_does_not_block_on_a_writer(gallery):
    gallery.add("Ada", [make_portrait()])
    before = gallery.revision
    with closing(sqlite3.connect(gallery.path)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        assert gallery.revision == before


@posix_only
def test_full_disk_is_reported_and_changes_nothing(gallery):
    gallery.add("Ada", [make_portrait(seed=seed) for seed in range(3)])
    before = gallery.path.read_bytes()
    code = """
        import os, resource
        from elfie import ElfieError, Gallery
        from tests.gallery.fakes import make_portrait

        max_file_size = os.path.getsize(sys.argv[1]) + 10_000
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_size, max_file_size))
        try:
            Gallery(sys.argv[1]).add("Grace", [make_portrait(side=224)])
        except ElfieError as error:
            print(error)
    """
    assert "full; the gallery is unchanged" in get_command_output(build_python_command(code, gallery.path))
    assert_integrity(gallery)
    assert gallery.path.read_bytes() == before


@posix_only
def test_read_only_gallery_loads_templates_and_rejects_writes(tmp_path):
    path = tmp_path / "locked" / "people.elfie"
    Gallery(path).add("Ada", [make_portrait()])
    path.chmod(0o400)
    path.parent.chmod(0o500)
    code = """
        from elfie import ElfieError, Gallery
        from tests.gallery.fakes import FakeEngine

        gallery, engine = Gallery(sys.argv[1]), FakeEngine()
        print(gallery.load_templates(engine).names, gallery.load_templates(engine).names, engine.build_count)
        other = FakeEngine("other")
        gallery.load_templates(other)
        assert other.build_count == 1
        try:
            gallery.remove("Ada")
        except ElfieError as error:
            print(error)
    """
    expected = f"['Ada'] ['Ada'] 1\n{path}: the gallery is read-only\n"
    assert get_command_output(drop_capabilities(build_python_command(code, path))) == expected


@pytest.mark.parametrize(
    ("file_kind", "expected_message"),
    [("text", "not an Elfie"), ("database", "not an Elfie"), ("newer", "newer version"), ("truncated", "damaged")],
)
def test_invalid_file_is_reported_and_not_modified(gallery, file_kind, expected_message):
    if file_kind in ("newer", "truncated"):
        gallery.add("Ada", [make_portrait(side=224)])
    if file_kind in ("newer", "database"):
        with closing(sqlite3.connect(gallery.path)) as connection:
            connection.executescript(f"CREATE TABLE other (x); PRAGMA user_version = {FORMAT + 1}")
    else:
        gallery.path.write_bytes(b"plain text" if file_kind == "text" else gallery.path.read_bytes()[:9000])
    before = gallery.path.read_bytes()
    for operation in (lambda: Gallery(gallery.path), lambda: gallery.add("Grace", [make_portrait()])):
        with pytest.raises(ElfieError, match=rf"people\.elfie: .*{expected_message}"):
            operation()
    assert gallery.path.read_bytes() == before
