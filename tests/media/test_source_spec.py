from pathlib import Path

import pytest

from elfie.media import cameras
from elfie.media.cameras import Camera
from elfie.media.source_spec import CameraSpec, PathSpec, StreamSpec, parse_source_spec


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (2, CameraSpec(2)),
        ("0", CameraSpec(0)),
        ("./0", PathSpec(Path("0"))),
        (Path("0"), PathSpec(Path("0"))),
        ("frames", PathSpec(Path("frames"))),
        ("missing.mp4", PathSpec(Path("missing.mp4"))),
        ("missing/frames", PathSpec(Path("missing/frames"))),
        ("USB2.0 HD UVC WebCam", CameraSpec("USB2.0 HD UVC WebCam")),
        ("Camera 2.0", CameraSpec("Camera 2.0")),
        ("A/V Capture", CameraSpec("A/V Capture")),
        ("rtsp://camera/live", StreamSpec("rtsp://camera/live")),
        (" RTSP://camera/live\n", StreamSpec("RTSP://camera/live")),
        ("ada:hunter2@camera/live", StreamSpec("ada:hunter2@camera/live")),
        ("data/day=1/missing.mp4", PathSpec(Path("data/day=1/missing.mp4"))),
        ("Integrated Camera: Integrated C", CameraSpec("Integrated Camera: Integrated C")),
    ],
)
def test_parse_source_spec_classifies_source(source, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cameras, "list_cameras", lambda: [Camera(0, "A/V Capture")])
    Path("0").touch()
    Path("frames").mkdir()
    assert parse_source_spec(source) == expected
