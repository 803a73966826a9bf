"""The address and credentials of a broker."""

import os
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlsplit

from elfie.credentials import KeyringError, load_secret
from elfie.errors import ElfieError

DEFAULT_PREFIX = "elfie"
PASSWORD_VARIABLE = "ELFIE_MQTT_PASSWORD"
CA_FILE_VARIABLE = "ELFIE_MQTT_CA_FILE"

_DEFAULT_PORTS = {"mqtt": 1883, "mqtts": 8883}
_MAX_PREFIX_LENGTH = 200


@dataclass(frozen=True)
class MqttConfig:
    """`ca_file` replaces the system's certificate authorities. Every topic but discovery's starts with `prefix`."""

    host: str
    port: int
    uses_tls: bool = False
    username: str = ""
    password: str | None = field(default=None, repr=False)
    prefix: str = DEFAULT_PREFIX
    ca_file: str = ""

    def __post_init__(self) -> None:
        prefix = self.prefix
        has_wildcard = prefix.startswith("$") or "+" in prefix or "#" in prefix
        if has_wildcard or not prefix.isprintable() or not 0 < len(prefix) <= _MAX_PREFIX_LENGTH:
            raise ElfieError(f"{prefix[:40]!r} cannot start an MQTT topic; use letters, digits and / only")

    @property
    def address(self) -> str:
        """The scheme, host and port, which are safe to display."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.uses_tls else 'mqtt'}://{host}:{self.port}"

    @property
    def url(self) -> str:
        """The URL without the password."""
        user = f"{quote(self.username, safe='')}@" if self.username else ""
        return f"{self.address.replace('://', f'://{user}')}/{quote(self.prefix)}"

    @property
    def secret_name(self) -> str:
        """The name of the password in the keyring."""
        return f"{self.address} {self.username}"

    def load_password(self) -> str | None:
        """Return `password`, else the environment's, else the keyring's, which may block on a prompt."""
        if not self.username:
            return None
        try:
            return self.password or os.environ.get(PASSWORD_VARIABLE) or load_secret(self.secret_name)
        except KeyringError:
            # A broker that requires a password reports that when it refuses the connection.
            return None


def parse_mqtt_url(url: str) -> MqttConfig:
    """Parse `mqtt[s]://[USER@]HOST[:PORT][/PREFIX]`. The error omits `url`, which may contain a password."""
    error = ElfieError("an MQTT address looks like mqtt://HOST or mqtts://USER@HOST:PORT/PREFIX")
    try:
        parts = urlsplit(url.strip())
        port, host = parts.port, parts.hostname or ""
        host.encode("idna")
    except ValueError:
        raise error from None
    is_host_valid = host.isprintable() and " " not in host and "@" not in parts.path
    if parts.scheme not in _DEFAULT_PORTS or not (host and is_host_valid) or port == 0 or "?" in url or "#" in url:
        raise error
    return MqttConfig(
        host,
        port or _DEFAULT_PORTS[parts.scheme],
        parts.scheme == "mqtts",
        unquote(parts.username or ""),
        unquote(parts.password) if parts.password else None,
        unquote(parts.path).strip("/") or DEFAULT_PREFIX,
        os.environ.get(CA_FILE_VARIABLE, ""),
    )
