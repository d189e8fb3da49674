"""A site's folder: where everything lies, and which takes it holds."""

import os
import re
import shlex
import stat
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Self

import structlog

from rigd.drivers.lock import Busy
from rigd.errors import InputError, describe
from rigd.site.config import CONFIG_FILE, SiteConfig, read_config
from rigd.site.misplaced import Misplaced, misplaced_stops, misplaced_takes, refuse_misplaced
from rigd.site.points import POINTS_FILE, Point, Role, read_points
from rigd.site.take import Take
from rigd.site.take_info import INFO_FILE, read_info
from rigd.site.text import check_name
from rigd.site.walk import WALKS_FOLDER, Walk
from rigd.system.atomic import make_folder
from rigd.system.shelf import REPLACED, SET_ASIDE, Shelf

SURVEYS_FOLDER, MODEL_FOLDER = "surveys", "model"
log = structlog.get_logger()


@dataclass(frozen=True)
class SiteTake:
    """Where a take lies, and what it is of."""

    survey: str
    point: Point
    role: Role
    path: Path
    doubt: str | None = None  # why its role is unknown; it then counts as a test take
    date_s: float | None = None  # when it was recorded, since 1970

    @property
    def name(self) -> str:
        return f"{self.survey}/{self.point.id}"

    def open(self) -> Take:
        """With a problem noted if it lies in another point's folder."""
        take = Take(self.path)
        if take.info.place is None and take.info.point not in (None, self.point.id):
            take.problems[INFO_FILE] = f"it was recorded as point {take.info.point!r}"
        return take


def oldest_first(takes: Sequence[SiteTake]) -> list[SiteTake]:
    """With each point's takes in the order of their dates, the undated first.

    Of takes with one date, the default survey's counts as the first.
    """
    by_point: dict[str, deque[SiteTake]] = defaultdict(deque)
    for take in sorted(takes, key=lambda take: (take.date_s or 0, take.survey != "reference")):
        by_point[take.point.id].append(take)
    return [by_point[take.point.id].popleft() for take in takes]


def take_role(point_role: Role, folder: Path) -> Role:
    """The one rule: a take is a test take if its point or its own `take.json` says so."""
    return "test" if "test" in (point_role, read_info(folder).role) else "reference"


