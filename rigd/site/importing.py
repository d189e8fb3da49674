"""Make or extend a site from a manifest. Everything is checked before the site changes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import structlog

from rigd.drivers.csi.logfile import read_log
from rigd.drivers.csi.packets import Packets
from rigd.drivers.csi.reader import LogReader
from rigd.drivers.jpeg import BadFrame, Picture
from rigd.errors import InputError
from rigd.models.observation import Progress
from rigd.site.config import CONFIG_FILE, MAX_CAMERAS, MAX_TRANSMITTERS, SiteConfig, Transmitter
from rigd.site.create import (
    config_text,
    entries_text,
    evenly_spread_cameras,
    name_after,
    points_text,
)
from rigd.site.manifest import PlannedTake, read_manifest
from rigd.site.named_logs import Roster
from rigd.site.points import POINTS_FILE, Point, check_point_limits, read_points_table
from rigd.site.radio import Width, common_width, main_width, transmitters_heard
from rigd.site.site import SURVEYS_FOLDER, Site, take_role
from rigd.site.take import (
    LOG_FILE,
    MAX_TAKE_LOG_BYTES,
    Take,
    check_log_size,
    check_unchanged,
    parse_frame_file,
    read_frame,
)
from rigd.site.take_info import INFO_FILE, TakeInfo, read_info, with_info
from rigd.site.text import read_text
from rigd.system.atomic import fill, put_in_place, staging, write_file

log = structlog.get_logger()


@dataclass
class _Seen:
    """What the takes show of the rig."""

    roster: Roster
    anonymous: list[Path] = field(default_factory=list)  # logs that name no sender
    widths: dict[Path, Width] = field(default_factory=dict)
    senders: Counter[str] = field(default_factory=Counter)
    cameras: set[str] = field(default_factory=set)
    strays: int = 0

    def hear(self, log: Path, packets: Packets, is_reference: bool) -> None:
        counts = packets.sender_counts()
        if counts.keys() == {"unknown"}:
            self.anonymous.append(log)
        if is_reference:
            self.senders.update(counts)


def import_manifest(manifest: Path, folder: Path, progress: Progress) -> tuple[int, int]:
    """Returns how many takes were added, and how many were there already."""
    site = Site.open(folder) if (folder / CONFIG_FILE).exists() else None
    if site is None and (folder / POINTS_FILE).exists():
        raise InputError(f"{folder}: has a {POINTS_FILE} but no {CONFIG_FILE}; not overwriting it")
    planned, points = read_manifest(manifest, site.points if site else {})
    check_point_limits(points, manifest)
    seen = _Seen(Roster(site.config.transmitters if site else ()))
    if site:
        _check_existing(site, points, seen)

    # A new site is built beside its place, and appears in one step.
    with staging(folder.resolve(), inside=folder.is_dir()) as draft:
        added = []
        for take in progress(planned, "importing"):
            place = Path(SURVEYS_FOLDER, take.survey, take.point)
            files = _take_files(take, seen)
            if any((folder / place).glob("*")):
                _check_same(take, files, folder / place, site)
            else:
                fill(draft / place, files, folder / place)
                added.append(place)
        if seen.widths:
            width = common_width(seen.widths)
            if seen.strays:
                log.warning(f"{seen.strays} stray packets are not {width} MHz wide: skipped")
        tables = _tables(site, folder, points, seen, manifest)
        if folder.is_dir():
            # Tables first: if this stops half-way, the site is valid and a second run ends the job.
            for name, content in tables.items():
                write_file(folder / name, content)
            for place in added:
                put_in_place(draft / place, folder / place)
        else:
            fill(draft, tables, folder)
            put_in_place(draft, folder)
    return len(added), len(planned) - len(added)


def _check_existing(site: Site, points: dict[str, Point], seen: _Seen) -> None:
    for take in site.takes():
        becomes_mark = take.point.role != points[take.point.id].role
        if becomes_mark and read_info(take.path).role != "test":
            raise InputError(
                f"{take.path} is a test take only through {POINTS_FILE}, and the manifest makes its"
                f' point a reference mark; first put {{"role": "test"}} in its {INFO_FILE}'
            )
        if len(packets := Take(take.path).packets()):
            seen.widths[take.path] = main_width(packets)
            seen.hear(take.path, packets, take.role == "reference")


def _take_files(take: PlannedTake, seen: _Seen) -> dict[str, bytes]:
    # A take that was recorded by rigd keeps its times and its verdict.
    info = read_info(take.folder) if take.folder else TakeInfo()
    known: dict[str, object] = {"role": take.role, "point": take.point, "survey": take.survey}
    sources = [*take.sources.values(), *take.named_logs.values()]
    infos = {folder: read_info(folder) for folder in {source.parent for source in sources}}
    for source in sources:
        check_unchanged(source, infos[source.parent])
    files = {name: _frame(source) for name, source in take.sources.items() if name != LOG_FILE}
    seen.cameras |= {frame[0] for name in files if (frame := parse_frame_file(name))}
    if take.named_logs or LOG_FILE in take.sources:
        files[LOG_FILE], counts = _log(take, seen)
        known |= counts if take.named_logs or not info.started else {}
    return with_info(files, info.model_copy(update=known))


def _log(take: PlannedTake, seen: _Seen) -> tuple[bytes, dict[str, object]]:
    """The take's one log, without the neighbours' frames, and its counts for `take.json`."""
    skipped: Counter[str] = Counter()
    logs: dict[Transmitter, tuple[Path, Packets]] = {}
    for name, source in take.named_logs.items():
        if (transmitter := seen.roster.find(name, take.where)) in logs:
            raise InputError(f"{take.where}: point {take.point!r} has two logs of {name}")
        logs[transmitter] = source, _read_log(source, seen, skipped)
    source = take.sources.get(LOG_FILE) or next(iter(take.named_logs.values()))
    packets = seen.roster.merged(logs) if logs else _read_log(source, seen, skipped)
    seen.hear(source, packets, take.role == "reference")
    if len(content := packets.to_log()) > MAX_TAKE_LOG_BYTES:
        raise InputError(
            f"{take.where}: the logs of point {take.point!r} together are over the limit of"
            f" {MAX_TAKE_LOG_BYTES >> 20} MB"
        )
    return content, {
        "packets": len(packets),
        "senders": packets.sender_counts(),
        "skipped": dict(skipped),
        "duration_s": round(float(packets.steps_s().sum()), 3),
    }


def _read_log(source: Path, seen: _Seen, skipped: Counter[str]) -> Packets:
    check_log_size(source)
    reader = LogReader()
    packets = read_log(source, reader)
    seen.widths[source] = main_width(packets)
    strays = int((packets.width_mhz != seen.widths[source]).sum())
    seen.strays += strays
    skipped += reader.skipped + Counter(other_width=strays)
    if places := reader.skipped["damaged_places"]:
        log.warning(f"{source}: damaged in {places} places, which are skipped")
    return packets


def _frame(source: Path) -> bytes:
    data = read_frame(source)
    try:
        Picture(data)
    except BadFrame as error:
        raise InputError(f"{source}: the frame is {error}; take it out of the import") from None
    return data


def _check_same(take: PlannedTake, files: dict[str, bytes], place: Path, site: Site | None) -> None:
    """A second run finds its own takes; anything else in their place is never replaced."""

    def is_source(name: str) -> bool:
        return name in take.sources and (place / name).samefile(take.sources[name])

    point = site.points.get(take.point) if site else None
    same = take_role(point.role if point else "reference", place) == take.role and all(
        (place / name).is_file() and ((place / name).read_bytes() == content or is_source(name))
        for name, content in files.items()
        if name != INFO_FILE
    )
    if not same:
        raise InputError(
            f"{take.where}: {place} already holds another take, or this one in another role;"
            " name another survey, or remove that folder"
        )


def _tables(
    site: Site | None, folder: Path, points: dict[str, Point], seen: _Seen, manifest: Path
) -> dict[str, bytes]:
    """The site's tables that must change, in the order in which to write them."""
    tables = {}
    if site is None:
        tables[POINTS_FILE] = points_text(points.values())
        tables[CONFIG_FILE] = config_text(SiteConfig(name=name_after(folder)))
    elif points != site.points:
        tables[POINTS_FILE] = _extended_points(folder / POINTS_FILE, points.values())

    if transmitters := _new_transmitters(site, seen, manifest):
        text = tables.get(CONFIG_FILE) or read_text(folder / CONFIG_FILE)
        tables[CONFIG_FILE] = text + entries_text("transmitters", transmitters)
    listed = {camera.name for camera in site.config.cameras} if site else set()
    if new := sorted(seen.cameras - listed):
        if listed:
            raise InputError(f"{manifest}: {', '.join(new)} not among the cameras of {CONFIG_FILE}")
        if len(new) > MAX_CAMERAS:
            raise InputError(
                f"{manifest}: the frames' names give {len(new)} cameras, over the limit of"
                f" {MAX_CAMERAS}; add a column 'camera'"
            )
        text = tables.get(CONFIG_FILE) or read_text(folder / CONFIG_FILE)
        tables[CONFIG_FILE] = text + evenly_spread_cameras(new)
        log.warning(f"check the cameras' guessed yaw_deg and fov_deg in {folder / CONFIG_FILE}")
    return {name: text.encode() for name, text in tables.items()}


