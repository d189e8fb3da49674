"""What an import adds to `points.csv` and `site.toml`. What the user typed there stays."""

from pathlib import Path

import structlog

from rigd.errors import InputError
from rigd.site.config import CONFIG_FILE, MAX_CAMERAS, MAX_TRANSMITTERS, Transmitter, parse_config
from rigd.site.create import config_text, entries_text, evenly_spread_cameras, points_text
from rigd.site.importing.files import Seen
from rigd.site.points import POINTS_FILE, Point, read_points_table
from rigd.site.radio import transmitters_heard
from rigd.site.site import Site
from rigd.site.text import read_text

log = structlog.get_logger()


def changed_tables(
    site: Site, points: dict[str, Point], seen: Seen, manifest: Path
) -> dict[str, bytes]:
    """By name, in the order in which to write them: `site.toml` makes the folder a site."""
    tables = {}
    if points != site.points:
        path = site.path / POINTS_FILE
        tables[POINTS_FILE] = (
            _extended(path, points) if path.exists() else points_text(points.values())
        )
    path = site.path / CONFIG_FILE
    added = entries_text("transmitters", _new_transmitters(site, seen, manifest))
    added += _new_cameras(site, seen, manifest)
    if added or not path.exists():
        tables[CONFIG_FILE] = (
            read_text(path) if path.exists() else config_text(site.config)
        ) + added
        parse_config(tables[CONFIG_FILE], f"{manifest}: {CONFIG_FILE} with its sensors added")
    return {name: text.encode() for name, text in tables.items()}


def _new_transmitters(site: Site, seen: Seen, manifest: Path) -> list[Transmitter]:
    """Those that the manifest names and, unless the site lists its own, the regular senders."""
    named, listed = seen.roster.added, site.config.transmitters
    heard = []
    if not listed and (named or not (site.path / CONFIG_FILE).exists()):
        taken = {t.address for t in named}
        others = {sender: n for sender, n in seen.senders.items() if sender not in taken}
        heard = [t for t in transmitters_heard(others) if t.address]
        # tx1 may be one of the manifest's names.
        heard = [t.model_copy(update={"name": t.address}) for t in heard] if named else heard
    count = len(listed) + len(named) + len(heard)
    if seen.roster.has_named_logs and count > 1 and seen.anonymous:
        raise InputError(
            f"{seen.anonymous[0]}: whose log is it? It names no sender, and the site has several"
            " transmitters; import it with its 'transmitter' filled in"
        )
    if count > MAX_TRANSMITTERS:
        raise InputError(f"{manifest}: {count} transmitters, over the limit of {MAX_TRANSMITTERS}")
    return [*sorted(named, key=lambda transmitter: transmitter.name), *heard]


def _new_cameras(site: Site, seen: Seen, manifest: Path) -> str:
    listed = {camera.name for camera in site.config.cameras}
    if not (new := sorted(seen.cameras - listed)):
        return ""
    if listed:
        raise InputError(f"{manifest}: {', '.join(new)} not among the cameras of {CONFIG_FILE}")
    if len(new) > MAX_CAMERAS:
        raise InputError(
            f"{manifest}: the frames' names give {len(new)} cameras, over the limit of"
            f" {MAX_CAMERAS}; add a column 'camera'"
        )
    log.warning(f"check the cameras' guessed yaw_deg and fov_deg in {site.path / CONFIG_FILE}")
    return evenly_spread_cameras(new)


def _extended(path: Path, points: dict[str, Point]) -> str:
    """The user's table, totals and notes included, with the new points and roles."""
    table = read_points_table(path)
    typed = {row.get("id") for row in table.rows.values()}
    rows = [
        {**row, "role": points[row["id"]].role} if row.get("id") in points else row
        for row in table.rows.values()
    ]
    return table.text_with([*rows, *(p.model_dump() for p in points.values() if p.id not in typed)])
