"""The MQTT topics, and the messages by which Home Assistant discovers them."""

import hashlib
import json
import re
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Self

_MAX_LEVEL_LENGTH = 64
_EXPIRE_AFTER_S = 5
_METRES = {"unit_of_measurement": "m", "device_class": "distance", "suggested_display_precision": 2}
# Home Assistant's sensors, by the fix's field. It shows a null, rendered "None", as unknown.
_SENSORS: dict[str, dict[str, Any]] = {
    "room": {"name": "Room", "icon": "mdi:floor-plan"},
    "point": {"name": "Nearest mark", "icon": "mdi:map-marker"},
    "status": {"name": "Status", "icon": "mdi:crosshairs-gps"},
    "x": {"name": "X", **_METRES},
    "y": {"name": "Y", **_METRES},
    "radius95_m": {"name": "Radius", **_METRES},
    "heading_deg": {"name": "Heading", "unit_of_measurement": "°", "icon": "mdi:compass"},
    "velocity": {
        "name": "Speed",
        "unit_of_measurement": "m/s",
        "device_class": "speed",
        "value_template": "{% set v = value_json.velocity %}"
        "{{ ((v[0] ** 2 + v[1] ** 2) ** 0.5) | round(2) if v else None }}",
    },
    "turn_rate_deg_s": {"name": "Turn rate", "unit_of_measurement": "°/s", "icon": "mdi:sync"},
    "model": {"name": "Model", "entity_category": "diagnostic"},
}


def safe_level(name: str) -> str:
    """`name` in letters, digits, `_` and `-`. If that loses more than spaces, a hash is added."""
    level = re.sub(r"[^A-Za-z0-9_-]+", "_", name)[:_MAX_LEVEL_LENGTH]
    if level == name.replace(" ", "_"):
        return level
    return f"{level.strip('_') or 'site'}-{short_hash(name)}"


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


@dataclass(frozen=True)
class Topics:
    prefix: str
    fix: str
    state: str
    belief: str
    health: str
    availability: str

    @classmethod
    def under(cls, prefix: str) -> Self:
        leaves = ("fix", "state", "belief", "health", "availability")
        return cls(prefix, **{leaf: f"{prefix}/{leaf}" for leaf in leaves})

    def discovery(self, site_name: str, rig: str) -> dict[str, str]:
        """Payloads by topic: one device for the prefix, with a sensor for each field."""
        node = safe_level(self.prefix)
        shared = {
            "state_topic": self.state,
            "availability_topic": self.availability,
            "expire_after": _EXPIRE_AFTER_S,
            "device": {
                "identifiers": [node],
                "name": f"rigd {site_name} {rig}",
                "sw_version": version("rigd"),
            },
        }
        return {
            f"homeassistant/sensor/{node}/{field}/config": json.dumps(
                shared
                | {
                    "unique_id": f"{node}-{field}",
                    "value_template": f"{{{{ value_json.{field} }}}}",
                }
                | sensor
            )
            for field, sensor in _SENSORS.items()
        }
