"""A floor of offices along a corridor, and the furniture in it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from tools.sim.floors import materials
from tools.sim.floors.materials import Material, Random, Texture
from tools.sim.floors.scene import Face, Scene

_HEIGHT_M, _DOOR_WIDTH_M, _DOOR_HEIGHT_M, _WALL_M = 2.8, 0.9, 2.05, 0.06
_UP = np.array([0, 0, 1.0])


@dataclass(frozen=True)
class Wall:
    """A room's wall, from its left end as seen from within."""

    start: Any
    along: Any
    length_m: float

    def at(self, along_m: float, out_m: float, height_m: float) -> Any:
        inward = np.cross(self.along, _UP)
        return self.start + along_m * self.along + out_m * inward + height_m * _UP

    def panel(self, span_m: Any, heights_m: Any, out_m: float, *look: Any) -> Face:
        corner = self.at(span_m[0], out_m, heights_m[1])
        return Face(corner, self.along * np.ptp(span_m), -_UP * np.ptp(heights_m), *look)


def box(centre: Any, along: Any, size: Any, texture: Texture, *repeat_m: float) -> list[Face]:
    """Standing on `centre`, with its width `along`. It has no bottom."""
    wide, deep, up = along * size[0] / 2, np.cross(along, _UP) * size[1] / 2, _UP * size[2]
    sides = [(wide, deep), (-deep, wide), (-wide, -deep), (deep, -wide)]
    faces = [Face(centre + up - a + b, 2 * a, -up, texture, *repeat_m) for a, b in sides]
    return [*faces, Face(centre + up - wide - deep, 2 * wide, 2 * deep, texture, *repeat_m)]


