"""A site as a map shows it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from rigd.site.config import SiteConfig
from rigd.site.points import Point
from rigd.site.site import Site

MarkState = Literal["missing", "on-the-way", "surveyed", "stop", "rejected"]


@dataclass(frozen=True)
class WalkedPath:
    """Where a survey walk went."""

    name: str
    pieces: Sequence[Sequence[tuple[float, float]]]  # several if it broke; none untrained
    stops: Sequence[str]  # the points' ids
    rejected_stops: Sequence[str] = ()  # those that contradict the path


@dataclass(frozen=True)
class Floor:
    config: SiteConfig  # name, rooms, transmitters, and the floor plan's extent
    marks: tuple[Point, ...]  # every reference point, surveyed or not
    takes: Mapping[str, int]  # reference takes by mark; a mark without any is absent
    plan_image: Path | None = None
    walks: Sequence[WalkedPath] = ()
    on_the_way: Collection[str] = ()  # the marks that training has laid along the walks

    def states(self) -> dict[str, MarkState]:
        """What the survey has made of each mark."""
        states: dict[str, MarkState] = dict.fromkeys((mark.id for mark in self.marks), "missing")
        states |= dict.fromkeys(self.on_the_way, "on-the-way")
        states |= dict.fromkeys(self.takes, "surveyed")
        states |= {stop: "stop" for walk in self.walks for stop in walk.stops}
        states |= {stop: "rejected" for walk in self.walks for stop in walk.rejected_stops}
        return states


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
