"""Make or extend a site from a manifest. Everything is checked before the site changes."""

import errno
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import structlog

from rigd.errors import InputError
from rigd.models.observation import Progress
from rigd.site.config import CONFIG_FILE, SiteConfig
from rigd.site.create import name_after
from rigd.site.importing.dates import recording_dates
from rigd.site.importing.files import Seen, merged_logs, take_files
from rigd.site.importing.ledger import Ledger, Piece
from rigd.site.importing.manifest import PlannedTake, read_manifest
from rigd.site.importing.tables import changed_tables
from rigd.site.importing.transmitters import Roster
from rigd.site.layout import layout_flaws
from rigd.site.points import POINTS_FILE, Point, check_point_limits, read_points
from rigd.site.radio import common_width, main_width
from rigd.site.site import Site, take_role
from rigd.site.take import LOG_FILE, Take, file_sha256
from rigd.site.take_info import read_info
from rigd.system.atomic import fill, put_in_place, staging, write_file
from rigd.system.shelf import is_filled

log = structlog.get_logger()


def import_manifest(manifest: Path, folder: Path, progress: Progress) -> tuple[int, int]:
    """Returns how many takes were added, and how many were there already."""
    # A new site is built beside its place, and appears in one step.
    with staging(folder.resolve(), inside=folder.is_dir()) as draft:
        site, planned, points = _plan(manifest, folder)
        seen, ledger = Seen(Roster(site.config.transmitters)), Ledger()
        _read_existing(site, points, seen, ledger)
        dates, added = recording_dates(planned), []
        for take in progress(planned, "importing"):
            files, pieces = take_files(take, points[take.point], dates[take.name], seen)
            place = site.take_path(take.survey, take.point)
            if not _is_there(site, take, files, place):
                ledger.add(take.name, pieces, take.where)
                fill(draft / place.relative_to(folder), files, place, private=True)
                added.append(place)
        if seen.widths:
            width = common_width(seen.widths)
            if seen.strays:
                log.warning(f"{seen.strays} stray packets are not {width} MHz wide: skipped")
        tables = changed_tables(site, points, seen, manifest)
        if folder.is_dir():
            # Tables first: if this stops half-way, a second run ends the job.
            for name, content in tables.items():
                write_file(folder / name, content)
            for place in added:
                _deliver(draft / place.relative_to(folder), place)
        else:
            fill(draft, tables, folder)
            put_in_place(draft, folder)
    site.close_recordings()
    return len(added), len(planned) - len(added)


def _deliver(take: Path, place: Path) -> None:
    try:
        put_in_place(take, place)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        with staging(place) as near:  # the survey lies on another disk
            fill(
                near, {file.name: file.read_bytes() for file in take.iterdir()}, place, private=True
            )
            put_in_place(near, place)


def _plan(manifest: Path, folder: Path) -> tuple[Site, list[PlannedTake], dict[str, Point]]:
    """The site as it is, which may be empty; the takes; and the points that it will have."""
    is_site = (folder / CONFIG_FILE).exists()
    site = Site.open(folder) if is_site else Site(folder, SiteConfig(name=name_after(folder)), {})
    cameras = {camera.name for camera in site.config.cameras}
    planned, points = read_manifest(manifest, site.points, cameras)
    if not is_site and (folder / POINTS_FILE).exists():
        # An import that was killed leaves the very table that this one would write.
        if not _holds(folder / POINTS_FILE, points):
            raise InputError(
                f"{folder}: has a {POINTS_FILE} with other points, but no {CONFIG_FILE}; not"
                " overwriting it. Move it away, or give another --site"
            )
        site = Site(folder, site.config, points)
    check_point_limits(points, manifest)
    old_flaws = set(layout_flaws(list(site.points.values()), site.config)) if is_site else set()
    for flaw in layout_flaws(list(points.values()), site.config):
        if flaw.is_sure and flaw not in old_flaws:
            raise InputError(f"{manifest}: {flaw.text}")
        log.warning(f"{manifest}: {flaw.text}")
    return site, planned, points


def _holds(table: Path, points: dict[str, Point]) -> bool:
    with suppress(InputError):
        return read_points(table, points.__contains__) == points
    return False


def _read_existing(site: Site, points: dict[str, Point], seen: Seen, ledger: Ledger) -> None:
    for entry in site.takes():
        becomes_mark = entry.point.role != points[entry.point.id].role
        if becomes_mark and read_info(entry.path).role != "test":
            raise InputError(
                f"{entry.path} is a test take only through {POINTS_FILE}, and the manifest makes"
                f" its point a reference mark; first run `rigd takes role {entry.name} test`"
            )
        take = Take(entry.path)
        ledger.note(entry.name, [*merged_logs(take.path, take.info), *_frames_of(take)])
        if len(packets := take.packets()):
            seen.widths[take.path] = main_width(packets)
            seen.hear(take.path, packets, entry.role)
            ledger.note(entry.name, [Piece.of_log(take.path / LOG_FILE, "", packets)])


def _frames_of(take: Take) -> Iterator[Piece]:
    for files in take.frame_sets.values():
        for camera, name in files.items():
            with suppress(OSError):  # whoever reads the frame reports it
                sha256 = take.info.sha256.get(name) or file_sha256(take.path / name)
                yield Piece(take.path / name, camera, sha256)


def _is_there(site: Site, take: PlannedTake, files: dict[str, bytes], place: Path) -> bool:
    """A second run finds its own takes, also set aside. Any other take is never replaced."""
    point = site.points.get(take.point)
    if is_filled(place) and _is_same(take, files, place):
        if take_role(point.role if point else "reference", place) == take.role:
            return True
    elif any(_is_same(take, files, kept) for kept in site.shelf(place).kept().values()):
        log.info(f"{take.name} was imported before, and stays set aside")
        return True
    if is_filled(place):
        raise InputError(
            f"{take.where}: {place} already holds another take, or this one in another role;"
            " name another survey, or see `rigd takes --help`"
        )
    return False


def _is_same(take: PlannedTake, files: dict[str, bytes], folder: Path) -> bool:
    if take.folder and folder.is_dir() and folder.samefile(take.folder):
        return True
    sources = {**take.frames, **({LOG_FILE: take.logs.get(None)} if take.logs else {})}
    return all(
        (path := folder / name).is_file()
        and (path.read_bytes() == files[name] or bool(source and path.samefile(source)))
        for name, source in sources.items()
    )
