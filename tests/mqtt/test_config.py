import pytest

from elfie import ElfieError
from elfie.credentials import store_secret
from elfie.mqtt.config import MqttConfig, parse_mqtt_url


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("mqtt://broker.invalid", MqttConfig("broker.invalid", 1883)),
        ("MQTTS://a%40b@[::1]/home/door/", MqttConfig("::1", 8883, True, "a@b", prefix="home/door")),
        ("mqtt://ada:hunter2@localhost:99", MqttConfig("localhost", 99, False, "ada", "hunter2")),
    ],
)
def test_url_is_parsed(url, expected):
    assert parse_mqtt_url(url) == expected
    assert "hunter2" not in repr(expected) + expected.address


@pytest.mark.parametrize(
    "url",
    [
        "",
        "localhost",
        "http://localhost",
        "mqtt://",
        "mqtt://ada:hunter2",
        "mqtt://ada:12/hunter2@localhost",
        "mqtt://localhost?password=hunter2",
        "mqtt://localhost/a/+",
        "mqtt://localhost/$SYS",
        "mqtt://a..invalid",
    ],
)
def test_invalid_url_is_rejected_without_being_quoted(url):
    with pytest.raises(ElfieError) as caught:
        parse_mqtt_url(url)
    assert "hunter2" not in str(caught.value)


def test_password_comes_from_environment_before_keyring(keyring_secrets, monkeypatch):
    config = parse_mqtt_url("mqtt://ada@localhost")
    store_secret(config.secret_name, "from keyring")
    assert config.load_password() == "from keyring"
    assert parse_mqtt_url("mqtt://ada@other.invalid").load_password() is None
    monkeypatch.setenv("ELFIE_MQTT_PASSWORD", "from environment")
    assert config.load_password() == "from environment"
