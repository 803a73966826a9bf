import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from elfie.gallery.database import make_database_uri, open_write_transaction
from tests.subprocess_utils import linux_only


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (r"\\server\share\my people.elfie", "file:////server/share/my%20people.elfie"),
        (r"C:\Users\Zoë\50%#.elfie", "file:///C:/Users/Zo%C3%AB/50%25%23.elfie"),
    ],
)
def test_windows_path_gives_uri_without_host(path, expected):
    assert make_database_uri(PureWindowsPath(path)) == expected


@linux_only
def test_sqlite_opens_uri_of_unc_path(tmp_path):
    # Linux resolves //tmp/x as /tmp/x.
    uri = make_database_uri(PureWindowsPath(f"/{tmp_path}/a?.elfie"))
    with closing(sqlite3.connect(uri, uri=True)) as connection:
        connection.execute("CREATE TABLE example (value)")
    assert (tmp_path / "a?.elfie").exists()


def test_commits_are_fully_synchronous(tmp_path):
    with open_write_transaction(tmp_path / "people.elfie") as connection:
        values = [connection.execute(f"PRAGMA {name}").fetchone()[0] for name in ("synchronous", "fullfsync")]
    assert values == [3, 1]
