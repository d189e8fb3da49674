"""Every take and walk of a site, in use or set aside, and what the surveyor calls it."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rigd.errors import InputError
from rigd.site.points import Role
from rigd.site.site import SURVEYS_FOLDER, Site, natural_order, take_role
from rigd.site.walk import WALKS_FOLDER, Walk
from rigd.system.atomic import location
from rigd.system.shelf import SET_ASIDE, bytes_in, numbered
from rigd.system.terminal import counted, size_text


@dataclass(frozen=True)
class Entry:
    site: Site
    path: Path
    home: Path  # where it lies while in use

    @property
    def name(self) -> str:
        """Such as reference/17 or walks/survey; reference/17.2 for one that is set aside."""
        return f"{self.home.parent.name}/{self.path.name}"

    @property
    def is_set_aside(self) -> bool:
        return self.path != self.home

    @property
    def is_walk(self) -> bool:
        return self.home.parent == self.site.path / WALKS_FOLDER

    @property
    def role(self) -> Role:
        if self.is_walk:
            return Walk(self.path).role
        point = self.site.points.get(self.home.name)
        return take_role(point.role if point else "reference", self.path)


def in_use(site: Site) -> list[Entry]:
    """The takes, then the walks."""
    folders = [*site.take_folders(), *(walk.path for walk in site.walks())]
    return [Entry(site, folder, folder) for folder in folders]


def set_aside(site: Site) -> list[Entry]:
    """Those of one place in the order in which they were set aside."""
    return [
        Entry(site, path, parent / name)
        for parent, shelf in _shelves(site)
        for name, _, path in numbered(shelf)
    ]


def kept_recordings(site: Site) -> str | None:
    """How many are set aside and what room they take, as nothing but the user deletes them."""
    if not (kept := set_aside(site)):
        return None
    walks = sum(entry.is_walk for entry in kept)
    size = size_text(bytes_in(entry.path for entry in kept))
    return f"{counted({'take': len(kept) - walks, 'walk': walks})}, {size}"


def matching(entries: Sequence[Entry], typed: str) -> list[Entry]:
    """By name or folder, or by point or walk alone.

    Of several that were set aside from one place, a name without a number means the latest.
    """
    typed = typed.rstrip("/")
    folder = location(Path(typed)) if "/" in typed and os.path.lexists(typed) else None
    found: dict[Path, Entry] = {}
    for entry in entries:
        home, path = (p.relative_to(entry.site.path) for p in (entry.home, entry.path))
        if typed in (entry.name, str(path)) or (folder and folder == location(entry.path)):
            found[entry.path] = entry
        elif typed in (home.name, f"{home.parent.name}/{home.name}", str(home)):
            found[entry.home] = entry
    return list(found.values())


def find(entries: Sequence[Entry], typed: str) -> Entry:
    """The one that matches, where there is no doubt."""
    if not (found := matching(entries, typed)):
        raise InputError(
            f"{typed!r} is none of the takes or walks in question; `rigd takes` lists them"
        )
    if len(found) > 1:
        paths = ", ".join(str(entry.path.relative_to(entry.site.path)) for entry in found)
        raise InputError(f"{typed!r} may mean any of {paths}; give one of these")
    return found[0]


def _shelves(site: Site) -> Iterator[tuple[Path, Path]]:
    """The surveys and the walks' folder, each with both places where its shelf can be."""
    surveys, kept = site.path / SURVEYS_FOLDER, site.path / (SURVEYS_FOLDER + SET_ASIDE)
    for folder in sorted(kept.iterdir() if kept.is_dir() else (), key=natural_order):
        yield surveys / folder.name, folder
    yield site.path / WALKS_FOLDER, site.path / (WALKS_FOLDER + SET_ASIDE)
    for folder in (*site.survey_folders(), site.path / WALKS_FOLDER):
        yield folder, folder / SET_ASIDE
