"""The topics and their retained payloads, including Home Assistant's discovery messages."""

import hashlib
import json
import re
from collections.abc import Collection
from typing import Any
from urllib.parse import quote

_DISCOVERY_PREFIX = "homeassistant"


class Topics:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._node_id = f"{re.sub(r'[^A-Za-z0-9]+', '_', prefix)}_{_hash_text(prefix)[:6]}"
        self.status, self.event, self.present = (f"{prefix}/{name}" for name in ("status", "event", "present"))
        self.person_filters = (f"{prefix}/person/+", self._get_discovery_topic("binary_sensor", "+"))
        """Match every topic that belongs to a person."""

    def get_person_topic(self, name: str) -> str:
        """Percent-encode `name`, so that it is one level and contains no wildcard."""
        return f"{self._prefix}/person/{quote(name, safe='')}"

    def build_presence(self, names: Collection[str], visitors: Collection[int]) -> str:
        fields = {"count": len(names) + len(visitors), "names": sorted(names), "visitors": sorted(visitors)}
        return json.dumps(fields)

    def build_discovery(self, names: Collection[str]) -> dict[str, str]:
        """Return the payloads by topic: two counts, and a presence sensor for each of `names`."""
        counter = {"state_topic": self.present, "state_class": "measurement"}
        entities: dict[tuple[str, str], dict[str, Any]] = {
            ("sensor", "people"): counter
            | {"name": "People", "value_template": "{{ value_json.count }}", "json_attributes_topic": self.present},
            ("sensor", "visitors"): counter
            | {"name": "Visitors", "value_template": "{{ value_json.visitors | length }}"},
        }
        for name in names:
            fields = {"name": name, "state_topic": self.get_person_topic(name), "device_class": "occupancy"}
            entities["binary_sensor", _hash_text(name)] = fields
        device = {"identifiers": [self._node_id], "name": "Elfie" if self._prefix == "elfie" else self._prefix}
        common = {"availability_topic": self.status, "device": device, "origin": {"name": "Elfie"}}
        return {
            self._get_discovery_topic(component, object_id): json.dumps(
                fields | common | {"unique_id": f"{self._node_id}_{object_id}"}
            )
            for (component, object_id), fields in entities.items()
        }

    def _get_discovery_topic(self, component: str, object_id: str) -> str:
        return f"{_DISCOVERY_PREFIX}/{component}/{self._node_id}/{object_id}/config"


def _hash_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
