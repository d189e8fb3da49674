"""Write a new site's tables."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from rigd.site.config import DEFAULT_FOV_DEG, SiteConfig, Strict
from rigd.site.points import Point
from rigd.site.table import table_text


def name_after(folder: Path) -> str:
    """A new site's name."""
    return "".join(filter(str.isprintable, folder.resolve().name))[:200] or "site"


def config_text(config: SiteConfig) -> str:
    """`site.toml` with the name, rooms and transmitters."""
    return (
        _keys({"name": config.name})
        + entries_text("rooms", config.rooms)
        + entries_text("transmitters", config.transmitters)
    )


def entries_text(table: str, entries: Iterable[Strict]) -> str:
    """One `[[table]]` of `site.toml` for each entry."""
    return "".join(f"\n[[{table}]]\n{_keys(e.model_dump(exclude_none=True))}" for e in entries)


def evenly_spread_cameras(names: Sequence[str]) -> str:
    """The `[[cameras]]` of `site.toml`, for cameras in counter-clockwise order."""
    text = (
        "\n# A rough yaw (counter-clockwise from the rig's heading) and horizontal field of view"
        " will do.\n# To record, give each camera a device: `rigd doctor` lists them.\n"
    )
    return text + "\n".join(
        "[[cameras]]\n"
        + _keys({"name": name, "yaw_deg": round(360 * n / len(names)), "fov_deg": DEFAULT_FOV_DEG})
        for n, name in enumerate(names)
    )


def points_text(points: Iterable[Point]) -> str:
    """`points.csv`."""
    return table_text([list(Point.model_fields), *(list(p.model_dump().values()) for p in points)])


def _keys(values: dict[str, Any]) -> str:
    # JSON's strings, numbers and arrays are also TOML's.
    return "".join(f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in values.items())
