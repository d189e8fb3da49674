"""Takes that were recorded somewhere else than `points.csv` now says."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rigd.errors import InputError
from rigd.site.points import POINTS_FILE, Place, Point, Role
from rigd.site.take_info import read_info
from rigd.site.walk import STOPS_FILE, Walk

_MOST_NAMED = 10


@dataclass(frozen=True)
class Misplaced:
    """A take, or one stop of a walk."""

    path: Path
    point: str  # the id that it goes by
    is_stop: bool
    role: Role
    recorded: Place
    listed: Point | None  # what the table has under that id
    found: tuple[Point, ...]  # what it has where the take was recorded

    @property
    def name(self) -> str:
        if self.is_stop:
            return f"the stop {self.point!r} of {self.path.parent.name}/{self.path.name}"
        return f"{self.path.parent.name}/{self.point}"

    @property
    def cause(self) -> str:
        now = f"puts {self.point!r} at {self.listed.place}" if self.listed else "lacks its id"
        there = f", and has {self.found[0].id!r} there" if self.found else ""
        return f"recorded at {self.recorded}, but {POINTS_FILE} {now}{there}"

    def __str__(self) -> str:
        return f"{self.name} was {self.cause}"


def misplaced_takes(folders: Iterable[Path], points: Mapping[str, Point]) -> Iterator[Misplaced]:
    """A take that does not know its place is believed, and one whose point is gone is let go."""
    for folder in folders:
        with suppress(InputError, OSError):  # whoever opens the take reports that
            info, listed = read_info(folder), points.get(folder.name)
            if (place := info.place) is None or (listed and place.is_at(listed.place)):
                continue
            role = info.role or (listed.role if listed else "reference")
            there = [point for point in points.values() if place.is_at(point.place)]
            # A reference take would be lost to training at a test point.
            found = [p for p in there if p.role == role] or [p for p in there if role == "test"]
            if listed or found:
                yield Misplaced(folder, folder.name, False, role, place, listed, tuple(found))


def misplaced_stops(walks: Iterable[Walk], points: Mapping[str, Point]) -> Iterator[Misplaced]:
    """The same for the walks' stops, at which the heading is free."""
    for walk in walks:
        with suppress(InputError, OSError):
            for name, place in (walk.info.stops or {}).items():
                listed = points.get(name)
                if not (listed and place.is_on(listed.place)):
                    found = tuple(point for point in points.values() if place.is_on(point.place))
                    if (listed or found) and (walk.path / STOPS_FILE).exists():
                        yield Misplaced(walk.path, name, True, walk.role, place, listed, found)


def how_to_settle(takes: Sequence[Misplaced]) -> str:
    """The command that ends the disagreement."""
    corrected = "if the table is right, run `rigd takes settle --trust table`"
    if not any(take.listed for take in takes):
        return "as points were renumbered, run `rigd takes settle --trust takes`"
    if not any(take.found for take in takes):
        return f"{corrected}; else undo its change"
    return f"if points were renumbered, run `rigd takes settle --trust takes`; {corrected}"


def refuse_misplaced(takes: Sequence[Misplaced]) -> None:
    """Whichever is wrong, the table or the take, a model or a score made from both would be."""
    if takes:
        more = [f"and {len(takes) - _MOST_NAMED} more"] if takes[_MOST_NAMED:] else []
        lines = [*map(str, takes[:_MOST_NAMED]), *more, how_to_settle(takes)]
        raise InputError("\n  ".join([f"takes and {POINTS_FILE} disagree:", *lines]))