@dataclass(frozen=True)
class Site:
    path: Path
    config: SiteConfig
    points: dict[str, Point]

    @classmethod
    def open(cls, path: Path) -> Self:
        """Read and check the site's two tables."""
        require_site(path)
        config = read_config(path / CONFIG_FILE)
        return cls(path, config, read_points(path / POINTS_FILE, partial(_has_takes, path)))

    def take_path(self, survey: str, point: str) -> Path:
        """Where the take belongs; always inside the site."""
        return self._inside(SURVEYS_FOLDER, survey, point)

    def walk_path(self, name: str) -> Path:
        """Where the walk belongs; always inside the site."""
        return self._inside(WALKS_FOLDER, name)

    def _inside(self, folder: str, *names: str) -> Path:
        try:
            return self.path.joinpath(folder, *map(check_name, names))
        except ValueError as error:
            raise InputError(str(error)) from None

    def shelf(self, folder: Path) -> Shelf:
        """Where the earlier takes or walks of this place are kept, out of training's sight."""
        return Shelf(folder, self.shelf_folder(folder.parent), private=True)

    def shelf_folder(self, parent: Path) -> Path:
        """That of a survey, or of the walks. Of one that lies elsewhere, it is inside it."""
        top, *below = (inside := parent.relative_to(self.path)).parts
        is_linked = parent.resolve() != self.path.resolve() / inside
        if is_linked or (parent.exists() and parent.stat().st_dev != self.path.stat().st_dev):
            return parent / SET_ASIDE
        return self.path.joinpath(top + SET_ASIDE, *below)

    def close_recordings(self) -> None:
        """Close them to other users, with any that were copied in or that an old rigd wrote."""
        for folder in (self.path / SURVEYS_FOLDER, self.path / WALKS_FOLDER):
            if folder.is_dir() and not folder.is_symlink():
                make_folder(folder, private=True)

    def survey_folders(self) -> list[Path]:
        """By name."""
        return sorted(_folders(self.path / SURVEYS_FOLDER), key=natural_order)

    def take_folders(self) -> list[Path]:
        """By survey, then in the order of the points; also those that have no point."""
        order = {name: index for index, name in enumerate(self.points)}
        return [
            folder
            for survey in self.survey_folders()
            for folder in sorted(self._filled(survey), key=lambda f: order.get(f.name, -1))
        ]

    def takes(self, role: Role | None = None) -> list[SiteTake]:
        """The takes by survey, then in the order of the points.

        Those of one role are given only if no take's role, and none's place, is in doubt.
        """
        takes, folders = [], self.take_folders()
        for folder in folders:
            if folder.name in self.points:
                takes.append(_site_take(self.points[folder.name], folder))
            else:
                log.warning(f"{folder} is left out: {POINTS_FILE} has no id {folder.name!r}")
        if role:
            if doubt := next((take.doubt for take in takes if take.doubt), None):
                raise InputError(doubt)
            refuse_misplaced([t for t in misplaced_takes(folders, self.points) if t.role == role])
        return [take for take in takes if role in (None, take.role)]

    def misplaced(self) -> list[Misplaced]:
        """The takes and stops that were recorded somewhere else than the table now says."""
        takes = misplaced_takes(self.take_folders(), self.points)
        return [*takes, *misplaced_stops(self.walks(), self.points)]

    def walks(self, role: Role | None = None) -> list[Walk]:
        """The walks by name. Those of one role are given only if no role or stop is in doubt."""
        walks = [Walk(folder) for folder in self._filled(self.path / WALKS_FOLDER)]
        if role:
            walks = [walk for walk in walks if walk.role == role]
            refuse_misplaced(list(misplaced_stops(walks, self.points)))
        return walks

    def _filled(self, parent: Path) -> list[Path]:
        """Its recordings by name, once any swap that a kill cut short has been mended."""
        for old in parent.glob(f".*{REPLACED}"):
            shelf = self.shelf(parent / old.name[1:].removesuffix(REPLACED))
            with suppress(Busy), shelf.held():  # if it is busy, the swap is under way
                pass
        return sorted((f for f in _folders(parent) if any(f.iterdir())), key=natural_order)


def is_site(folder: Path) -> bool:
    return (folder / CONFIG_FILE).exists()


def require_site(folder: Path) -> None:
    """Refuse any other folder, and name the sites above, below or beside it that may be meant."""
    if is_site(folder):
        return
    remedy = "give --site, or make one with `rigd init`, or from a manifest with `rigd import`"
    with suppress(OSError):
        beside = (folder if folder.exists() else folder.parent).glob(f"*/{CONFIG_FILE}")
        near = [*filter(is_site, folder.resolve().parents)] or [file.parent for file in beside]
        likely = get_close_matches(str(folder), list(map(str, near)), cutoff=0)
        if options := [f"--site {shlex.quote(site)}" for site in likely]:
            remedy = f"did you mean {' or '.join(options)}?"
    raise InputError(f"{folder}: not a site, as there is no {CONFIG_FILE}; {remedy}")


def _site_take(point: Point, folder: Path) -> SiteTake:
    try:
        role, date_s = take_role(point.role, folder), read_info(folder).date_s
        return SiteTake(folder.parent.name, point, role, folder, date_s=date_s)
    except (InputError, OSError) as error:
        return SiteTake(folder.parent.name, point, "test", folder, describe(error))


def _has_takes(site: Path, point: str) -> bool:
    with suppress(ValueError, OSError):  # the service may not look
        return any((s / check_name(point)).is_dir() for s in _folders(site / SURVEYS_FOLDER))
    return False


def _folders(parent: Path) -> Iterator[Path]:
    """Hidden ones are unfinished work. One that can't be reached is an error, not an absence."""
    for path in parent.iterdir() if os.path.lexists(parent) else ():
        if not path.name.startswith(".") and stat.S_ISDIR(path.stat().st_mode):
            yield path


def natural_order(path: Path) -> str:
    """A key that sorts 9 before 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), path.name)
