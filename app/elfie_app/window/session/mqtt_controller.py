"""The window's MQTT settings and connection."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, pyqtSignal

from elfie.credentials import KeyringError, delete_secret, store_secret
from elfie.errors import ElfieError
from elfie.mqtt.config import PASSWORD_VARIABLE, MqttConfig, parse_mqtt_url
from elfie.pipeline.sightings import Event
from elfie_app.window.session.gallery_controller import GalleryController
from elfie_app.window.session.notifications import Notification, Notifier
from elfie_app.window.session.preferences import Preferences
from elfie_app.window.session.presence_controller import PresenceController
from elfie_app.window.session.workers import Job, MainThreadDispatcher, Worker

if TYPE_CHECKING:
    from elfie.mqtt.publisher import MqttPublisher

_CLOSE_TIMEOUT_SECONDS = 0.3
_NOTIFICATION_TOPIC = "mqtt"


class MqttController(QObject):
    """Publishes the events of live sources. `config` is the saved broker, if any, even while `is_enabled` is false."""

    changed = pyqtSignal()

    def __init__(
        self, presence: PresenceController, galleries: GalleryController, preferences: Preferences, notifier: Notifier
    ) -> None:
        super().__init__()
        self.config: MqttConfig | None = None
        self.is_enabled = self.is_connected = False
        self.error_message = ""
        self._presence, self._galleries = presence, galleries
        self._preferences, self._notifier = preferences, notifier
        self._publisher: MqttPublisher | None = None
        self._worker, self._dispatcher = Worker("mqtt", notifier.show_warning), MainThreadDispatcher()
        presence.live_events_occurred.connect(self._publish_events)
        galleries.people_model.changed.connect(self._publish_people)
        try:
            if url := preferences.get_raw_text("mqtt_url"):
                self.config = self._parse_settings(url, preferences.get_raw_text("mqtt_ca_file"))
        except ElfieError as error:
            self._dispatcher.post(partial(self._on_status, f"mqtt_url is invalid: {error}"))
        if self.config and preferences.is_enabled("mqtt"):
            self._connect(self.config)

    def connect_to(self, url: str, password: str, ca_file: str) -> None:
        """Save the broker and connect. An empty `password` keeps the saved one. Raise `ElfieError` for a bad `url`."""
        config = self._parse_settings(url, ca_file)
        config = replace(config, password=password or config.password)
        if config.password and not config.username:
            raise ElfieError("a password needs a user name, as in mqtt://USER@HOST")
        previous, self.config = self.config, config
        if previous and previous.secret_name == config.secret_name:
            self.config = replace(config, password=config.password or previous.password)
        self._preferences.set_raw_text("mqtt_url", config.url)
        self._preferences.set_raw_text("mqtt_ca_file", ca_file)
        self._preferences.set_enabled("mqtt", True)
        self._connect(self.config)
        self._worker.submit(lambda _: _update_keyring(previous, config), job=Job(is_cancellable=False))

    def disable(self) -> None:
        self._preferences.set_enabled("mqtt", False)
        self._disconnect()
        self.changed.emit()

    def close(self) -> None:
        self._dispatcher.close()
        self._worker.close()
        if self._publisher:
            self._publisher.close(_CLOSE_TIMEOUT_SECONDS)
            self._publisher = None

    def _parse_settings(self, url: str, ca_file: str) -> MqttConfig:
        config = parse_mqtt_url(url)
        return replace(config, ca_file=ca_file or config.ca_file)

    def _connect(self, config: MqttConfig) -> None:
        self._disconnect()
        self.is_enabled, dispatcher = True, self._dispatcher

        def create_publisher(_: Job) -> MqttPublisher:
            from elfie.mqtt.publisher import MqttPublisher

            return MqttPublisher(config, lambda message: dispatcher.post(partial(self._on_status, message)))

        def start_publishing(publisher: MqttPublisher) -> None:
            if dispatcher.is_closed:
                self._close_publisher(publisher)
                return
            self._publisher = publisher
            self._publish_people()
            self._publish_events(*self._presence.list_arrivals())

        self._worker.submit(
            create_publisher, start_publishing, lambda message: dispatcher.post(partial(self._on_status, message))
        )
        self.changed.emit()

    def _disconnect(self) -> None:
        self._dispatcher.close()  # discards the old connection's statuses
        self._dispatcher = MainThreadDispatcher()
        self.is_enabled, self.is_connected, self.error_message = False, False, ""
        self._notifier.withdrawn.emit(_NOTIFICATION_TOPIC)
        if self._publisher:
            self._close_publisher(self._publisher)
            self._publisher = None

    def _close_publisher(self, publisher: MqttPublisher) -> None:
        # On the worker, so that "offline" precedes the next connection's "online".
        self._worker.submit(lambda _: publisher.close(), job=Job(is_cancellable=False))

    def _publish_people(self) -> None:
        people_model = self._galleries.people_model
        if self._publisher and people_model.is_loaded and not self._galleries.is_demo:
            self._publisher.set_people([person.name for person in people_model.items])

    def _publish_events(self, events: list[Event], label: str) -> None:
        if self._publisher:
            self._publisher.publish_events(events, label)

    def _on_status(self, error_message: str) -> None:
        self.is_connected, self.error_message = not error_message, error_message
        self._notifier.withdrawn.emit(_NOTIFICATION_TOPIC)
        if error_message:
            text = f"MQTT is not connected. {error_message}"
            self._notifier.notified.emit(Notification(text, is_warning=True, topic=_NOTIFICATION_TOPIC))
        self.changed.emit()


def _update_keyring(previous: MqttConfig | None, config: MqttConfig) -> None:
    try:
        if config.password:
            store_secret(config.secret_name, config.password)
        if previous and previous.username and previous.secret_name != config.secret_name:
            delete_secret(previous.secret_name)
    except KeyringError as error:
        if config.password:
            raise ElfieError(f"{error}, so the password is kept only until you quit; set {PASSWORD_VARIABLE}") from None
