import json
import queue
import re
import signal
import subprocess
import sys
from dataclasses import replace

import pytest

from elfie import ElfieError
from elfie.mqtt import publisher as publisher_module
from elfie.mqtt.config import parse_mqtt_url
from elfie.mqtt.publisher import MqttPublisher
from elfie.pipeline.sightings import Event
from tests.mqtt.broker import TIMEOUT_SECONDS, get_payloads, wait_until
from tests.subprocess_utils import posix_only


@pytest.fixture
def statuses():
    return queue.SimpleQueue()


@pytest.fixture
def connect(broker, statuses, monkeypatch):
    """A function that returns a publisher and its first status."""
    monkeypatch.setattr(publisher_module, "RECONNECT_DELAY_RANGE_SECONDS", (0.05, 0.05))
    publishers = []

    def open_publisher(**fields):
        publishers.append(MqttPublisher(replace(parse_mqtt_url(broker.url), **fields), statuses.put))
        return publishers[-1], statuses.get(timeout=TIMEOUT_SECONDS)

    yield open_publisher
    for publisher in publishers:
        publisher.close()


def make_event(kind, name, visitor=None):
    return Event(kind, name, 1.0, 0.99, visitor, track=3, timestamp=1e9)


def test_events_presence_and_availability_are_published(broker, connect):
    broker.start()
    with broker.subscribe() as messages:
        publisher, _ = connect()
        publisher.set_people(["Ada", "Grace"])
        publisher.publish_events([make_event("arrived", "Ada"), make_event("arrived", None, 2)], "Door")
        publisher.publish_events([make_event("left", "Ada")], "Door")
        publisher.close(TIMEOUT_SECONDS)
        wait_until(lambda: get_payloads(messages, "elfie/status") == ["online", "offline"])
    events = [json.loads(payload) for payload in get_payloads(messages, "elfie/event")]
    assert [(event["event"], event["name"], event["visitor"]) for event in events] == [
        ("arrived", "Ada", None),
        ("arrived", None, 2),
        ("left", "Ada", None),
    ]
    assert get_payloads(messages, "elfie/person/Ada") == ["OFF", "ON", "OFF"]
    assert json.loads(broker.read_retained()["elfie/present"]) == {"count": 1, "names": [], "visitors": [2]}


def test_discovery_refers_to_encoded_topic_of_name_with_wildcards(broker, connect):
    broker.start()
    publisher, _ = connect(prefix="home/front door")
    publisher.set_people([name := "a/+/# {{ Zoë }}"])
    publisher.publish_events([make_event("arrived", name)], "Door")
    publisher.close(TIMEOUT_SECONDS)
    retained = broker.read_retained()
    [topic] = [topic for topic in retained if "binary_sensor" in topic]
    config = json.loads(retained[topic])
    assert re.fullmatch(r"homeassistant/binary_sensor/\w+/\w+/config", topic, re.ASCII)
    assert (config["name"], config["state_topic"].count("/"), retained[config["state_topic"]]) == (name, 3, "ON")
    assert retained[config["availability_topic"]] == "offline"


def test_topics_of_deleted_people_are_erased_even_after_restart(broker, connect):
    def get_names():
        text = str(broker.read_retained())
        return [name for name in ("Ada", "Grace", "Alan") if name in text]

    broker.start()
    publisher, _ = connect()
    publisher.set_people(["Ada", "Grace", "Alan"])
    publisher.set_people(["Ada", "Grace"])
    publisher.close(TIMEOUT_SECONDS)
    assert get_names() == ["Ada", "Grace"]
    connect()[0].set_people(["Ada"])
    wait_until(lambda: get_names() == ["Ada"])


@posix_only
def test_newest_events_wait_for_connection(broker, monkeypatch):
    monkeypatch.setattr(publisher_module, "MAX_QUEUED_EVENT_COUNT", 2)
    broker.start()
    with broker.subscribe() as messages:
        broker.process.send_signal(signal.SIGSTOP)
        with MqttPublisher(parse_mqtt_url(broker.url), len) as publisher:
            publisher.publish_events([make_event("arrived", name) for name in "ABC"], "Door")
            broker.process.send_signal(signal.SIGCONT)
            wait_until(lambda: len(get_payloads(messages, "elfie/event")) == 2)
    assert [json.loads(payload)["name"] for payload in get_payloads(messages, "elfie/event")] == ["B", "C"]


def test_state_is_published_again_after_broker_restarts(broker, connect, statuses):
    publisher, status = connect()
    assert status.startswith(f"{broker.url}: cannot connect")
    publisher.set_people(["Ada"])
    publisher.publish_events([make_event("arrived", "Ada")], "Door")
    for _ in range(2):
        broker.start()
        wait_until(lambda: broker.read_retained().get("elfie/person/Ada") == "ON")
        broker.stop()


@posix_only
def test_publishing_returns_while_broker_is_frozen(broker, connect):
    broker.start()
    publisher, _ = connect()
    broker.process.send_signal(signal.SIGSTOP)
    # These messages exceed the socket's buffers.
    for index in range(200):
        publisher.publish_events([make_event(("arrived", "left")[index % 2], "A" * 200_000)], "Door")
    broker.process.send_signal(signal.SIGCONT)
    publisher.close(TIMEOUT_SECONDS)
    wait_until(lambda: broker.read_retained()["elfie/status"] == "offline")


def test_will_reports_crash(broker):
    broker.start()
    program = f"""
import threading
from elfie.mqtt.config import parse_mqtt_url
from elfie.mqtt.publisher import MqttPublisher
publisher = MqttPublisher(parse_mqtt_url({broker.url!r}), len)
threading.Event().wait()
"""
    with broker.subscribe() as messages, subprocess.Popen([sys.executable, "-c", program]) as process:
        try:
            wait_until(lambda: ("elfie/status", "online") in messages)
        finally:
            process.kill()
        wait_until(lambda: ("elfie/status", "offline") in messages)


def test_tls_verifies_certificate_and_sends_password(broker, connect, certificate_path, tmp_path, monkeypatch):
    subprocess.run(["mosquitto_passwd", "-b", "-c", tmp_path / "passwords", "ada", "hunter2"], check=True)
    broker.start(f"certfile {certificate_path}", f"keyfile {certificate_path}", f"password_file {tmp_path}/passwords")
    fields = {"port": broker.secure_port, "uses_tls": True, "username": "ada"}
    assert "certificate is not trusted" in connect(**fields)[1]
    assert "refused the connection" in connect(**fields, ca_file=str(certificate_path), password="wrong")[1]
    monkeypatch.setenv("ELFIE_MQTT_PASSWORD", "hunter2")
    assert connect(**fields, ca_file=str(certificate_path))[1] == ""
    with pytest.raises(ElfieError, match="cannot be read as certificates"):
        connect(**fields, ca_file=str(tmp_path / "passwords"))
