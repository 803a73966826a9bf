import pytest

from elfie.filesystem import atomic_write
from tests.subprocess_utils import build_python_command, posix_only, run_command


@posix_only
@pytest.mark.parametrize(("options", "expected_mode"), [({}, 0o600), ({"is_private": False}, 0o644)])
def test_written_file_is_private_by_default(tmp_path, options, expected_mode):
    with atomic_write(tmp_path / "out", **options) as temporary_path:
        temporary_path.touch()
        temporary_path.chmod(0o644)
    assert (tmp_path / "out").stat().st_mode & 0o777 == expected_mode


def test_pending_writes_are_deleted_before_forced_exit(tmp_path):
    code = """
        import os, pathlib
        from elfie.filesystem import atomic_write, delete_pending_writes

        with atomic_write(pathlib.Path("out")) as temporary_path:
            temporary_path.write_text("partial")
            delete_pending_writes()
            os._exit(7)
    """
    assert run_command(build_python_command(code), cwd=tmp_path).returncode == 7
    assert list(tmp_path.iterdir()) == []
