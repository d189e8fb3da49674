"""Write a new site's tables."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from rigd.errors import InputError
from rigd.site.config import CONFIG_FILE, DEFAULT_FOV_DEG, Room, SiteConfig, Strict, Transmitter
from rigd.site.points import POINTS_FILE, Point
from rigd.site.table import table_text
from rigd.system.atomic import make_folder, write_file


def new_config(
    folder: Path, name: str | None, rooms: Sequence[Room], transmitters: int
) -> SiteConfig:
    """With transmitters as `rigd install transmitter` numbers them."""
    if name and (len(name) > 200 or not name.isprintable()):
        raise InputError("--name: give at most 200 printable characters")
    return SiteConfig(
        name=name or name_after(folder),
        rooms=tuple(rooms),
        transmitters=tuple(
            Transmitter(name=f"tx{n}", address=f"02:00:00:00:00:{n:02x}")
            for n in range(1, transmitters + 1)
        ),
    )


def create_site(folder: Path, config: SiteConfig, points: Sequence[Point], cameras: int) -> None:
    """It overwrites nothing."""
    if (folder / CONFIG_FILE).exists():
        raise InputError(f"{folder / CONFIG_FILE} already exists; not overwriting it")
    table, rows = folder / POINTS_FILE, points_text(points).encode()
    if table.exists() and table.read_bytes() != rows:  # the same is left by a run that was killed
        raise InputError(f"{table} already exists; not overwriting it")
    channel = "# channel = 6  # the transmitters' Wi-Fi channel"
    radio = channel if config.transmitters else 'source = "none"'
    text = f"{config_text(config)}\n[radio]\n{radio}\n"
    if cameras:
        text += evenly_spread_cameras([f"cam{n}" for n in range(cameras)])
    make_folder(folder)
    write_file(table, rows)
    write_file(folder / CONFIG_FILE, text.encode())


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
