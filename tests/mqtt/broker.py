"""A Mosquitto process on the loopback interface, and a client that records what it receives."""

import getpass
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

TIMEOUT_SECONDS = 30


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"the condition is still false after {TIMEOUT_SECONDS} s"
        time.sleep(0.01)
    return value


class Broker:
    """`port` accepts anonymous clients. `options` apply to a second listener on `secure_port`."""

    def __init__(self, directory):
        self.executable = shutil.which("mosquitto", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
        if self.executable is None:
            pytest.skip("needs Mosquitto (apt install mosquitto)")
        with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
            self.port, self.secure_port = first.getsockname()[1], second.getsockname()[1]
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.process = None
        self._config_path = directory / "mosquitto.conf"

    def start(self, *options):
        lines = [f"user {getpass.getuser()}", "per_listener_settings true", "set_tcp_nodelay true"]
        lines += [f"listener {self.secure_port} 127.0.0.1", *options]
        lines += [f"listener {self.port} 127.0.0.1", "allow_anonymous true"]
        self._config_path.write_text("\n".join(lines) + "\n")
        self.process = subprocess.Popen([self.executable, "-c", self._config_path], stderr=subprocess.DEVNULL)
        wait_until(self._is_listening)

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    @contextmanager
    def subscribe(self):
        """Yield a growing list of the (topic, payload) pairs of all topics, starting with the retained ones."""
        messages, client = [], Client(CallbackAPIVersion.VERSION2)
        client.on_message = lambda _, __, message: messages.append((message.topic, message.payload.decode()))
        client.connect("127.0.0.1", self.port)
        client.subscribe("#")
        client.publish("marker", "subscribed")
        client.loop_start()
        try:
            wait_until(lambda: ("marker", "subscribed") in messages)
            messages.remove(("marker", "subscribed"))
            yield messages
        finally:
            client.disconnect()
            client.loop_stop()

    def read_retained(self):
        with self.subscribe() as messages:
            return dict(messages)

    def _is_listening(self):
        assert self.process.poll() is None, "Mosquitto has exited"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


def get_payloads(messages, topic):
    return [payload for message_topic, payload in messages if message_topic == topic]
