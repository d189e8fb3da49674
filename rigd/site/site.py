"""A site's folder: where everything lies, and which takes it holds."""

import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import structlog

from rigd.errors import InputError, describe
from rigd.site.config import CONFIG_FILE, SiteConfig, read_config
from rigd.site.points import POINTS_FILE, Point, Role, read_points
from rigd.site.take import Take
from rigd.site.take_info import INFO_FILE, read_info
from rigd.site.text import check_name
from rigd.site.walk import WALKS_FOLDER, Walk
from rigd.system.atomic import restore_interrupted

SURVEYS_FOLDER = "surveys"
log = structlog.get_logger()


@dataclass(frozen=True)
class SiteTake:
    """Where a take lies, and what it is of."""

    survey: str
    point: Point
    role: Role
    path: Path
    doubt: str | None = None  # why its role is unknown; it then counts as a test take

    def open(self) -> Take:
        """With a problem noted if it lies in another point's folder."""
        take = Take(self.path)
        if take.info.point not in (None, self.point.id):
            take.problems[INFO_FILE] = f"it was recorded as point {take.info.point!r}"
        return take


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
        if not (path / CONFIG_FILE).exists():
            raise InputError(
                f"{path}: not a site, as there is no {CONFIG_FILE}; give --site, or make one with"
                " `rigd init` or `rigd import`"
            )
        return cls(path, read_config(path / CONFIG_FILE), read_points(path / POINTS_FILE))

    def take_path(self, survey: str, point: str) -> Path:
        """Where the take belongs; always inside the site."""
        try:
            return self.path / SURVEYS_FOLDER / check_name(survey) / check_name(point)
        except ValueError as error:
            raise InputError(str(error)) from None

    def takes(self, role: Role | None = None) -> list[SiteTake]:
        """The takes by survey, then in the order of the points.

        Those of one role are given only if no take's role is in doubt.
        """
        order = {name: index for index, name in enumerate(self.points)}
        takes = []
        for survey in sorted(_folders(self.path / SURVEYS_FOLDER), key=_natural_order):
            restore_interrupted(survey)
            for folder in sorted(_folders(survey), key=lambda f: order.get(f.name, -1)):
                if folder.name not in self.points:
                    log.warning(f"{folder} is left out: {POINTS_FILE} has no id {folder.name!r}")
                elif any(folder.iterdir()):
                    takes.append(_site_take(survey.name, self.points[folder.name], folder))
        if role and (doubt := next((take.doubt for take in takes if take.doubt), None)):
            raise InputError(doubt)
        return [take for take in takes if role in (None, take.role)]

    def walks(self, role: Role | None = None) -> list[Walk]:
        """The walks by name. Those of one role are given only if no walk's role is in doubt."""
        folders = sorted(_folders(self.path / WALKS_FOLDER), key=_natural_order)
        walks = [Walk(folder) for folder in folders if any(folder.iterdir())]
        return [walk for walk in walks if role is None or walk.role == role]


def _site_take(survey: str, point: Point, folder: Path) -> SiteTake:
    try:
        return SiteTake(survey, point, take_role(point.role, folder), folder)
    except (InputError, OSError) as error:
        return SiteTake(survey, point, "test", folder, describe(error))


def _folders(parent: Path) -> Iterator[Path]:
    """Hidden ones are unfinished work. One that can't be reached is an error, not an absence."""
    for path in parent.iterdir() if os.path.lexists(parent) else ():
        if not path.name.startswith(".") and stat.S_ISDIR(path.stat().st_mode):
            yield path


def _natural_order(path: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), path.name)
