"""The connection to the broker."""

import ssl
import sys
import threading
from collections import deque
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Self

from paho.mqtt.client import Client, ConnectFlags, DisconnectFlags, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from elfie.errors import ElfieError
from elfie.mqtt.config import MqttConfig
from elfie.mqtt.topics import Topics
from elfie.pipeline.sightings import Event

MAX_QUEUED_EVENT_COUNT = 1000
RECONNECT_DELAY_RANGE_SECONDS = (1, 30)
_KEEPALIVE_SECONDS = 30
_CLOSE_TIMEOUT_SECONDS = 2.0


class MqttPublisher:
    """Connects and reconnects on its own thread; publishing only queues. Events wait while the broker is down.

    `on_status` is called on that thread when the status changes: with "" once connected, or else with an error message.
    The constructor may block on the keyring, and raises `ElfieError` if `config.ca_file` is invalid.
    """

    def __init__(self, config: MqttConfig, on_status: Callable[[str], object]) -> None:
        self._config, self._on_status, self._topics = config, on_status, Topics(config.prefix)
        self._lock = threading.Lock()
        self._status: str | None = None
        self._is_connected = self._is_closed = False
        self._first_attempt = threading.Event()
        self._enrolled_names: Collection[str] | None = None
        self._present_names: set[str] = set()
        self._present_visitors: set[int] = set()
        self._retained = {self._topics.present: self._topics.build_presence((), ())}
        self._stale_topics: set[str] = set()
        self._queued_events: deque[str] = deque(maxlen=MAX_QUEUED_EVENT_COUNT)
        client = self._client = Client(CallbackAPIVersion.VERSION2)
        if config.username:
            client.username_pw_set(config.username, config.load_password())
        if config.uses_tls:
            try:
                client.tls_set_context(ssl.create_default_context(cafile=config.ca_file or None))
            except OSError as error:
                raise ElfieError(f"{config.ca_file}: cannot be read as certificates in PEM format") from error
        client.will_set(self._topics.status, "offline", qos=1, retain=True)
        client.max_queued_messages_set(MAX_QUEUED_EVENT_COUNT)
        client.reconnect_delay_set(*RECONNECT_DELAY_RANGE_SECONDS)
        client.on_connect, client.on_connect_fail = self._on_connect, self._on_connect_fail
        client.on_disconnect, client.on_message = self._on_disconnect, self._on_message
        client.connect_async(config.host, config.port, _KEEPALIVE_SECONDS)
        client.loop_start()

    def set_people(self, names: Collection[str]) -> None:
        """Announce a sensor for each enrolled person, and delete the retained topics of anybody else."""
        topics = self._topics
        with self._lock:
            self._enrolled_names = frozenset(names)
            retained = topics.build_discovery(names) | {topics.present: self._retained[topics.present]}
            for name in names:
                retained[topics.get_person_topic(name)] = "ON" if name in self._present_names else "OFF"
            self._stale_topics |= self._retained.keys() - retained.keys()
            self._retained = {topic: payload for topic, payload in self._retained.items() if topic in retained}
            for topic, payload in retained.items():
                self._set_retained(topic, payload)
            self._delete_stale_topics()

    def publish_events(self, events: Sequence[Event], source: str) -> None:
        """Publish `events` from the source labeled `source`, and the presence that results."""
        with self._lock:
            for event in events:
                self._queued_events.append(event.to_json(source, has_visitor_field=True))
                self._set_presence(event.name or event.visitor, event.kind == "arrived")
            self._send_events()

    def close(self, timeout_seconds: float = _CLOSE_TIMEOUT_SECONDS) -> None:
        """Send what is queued and go offline, waiting up to `timeout_seconds` for that."""
        thread = threading.Thread(target=self._disconnect, name="elfie-mqtt", daemon=True)
        thread.start()
        thread.join(timeout_seconds)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    def _disconnect(self) -> None:
        self._first_attempt.wait(_CLOSE_TIMEOUT_SECONDS)
        with self._lock:
            self._is_closed = True
        if self._is_connected:
            # A clean disconnect discards the will. The broker acknowledges in order, so earlier events have arrived.
            with suppress(RuntimeError, ValueError):  # the connection was just lost, or the queue is full
                message = self._client.publish(self._topics.status, "offline", qos=1, retain=True)
                message.wait_for_publish(_CLOSE_TIMEOUT_SECONDS)
        self._client.disconnect()
        self._client.loop_stop()

    def _send_events(self) -> None:
        while self._is_connected and self._queued_events:
            self._client.publish(self._topics.event, self._queued_events.popleft(), qos=1)

    def _set_presence(self, subject: str | int | None, is_present: bool) -> None:
        topics = self._topics
        if isinstance(subject, str):
            (self._present_names.add if is_present else self._present_names.discard)(subject)
            if subject in (self._enrolled_names or ()):
                self._set_retained(topics.get_person_topic(subject), "ON" if is_present else "OFF")
        elif subject is not None:
            (self._present_visitors.add if is_present else self._present_visitors.discard)(subject)
        self._set_retained(topics.present, topics.build_presence(self._present_names, self._present_visitors))

    def _set_retained(self, topic: str, payload: str) -> None:
        """Publish a changed state. It needs no acknowledgment, since every connection starts with all states."""
        if self._retained.get(topic) != payload:
            self._retained[topic] = payload
            if self._is_connected:
                self._client.publish(topic, payload, retain=True)

    def _delete_stale_topics(self) -> None:
        if self._is_connected and self._enrolled_names is not None:
            for topic in self._stale_topics - self._retained.keys():
                self._client.publish(topic, b"", retain=True)
            self._stale_topics.clear()

    def _on_connect(self, client: Client, _: object, flags: ConnectFlags, reason: ReasonCode, __: object) -> None:
        if reason.is_failure:
            self._report_status(f"the broker refused the connection ({str(reason).lower()})")
            return
        with self._lock:
            self._is_connected = True
            if not self._is_closed:
                for topic, payload in (*self._retained.items(), (self._topics.status, "online")):
                    client.publish(topic, payload, retain=True)
                self._send_events()
                # The retained messages reveal the topics of people who were deleted while disconnected.
                client.subscribe([(topic_filter, 0) for topic_filter in self._topics.person_filters])
        self._report_status("")

    def _on_connect_fail(self, client: Client, _: object) -> None:
        error = sys.exception()  # paho calls this from its `except` block
        if isinstance(error, ssl.SSLCertVerificationError):
            self._report_status(f"the broker's certificate is not trusted ({error.verify_message})")
        else:
            self._report_status(f"cannot connect ({getattr(error, 'strerror', None) or error})")

    def _on_disconnect(self, client: Client, _: object, flags: DisconnectFlags, reason: ReasonCode, __: object) -> None:
        self._is_connected = False
        if not self._status:
            self._report_status("the connection was lost")

    def _on_message(self, client: Client, _: object, message: MQTTMessage) -> None:
        if message.retain:
            with self._lock:
                self._stale_topics.add(message.topic)
                self._delete_stale_topics()

    def _report_status(self, error_message: str) -> None:
        if error_message != self._status and not self._is_closed:
            self._status = error_message
            self._on_status(error_message and f"{self._config.address}: {error_message}")
        self._first_attempt.set()
