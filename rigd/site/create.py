"""Write a new site's tables."""

import json
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from rigd.errors import InputError
from rigd.site.config import DEFAULT_FOV_DEG, Room, SiteConfig, Strict
from rigd.site.points import MAX_MARKS, Point
from rigd.site.table import table_text

_WALL_CLEARANCE_M = 0.5  # the trolley must fit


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


def grid_of_marks(rooms: Sequence[Room], spacing_m: float) -> list[Point]:
    """Marks centred in each rectangular room, numbered so that the rig snakes along the rows."""
    places: list[tuple[float, float]] = []
    for room in rooms:
        xs, ys = (_grid_line(min(v), max(v), spacing_m) for v in zip(*room.outline, strict=True))
        if len(places) + len(xs) * len(ys) > MAX_MARKS:
            raise InputError(
                f"room {room.name!r} brings the marks over the limit of {MAX_MARKS};"
                " widen --spacing, or make a site of each floor or wing"
            )
        places += [(x, y) for row, y in enumerate(ys) for x in (xs[::-1] if row % 2 else xs)]
    return [Point(id=str(n), x=x, y=y) for n, (x, y) in enumerate(dict.fromkeys(places), 1)]


def _grid_line(low: float, high: float, spacing_m: float) -> list[float]:
    free_m = max(high - low - 2 * _WALL_CLEARANCE_M, 0)
    gaps = min(math.floor(free_m / spacing_m + 1e-9), MAX_MARKS)
    first = (low + high - gaps * spacing_m) / 2
    return [round(first + n * spacing_m, 3) for n in range(gaps + 1)]


def _keys(values: dict[str, Any]) -> str:
    # JSON's strings, numbers and arrays are also TOML's.
    return "".join(f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in values.items())