class Building:
    """The walls, doors and lamps. `rooms` holds each room's low and high corner."""

    def __init__(self, random: Random, smallest_room_m: float) -> None:
        self.rooms = []
        rows = np.cumsum([0, *random.uniform((3.6, 2.0, 2.2), (5, 3.6, 3.5))])
        length_m = random.uniform(12, 16)
        for row, (low, high) in enumerate(pairwise(rows)):
            most = 1 if row == 1 else int(length_m / smallest_room_m)
            widths = random.uniform(1, 1.6, random.integers((most + 1) // 2, most + 1))
            ends = np.cumsum([0, *widths]) * length_m / widths.sum()
            self.rooms += [np.array([(a, low), (b, high)]) for a, b in pairwise(ends)]
        self._doors = [
            (random.uniform(a[0] + 0.3, b[0] - 1.3), b[1] if a[1] == 0 else a[1], random.random())
            for a, b in self.rooms
            if a[1] != rows[1]
        ]
        self._paint, self._ceiling, self._door, self._lamp = (
            make(random)
            for make in (materials.paint, materials.tile, materials.wood, materials.lamp)
        )
        flooring = random.random()
        self._floor = (materials.tile if flooring < 0.6 else materials.cloth)(random)
        self._plain_carpet = 0.6 <= flooring < 0.92  # whose pattern never repeats
        self._outside = materials.skyline(random) if random.random() < 0.5 else None

    def walls(self, room: Any) -> Iterator[tuple[Wall, list[tuple[float, str]]]]:
        """Each with its openings: where they start, and "open", "shut" or "window"."""
        (left, low), (right, high) = room + np.array([[_WALL_M], [-_WALL_M]])
        corners = np.array([(left, high, 0), (right, high, 0), (right, low, 0), (left, low, 0)])
        for start, end in zip(corners, np.roll(corners, -1, 0), strict=True):
            length_m = float(np.linalg.norm(end - start))
            wall = Wall(start, (end - start) / length_m, length_m)
            openings = [
                (abs(x + _DOOR_WIDTH_M / 2 - start[0]) - _DOOR_WIDTH_M / 2, state)
                for x, y, chance in self._doors
                for state in ["open" if chance < 0.4 else "shut"]
                if wall.along[0] and abs(y - start[1]) < 2 * _WALL_M and left < x < right
            ]
            if self._outside is not None and start[1] == end[1] == _WALL_M:
                openings = [(at, "window") for at in np.arange(0.8, length_m - 1.2, 2.6)]
            yield wall, sorted(openings)

    def faces(self) -> Iterator[Face]:
        (long, wide), x, y = self.rooms[-1][1], *np.eye(3)[:2]
        if self._plain_carpet:
            random, colour = np.random.default_rng(0), self._floor.mean((0, 1))
            for at in np.mgrid[:long:2, 2 : wide + 2 : 2].reshape(2, -1).T:
                yield Face((*at, 0), 2 * x, -2 * y, materials.mottled(random, colour, 0.08))
        else:
            yield Face(wide * y, long * x, -wide * y, self._floor, 0.6)
        yield Face(_HEIGHT_M * _UP, long * x, wide * y, self._ceiling, 0.6)
        if self._outside is not None:
            yield Face(np.array([150, -40, 40]), -300 * x, -80 * _UP, self._outside, 80)
        for room in self.rooms:
            for at in np.mgrid[1.2:20:2.4, 1.2:20:2.4].reshape(2, -1).T + room[0]:
                if (at + 0.7 < room[1]).all():
                    yield Face((*at, _HEIGHT_M - 0.01), 0.6 * x, 0.6 * y, self._lamp)
            for wall, openings in self.walls(room):
                yield from self._wall_faces(wall, openings)

    def _wall_faces(self, wall: Wall, openings: list[tuple[float, str]]) -> Iterator[Face]:
        edges = [0, *(at + n * _DOOR_WIDTH_M for at, _ in openings for n in (0, 1)), wall.length_m]
        for span in zip(edges[::2], edges[1::2], strict=True):
            yield wall.panel(span, (0, _HEIGHT_M), 0, self._paint, 2.0)
        for at, state in openings:
            span = at, at + _DOOR_WIDTH_M
            yield wall.panel(span, (_DOOR_HEIGHT_M, _HEIGHT_M), 0, self._paint, 2.0)
            if state == "shut":
                yield wall.panel(span, (0, _DOOR_HEIGHT_M), 0, self._door)
            elif state == "window":
                yield wall.panel(span, (0, 0.9), 0, self._paint, 2.0)


class Furnishing:
    """One way to furnish a building. All ways draw on the same stock of desks and lockers."""

    def __init__(self, building: Building, stock_seed: int, seed: int, fullness: float) -> None:
        self._building, self._seed, self._fullness = building, seed, fullness
        random = np.random.default_rng(stock_seed)
        kinds = materials.wood, materials.cloth, materials.screen, materials.locker
        self._stock: dict[Material, Texture] = {make: make(random) for make in kinds}

    def scene(self, changed_share: float, people_xy: Any = ()) -> Scene:
        """With this share of the loose things moved or replaced, and dimmer if any are."""
        faces, random = list(self._building.faces()), np.random.default_rng(self._seed)
        for room in self._building.rooms:
            for wall, openings in self._building.walls(room):
                for at in np.arange(0.9, wall.length_m - 0.8, 1.5):
                    seeds, changed = random.integers(2**32, size=2), random.random()
                    lasting = np.random.default_rng(seeds[0])
                    loose = np.random.default_rng([seeds[1], changed < changed_share])
                    if all(abs(at - start - _DOOR_WIDTH_M / 2) > 1.15 for start, _ in openings):
                        faces += self._bay(wall, at, np.ptp(room, axis=0).min() > 3, lasting, loose)
        for x, y in people_xy:
            clothes = materials.cloth(random)
            faces += box(np.array([x, y, 0]), np.eye(3)[0], (0.42, 0.28, 1.72), clothes, 0.9)
        return Scene(faces, 0.7 if changed_share else 1.0)

    def _bay(
        self, wall: Wall, at: float, roomy: bool, lasting: Random, loose: Random
    ) -> list[Face]:
        """What stands and hangs along 1.5 m of wall."""
        kind = lasting.choice(["desk", "lockers", "shelf", "board"], p=[0.4, 0.15, 0.1, 0.35])
        if lasting.random() > self._fullness:
            return []
        if roomy and kind == "lockers":
            door = self._stock[materials.locker]
            centres = [wall.at(at + shift, 0.23, 0) for shift in (-0.42, 0, 0.42)]
            return [face for c in centres for face in box(c, wall.along, (0.42, 0.45, 1.85), door)]
        if kind == "shelf":
            return box(wall.at(at, 0.16, 0), wall.along, (1, 0.3, 1.8), materials.books(lasting))
        faces = self._desk(wall, at, loose) if roomy and kind == "desk" else []
        if kind == "board" and lasting.random() < 0.5:
            span = at - 0.7, at + 0.7
            faces.append(wall.panel(span, (1, 2), 0.02, materials.whiteboard(loose)))
        elif not faces or lasting.random() < 0.3:
            left, low = lasting.uniform((at - 0.6, 1.15), (at, 1.4))
            faces.append(
                wall.panel((left, left + 0.6), (low, low + 0.85), 0.01, materials.poster(loose))
            )
        return faces

    def _desk(self, wall: Wall, at: float, loose: Random) -> list[Face]:
        wood, cloth, screen = (
            self._stock[make] for make in (materials.wood, materials.cloth, materials.screen)
        )
        faces = box(wall.at(at, 0.33, 0.71), wall.along, (1.35, 0.65, 0.04), wood)
        for shift in (-0.65, 0.65):
            faces += box(wall.at(at + shift, 0.33, 0), wall.along, (0.04, 0.6, 0.71), wood)
        shifts, turn = loose.uniform(-0.35, 0.35, 3), loose.normal(0, 0.4)
        askew = wall.along * np.cos(turn) + np.cross(wall.along, _UP) * np.sin(turn)
        faces += box(wall.at(at + shifts[0], 0.15, 0.85), wall.along, (0.52, 0.04, 0.32), screen)
        faces += box(wall.at(at + shifts[1], 0.6, 0.42), askew, (0.45, 0.45, 0.07), cloth, 0.6)
        faces += box(wall.at(at + shifts[1], 0.82, 0.5), askew, (0.44, 0.06, 0.48), cloth, 0.6)
        clutter = loose.uniform(0.1, 0.28, 3), materials.poster(loose)
        return faces + box(wall.at(at + 1.5 * shifts[2], 0.4, 0.75), askew, *clutter)
