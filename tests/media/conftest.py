import shutil
import subprocess

import pytest


@pytest.fixture
def ffmpeg(tmp_path):
    """A function that runs ffmpeg in `tmp_path` and returns the path that its last argument names."""
    if not shutil.which("ffmpeg"):
        pytest.skip("needs the ffmpeg program to make its video")

    def run_ffmpeg(arguments):
        subprocess.run(["ffmpeg", "-v", "error", *arguments.split()], cwd=tmp_path, check=True)
        return tmp_path / arguments.split()[-1]

    return run_ffmpeg


@pytest.fixture
def join_recordings(ffmpeg, tmp_path):
    """A function that concatenates one MPEG-TS recording per timestamp offset, in seconds."""

    def write_joined_file(arguments, offsets):
        parts = [
            ffmpeg(f"{arguments} -c:v libx264 -output_ts_offset {offset} -y part.ts").read_bytes() for offset in offsets
        ]
        (tmp_path / "joined.ts").write_bytes(b"".join(parts))
        return tmp_path / "joined.ts"

    return write_joined_file
