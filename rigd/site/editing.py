"""Change a site's takes and walks. Whenever a change is stopped, every recording is still there."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from rigd.errors import InputError
from rigd.site.catalogue import Entry
from rigd.site.misplaced import Misplaced
from rigd.site.points import POINTS_FILE, Point, Role
from rigd.site.site import Site
from rigd.site.table import read_table
from rigd.site.take_info import INFO_FILE, read_info
from rigd.site.walk import STOPS_COLUMNS, STOPS_FILE, TRUTH_FILE
from rigd.system.atomic import make_folder, replace_file
from rigd.system.shelf import is_filled


def put_aside(entry: Entry) -> Path:
    """Out of training's sight. Says where it is kept."""
    shelf = entry.site.shelf(entry.home)
    with shelf.held():
        return shelf.keep(shelf.place)


def restore(entry: Entry) -> Path | None:
    """Put it back. Says where the one that had its place is kept."""
    shelf = entry.site.shelf(entry.home)
    with shelf.held():
        return shelf.replace(entry.path)


def change_role(entry: Entry, role: Role) -> None:
    """Refused where something else than its `take.json` makes it a test take."""
    point = None if entry.is_walk else entry.site.points.get(entry.home.name)
    if role == "reference" and point and point.role == "test":
        raise InputError(
            f"{entry.name}: {point.id!r} is a test point; make its role reference in {POINTS_FILE},"
            " or move the take to a mark"
        )
    if role == "reference" and entry.is_walk and (entry.path / TRUTH_FILE).exists():
        raise InputError(f"{entry.name}: a walk with a {TRUTH_FILE} is for tests; rename that file")
    _amend_info(entry.site, entry.path, {"role": role})


def give_to(entry: Entry, survey: str, point: Point, swap: bool) -> Path:
    """Make it the take of another point, or in another survey. Says where it lies now."""
    site, target = entry.site, entry.site.take_path(survey, point.id)
    if entry.is_walk:
        raise InputError(f"{entry.name} is a walk, and has no point; its {STOPS_FILE} names them")
    moves = {target: point}
    if target != entry.path and is_filled(target):
        if not (swap and entry.home.name in site.points):
            raise InputError(
                f"{survey}/{point.id} has a take already; `rigd takes set-aside` makes room, and"
                " --swap lets the two change points"
            )
        moves[entry.path] = site.points[entry.home.name]
    if target != entry.path:
        _change_places(site, entry.path, target)
    for folder, new_point in moves.items():
        _stamp(site, folder, new_point)
    return target


def trust_table(site: Site, takes: Iterable[Misplaced]) -> Iterator[str]:
    """Let each take stay with its id, at the place that the table gives now. Says what it did."""
    for take in takes:
        if take.listed is None:
            continue
        if take.is_stop:
            stops = {**(read_info(take.path).stops or {}), take.point: take.listed.place}
            _amend_info(site, take.path, {"stops": stops})
        else:
            _stamp(site, take.path, take.listed)
        yield f"{take.name} is now at {take.listed.place}, no longer at {take.recorded}"


def trust_takes(site: Site, takes: Iterable[Misplaced]) -> Iterator[str]:
    """Give each take to the point that now lies where it was recorded. Says what it did."""
    takes = list(takes)
    for walk, stops in groupby((t for t in takes if t.is_stop and t.found), lambda t: t.path):
        yield _rename_stops(site, walk, {stop.point: stop.found[0] for stop in stops})
    waiting = {take.path: take for take in takes if not take.is_stop}
    while move := next(_possible_moves(waiting), None):
        take, point = move
        del waiting[take.path]
        if (target := take.path.with_name(point.id)) != take.path:
            _change_places(site, take.path, target)
            if displaced := waiting.pop(target, None):
                waiting[take.path] = replace(displaced, path=take.path)
        _stamp(site, target, point)
        yield f"{take.name} is now {target.parent.name}/{point.id}"


def _possible_moves(waiting: Mapping[Path, Misplaced]) -> Iterator[tuple[Misplaced, Point]]:
    """To points that have no take, or one that must move too."""
    for take in waiting.values():
        for point in take.found:
            if (target := take.path.with_name(point.id)) in waiting or not is_filled(target):
                yield take, point


def _change_places(site: Site, source: Path, target: Path) -> None:
    """Move a take; one that lies at the `target` goes the other way."""
    for folder in filter(is_filled, (source, target)):
        # A test take only through its point would become a reference take at a mark.
        if Entry(site, folder, folder).role == "test" != read_info(folder).role:
            _amend_info(site, folder, {"role": "test"})
    here, there = site.shelf(source), site.shelf(target)
    with here.held(), there.held():
        if is_filled(target):
            there.swap(here.place)
        else:
            there.replace(here.place)


def _stamp(site: Site, folder: Path, point: Point) -> None:
    about = {"point": point.id, "survey": folder.parent.name, **point.place._asdict()}
    _amend_info(site, folder, about)


def _rename_stops(site: Site, walk: Path, points: Mapping[str, Point]) -> str:
    table, info = read_table(walk / STOPS_FILE, STOPS_COLUMNS), read_info(walk)
    names = {old: point.id for old, point in points.items()}
    rows = [
        {**row, "point": names.get(row.get("point", ""), row.get("point", ""))}
        for row in table.rows.values()
    ]
    stops = {name: place for name, place in (info.stops or {}).items() if name not in points}
    stops |= {point.id: point.place for point in points.values()}
    files = {
        STOPS_FILE: table.text_with(rows).encode(),
        INFO_FILE: info.model_copy(update={"stops": stops}).to_file(),
    }
    _replace_by_copy(site, walk, files)
    renamed = ", ".join(f"{old} is now {new}" for old, new in names.items())
    return f"{walk.parent.name}/{walk.name}: of its stops, {renamed}"


def _amend_info(site: Site, folder: Path, changes: Mapping[str, object]) -> None:
    content = read_info(folder).model_copy(update=changes).to_file()
    if folder.is_symlink():
        _replace_by_copy(site, folder, {INFO_FILE: content})
    else:
        with site.shelf(folder).held():
            replace_file(folder / INFO_FILE, content, private=True)


def _replace_by_copy(site: Site, folder: Path, files: Mapping[str, bytes]) -> None:
    """Change several files in one step, or those of a take in an archive without touching it."""
    shelf = site.shelf(folder)
    with shelf.staging() as draft:
        if folder.is_symlink():
            for file in folder.resolve().iterdir():
                (draft / file.name).symlink_to(file)
        else:
            shutil.copytree(folder, draft, symlinks=True, copy_function=_link, dirs_exist_ok=True)
        make_folder(draft, private=True)
        for name, content in files.items():
            replace_file(draft / name, content, private=True)
        shelf.replace(draft)


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # as on exFAT
        shutil.copy2(source, target)
