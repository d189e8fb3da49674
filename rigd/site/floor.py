"""A site as a map shows it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rigd.site.config import SiteConfig
from rigd.site.points import Point
from rigd.site.site import Site


@dataclass(frozen=True)
class WalkedPath:
    """Where a survey walk went."""

    name: str
    pieces: Sequence[Sequence[tuple[float, float]]]  # more than one if it broke
    stops: Sequence[str]  # the points' ids


@dataclass(frozen=True)
class Floor:
    config: SiteConfig  # name, rooms, transmitters, and the floor plan's extent
    marks: tuple[Point, ...]  # every reference point, surveyed or not
    takes: Mapping[str, int]  # reference takes by mark; a mark without any is absent
    plan_image: Path | None = None
    walks: Sequence[WalkedPath] = ()


def floor_of(site: Site) -> Floor:
    """The site as it lies on disk now."""
    takes = Counter(take.point.id for take in site.takes() if take.role == "reference")
    return floor_with(site, takes)


def floor_with(site: Site, takes: Mapping[str, int]) -> Floor:
    """The site's tables, with these counts of takes."""
    return Floor(
        site.config,
        tuple(point for point in site.points.values() if point.role == "reference"),
        takes,
        site.path / site.config.floor_plan.image if site.config.floor_plan else None,
    )
