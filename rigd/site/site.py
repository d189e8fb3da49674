"""A site's folder: where everything lies, and which takes it holds."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import structlog

from rigd.atomic import restore_interrupted
from rigd.errors import InputError
from rigd.site.config import CONFIG_FILE, SiteConfig, read_config
from rigd.site.points import POINTS_FILE, Point, Role, read_points
from rigd.site.take_info import read_info
from rigd.site.text import check_name

SURVEYS_FOLDER = "surveys"
log = structlog.get_logger()


@dataclass(frozen=True)
class SiteTake:
    """Where a take lies, and what it is of."""

    survey: str
    point: Point
    role: Role
    path: Path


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
        """The takes, or those of one role, by survey and then in the order of the points."""
        order = {name: index for index, name in enumerate(self.points)}
        takes = []
        for survey in sorted(_folders(self.path / SURVEYS_FOLDER), key=_natural_order):
            restore_interrupted(survey)
            for folder in sorted(_folders(survey), key=lambda f: order.get(f.name, -1)):
                if point := self.points.get(folder.name):
                    is_test = "test" in (point.role, read_info(folder).role)
                    takes.append(
                        SiteTake(survey.name, point, "test" if is_test else "reference", folder)
                    )
                else:
                    log.warning(f"{folder} is left out: {POINTS_FILE} has no id {folder.name!r}")
        return [take for take in takes if role in (None, take.role)]


def _folders(parent: Path) -> Iterator[Path]:
    """Hidden ones are unfinished work."""
    return (path for path in parent.glob("[!.]*") if path.is_dir())


def _natural_order(path: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), path.name)
