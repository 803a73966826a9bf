import pytest

from elfie_app.window.session.source_spec import SourceKind, make_default_camera_spec, make_source_spec
from tests.window.fakes import FakeCamera


@pytest.mark.parametrize(
    ("text", "expected_kind"),
    [
        ("0", SourceKind.CAMERA),
        ("HD Webcam", SourceKind.CAMERA),
        ("USB2.0 HD UVC WebCam", SourceKind.CAMERA),
        ("missing.mp4", SourceKind.FILE),
        ("rtsp://a:b@c/d", SourceKind.STREAM),
    ],
)
def test_source_option_gives_source_kind(fake_cameras, text, expected_kind):
    assert make_source_spec(text).kind is expected_kind


def test_stream_password_is_not_in_repr():
    assert "hunter2" not in repr(make_source_spec("rtsp://me:hunter2@camera.invalid/live"))


@pytest.mark.parametrize(("preferred_name", "expected"), [("", "Integrated Camera"), ("IR Camera", "IR Camera")])
def test_default_camera_is_saved_one_or_else_builtin_color_camera(fake_cameras, preferred_name, expected):
    fake_cameras[:] = FakeCamera("IR Camera", 0), FakeCamera("Integrated Camera", 2)
    assert make_default_camera_spec(preferred_name).open().label == expected
