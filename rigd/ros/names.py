"""The names of topics and frames, and where they are published."""

import re
from dataclasses import dataclass

TF_TOPIC, DIAGNOSTICS_TOPIC = "/tf", "/diagnostics"
LOOPBACK = "lo"
NAME_PATTERN = r"[A-Za-z][A-Za-z0-9_]{0,63}(/[A-Za-z][A-Za-z0-9_]{0,63}){0,2}"


@dataclass(frozen=True)
class Names:
    namespace: str = "rigd"
    map_frame: str = "map"
    base_frame: str = "base_link"

    def topic(self, *levels: str) -> str:
        return "/".join(("", self.namespace, *levels))


@dataclass(frozen=True)
class RosSettings:
    names: Names
    domain: int
    interface: str


def ros_names(names: list[str]) -> dict[str, str]:
    """For each of a user's names, a different one that can be a level of a topic."""
    levels: dict[str, str] = {}
    for name in names:
        level = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")
        level = level if level[:1].isalpha() else f"n{level}"
        while level in levels.values():
            level += "_2"
        levels[name] = level
    return levels
