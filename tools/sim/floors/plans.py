"""Floor plans: rectangular rooms, and the openings in their walls."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from tools.sim.floors.materials import Random

WALL_M = 0.06  # from a wall's middle to its surface
UP = np.array([0, 0, 1.0])
_DOOR_M = 0.9
_CLEARANCE_M, _ROOMY_CLEARANCE_M = 0.6, 1.1

Span = tuple[float, float]


@dataclass(frozen=True)
class Opening:
    x: float
    y: float
    state: str  # a door that is "open" or "shut", or a "passage" as high as the ceiling
    width_m: float = _DOOR_M


@dataclass(frozen=True)
class Wall:
    """A room's wall, from its left end as seen from within."""

    start: Any
    along: Any
    length_m: float
    openings: list[tuple[Span, str]]  # each with its state, which may also be "window"

    @property
    def inward(self) -> Any:
        return np.array([self.along[1], -self.along[0], 0])

    def at(self, along_m: float, out_m: float, height_m: float) -> Any:
        return self.start + along_m * self.along + out_m * self.inward + height_m * UP

    def solid_spans(self) -> list[Span]:
        edges = [0, *(at for span, _ in self.openings for at in span), self.length_m]
        return [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if b - a > 1e-6]


@dataclass(frozen=True)
class Plan:
    rooms: dict[str, Any]  # each one's low and high corner
    openings: list[Opening]
    plain: tuple[str, ...] = ()  # the rooms that are all but bare

    @property
    def size(self) -> Any:
        return np.max(list(self.rooms.values()), axis=(0, 1))

    def free_floor(self, name: str) -> Any:
        """The low and high corner of what is clear of the furniture."""
        room = self.rooms[name]
        clearance_m = _ROOMY_CLEARANCE_M if np.ptp(room, axis=0).min() > 3 else _CLEARANCE_M
        return room + np.array([[clearance_m], [-clearance_m]])

    def walls(self, room: Any, windows: bool = False) -> Iterator[Wall]:
        """Any windows are in the floor's south front."""
        (left, low), (right, high) = room + np.array([[WALL_M], [-WALL_M]])
        corners = np.array([(left, high, 0), (right, high, 0), (right, low, 0), (left, low, 0)])
        for start, end in zip(corners, np.roll(corners, -1, 0), strict=True):
            length_m = float(np.linalg.norm(end - start))
            along, openings = (end - start) / length_m, []
            for opening in self.openings:
                offset = np.array([opening.x, opening.y, 0]) - start
                at, half = offset @ along, opening.width_m / 2
                if 0 < at < length_m and np.linalg.norm(offset - at * along) < 2 * WALL_M:
                    openings.append(((at - half, at + half), opening.state))
            if windows and start[1] == end[1] == WALL_M:
                starts = np.arange(0.8, length_m - 1.2, 2.6)
                openings = [((at, at + _DOOR_M), "window") for at in starts]
            yield Wall(start, along, length_m, sorted(openings))


def offices(random: Random, smallest_room_m: float) -> Plan:
    """Two rows of offices with a corridor between them. Most doors are shut."""
    rooms = []
    rows = np.cumsum([0, *random.uniform((3.6, 2.0, 2.2), (5, 3.6, 3.5))])
    length_m = random.uniform(12, 16)
    for row, (low, high) in enumerate(pairwise(rows)):
        most = 1 if row == 1 else int(length_m / smallest_room_m)
        widths = random.uniform(1, 1.6, random.integers((most + 1) // 2, most + 1))
        ends = np.cumsum([0, *widths]) * length_m / widths.sum()
        rooms += [np.array([(a, low), (b, high)]) for a, b in pairwise(ends)]
    doors = [
        Opening(
            random.uniform(a[0] + 0.3, b[0] - 1.3) + _DOOR_M / 2,
            b[1] if a[1] == 0 else a[1],
            "open" if random.random() < 0.4 else "shut",
        )
        for a, b in rooms
        if a[1] != rows[1]
    ]
    return Plan({f"room{n + 1}": room for n, room in enumerate(rooms)}, doors)


def four_rooms(random: Random, ring: bool) -> Plan:
    """Rooms with open doors, on a furnished corridor or round a ring of plain ones."""
    south, wide, core, north = random.uniform((4.4, 2, 2, 4.4), (5, 2.3, 2.6, 5)).round(1)
    length = round(random.uniform(12.5, 13.5) if ring else random.uniform(15, 17), 1)
    top = south + wide + ring * (core + wide)
    rooms: dict[str, Any] = {}
    openings = []
    for row, low, high, door_y in ("south", 0, south, south), ("north", top, top + north, top):
        middle = round(length * random.uniform(0.45, 0.55), 1)
        rooms[f"{row}west"] = (0, low), (middle, high)
        rooms[f"{row}east"] = (middle, low), (length, high)
        west, east = random.uniform(1.8, 2.6, 2) + 1.2 * ring
        openings += [Opening(x, door_y, "open") for x in (west, length - east)]
    corridors: dict[str, Any] = {"corridor": ((0, south), (length, south + wide))}
    if ring:
        inner = south + wide, top - wide
        corridors["north corridor"] = (0, inner[1]), (length, top)
        for side, left in ("west", 0), ("east", length - wide):
            corridors[f"{side} passage"] = (left, inner[0]), (left + wide, inner[1])
            openings += [Opening(left + wide / 2, y, "passage", wide - 2 * WALL_M) for y in inner]
        # Half a turn about the core takes each of its doors to another.
        for x in np.arange(wide + 1, length - wide - 1, 2.9):
            openings += [Opening(x, inner[0], "shut"), Opening(length - x, inner[1], "shut")]
        openings += [Opening(0, south + wide / 2, "shut"), Opening(length, top - wide / 2, "shut")]
    corners = {name: np.array(room) for name, room in (rooms | corridors).items()}
    return Plan(corners, openings, tuple(corridors) if ring else ())