def _new_transmitters(site: Site | None, seen: _Seen, manifest: Path) -> list[Transmitter]:
    """Those that the manifest names and, unless the site lists its own, the regular senders."""
    named, listed = seen.roster.added, site.config.transmitters if site else ()
    if listed or (site and not named):
        heard: list[Transmitter] = []
    else:
        taken = {t.address for t in named}
        others = {sender: n for sender, n in seen.senders.items() if sender not in taken}
        heard = [t for t in transmitters_heard(others) if t.address]
    count = len(listed) + len(named) + len(heard)
    if named and count > 1 and seen.anonymous:
        raise InputError(
            f"{seen.anonymous[0]}: whose log is it? It names no sender, and {manifest} gives the"
            " site several transmitters; import it with its 'transmitter' filled in"
        )
    if count > MAX_TRANSMITTERS:
        raise InputError(f"{manifest}: {count} transmitters, over the limit of {MAX_TRANSMITTERS}")
    return [*sorted(named, key=lambda transmitter: transmitter.name), *heard]


def _extended_points(path: Path, points: Iterable[Point]) -> str:
    """The user's table with the new points and roles. What they typed stays."""
    table = read_points_table(path)
    typed = {cells["id"]: cells for cells in table.rows.values()}
    return table.text_with(
        [{**typed[p.id], "role": p.role} if p.id in typed else p.model_dump() for p in points]
    )
