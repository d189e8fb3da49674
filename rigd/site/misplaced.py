"""Takes that were recorded somewhere else than `points.csv` now says."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rigd.errors import InputError
from rigd.site.points import POINTS_FILE, Place, Point, Role
from rigd.site.take_info import read_info

_MOST_NAMED = 10


@dataclass(frozen=True)
class Misplaced:
    path: Path
    role: Role
    recorded: Place
    listed: Point | None  # what the table has under the take's name
    found: tuple[Point, ...]  # what it has where the take was recorded, the likeliest first

    def __str__(self) -> str:
        now = f"puts {self.path.name!r} at {self.listed.place}" if self.listed else "lacks its id"
        there = f", and has {self.found[0].id!r} there" if self.found else ""
        name = f"{self.path.parent.name}/{self.path.name}"
        return f"{name} was recorded at {self.recorded}, but {POINTS_FILE} {now}{there}"


def find_misplaced(folders: Iterable[Path], points: Mapping[str, Point]) -> Iterator[Misplaced]:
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
                yield Misplaced(folder, role, place, listed, tuple(found))


def how_to_settle(takes: Sequence[Misplaced]) -> str:
    """The command that ends the disagreement."""
    corrected = "if the table is right, run `rigd takes settle --trust table`"
    if not any(take.found for take in takes):
        return f"{corrected}; else undo its change"
    return f"if points were renumbered, run `rigd takes settle --trust takes`; {corrected}"


def refuse_misplaced(takes: Sequence[Misplaced]) -> None:
    """Whichever is wrong, the table or the take, a model or a score made from both would be."""
    if takes:
        more = [f"and {len(takes) - _MOST_NAMED} more"] if takes[_MOST_NAMED:] else []
        lines = [*map(str, takes[:_MOST_NAMED]), *more, how_to_settle(takes)]
        raise InputError("\n  ".join([f"takes and {POINTS_FILE} disagree:", *lines]))
