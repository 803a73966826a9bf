import pytest

from elfie.media.redaction import redact_address, redact_secrets
from elfie.media.source_spec import parse_source_spec

PASSWORDS = ["hunter2", "hun@ter2", "hun:ter2", "hun/ter2", "4711/ter2", "hun?te#r2", "hun@ter2/x", "%40hunter2é"]


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("RTSP://ada:hunter2@camera:554/live/1?user=ada#x", "rtsp://camera:554/***"),
        ("rtsp://ada@example.org:two words@[::1]:8554/", "rtsp://[::1]:8554"),
        ("srt://camera:9000?passphrase=hunter2", "srt://camera:9000/***"),
        ("http://camera/video?user=ada@example.org", "http://camera/***"),
        ("ada:hunter2@192.0.2.1/live", "192.0.2.1/***"),
        ("rtsp://ada:hunter2", "rtsp://***"),
    ],
)
def test_only_scheme_host_and_port_are_kept(address, expected):
    assert redact_address(address) == expected


@pytest.mark.parametrize(
    "template",
    [
        "rtsp://ada:{}@camera:554/1",
        "rtsp://:{}@camera",
        "http://camera/video.cgi?user=admin&pw={}&size=2",
        "http://camera:8080/?p={}",
        "rtsp://camera/user=ada_password={}",
        "https://camera/{}/index.m3u8",
        "ada:{}@camera/live",
        "rtsp:/ada:{}@camera/live",
        "rtsp//ada:{}@camera/live",
        "//ada:{}@camera/live",
        "camera/video?p={}",
        "192.0.2.1:554/user=ada_password={}",
    ],
)
def test_no_part_of_password_survives(template):
    for password in PASSWORDS:
        address = template.format(password)
        for text in (parse_source_spec(address).label, redact_secrets(f"cannot open '{address}' or {address}: sorry")):
            assert not any(part in text for part in ("hun", "te", "r2", "4711")), (address, text)


def test_surrounding_text_is_kept_and_redaction_is_idempotent():
    expected = "cannot open 'http://one/***' or rtsp://two: use rtsp://, or http://."
    text = "cannot open 'http://ada:two words@one/a' or rtsp://grace:hunter2@two: use rtsp://, or http://."
    assert redact_secrets(text) == redact_secrets(expected) == expected


@pytest.mark.parametrize(
    "text", ["ada@example.org: key=1", "C:/clips/a:b@c.mp4", "data/day=1/a.mp4: empty", "a.jpg: Ada@home has no face"]
)
def test_text_without_address_is_unchanged(text):
    assert redact_secrets(text) == text
