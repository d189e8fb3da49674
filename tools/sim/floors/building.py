"""The surfaces of a floor plan, and the furniture in it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tools.sim.floors import materials
from tools.sim.floors.materials import Material, Random, Texture
from tools.sim.floors.plans import UP, WALL_M, Plan, Wall
from tools.sim.floors.scene import Face, Scene

_HEIGHT_M, _DOOR_HEIGHT_M = 2.8, 2.05
FACES_OF_A_BOX = 5


def _panel(wall: Wall, span_m: Any, heights_m: Any, out_m: float, *look: Any) -> Face:
    corner = wall.at(span_m[0], out_m, heights_m[1])
    return Face(corner, wall.along * np.ptp(span_m), -UP * np.ptp(heights_m), *look)


def box(centre: Any, along: Any, size: Any, texture: Texture, *repeat_m: float) -> list[Face]:
    """Standing on `centre`, with its width `along`. It has no bottom."""
    wide, deep, up = along * size[0] / 2, np.cross(along, UP) * size[1] / 2, UP * size[2]
    sides = [(wide, deep), (-deep, wide), (-wide, -deep), (deep, -wide)]
    faces = [Face(centre + up - a + b, 2 * a, -up, texture, *repeat_m) for a, b in sides]
    return [*faces, Face(centre + up - wide - deep, 2 * wide, 2 * deep, texture, *repeat_m)]


class Building:
    """The walls, doors and lamps."""

    def __init__(self, plan: Plan, random: Random) -> None:
        self.plan = plan
        self._paint, self._ceiling, self._door, self._lamp = (
            make(random)
            for make in (materials.paint, materials.tile, materials.door, materials.lamp)
        )
        flooring = random.random()
        self._floor = (materials.tile if flooring < 0.6 else materials.cloth)(random)
        self._plain_carpet = 0.6 <= flooring < 0.92  # whose pattern never repeats
        self._outside = materials.skyline(random) if random.random() < 0.5 else None

    def walls(self, room: Any) -> Iterator[Wall]:
        return self.plan.walls(room, windows=self._outside is not None)

    def faces(self) -> Iterator[Face]:
        (long, wide), x, y = self.plan.size, *np.eye(3)[:2]
        if self._plain_carpet:
            random, colour = np.random.default_rng(0), self._floor.mean((0, 1))
            for at in np.mgrid[:long:2, 2 : wide + 2 : 2].reshape(2, -1).T:
                yield Face((*at, 0), 2 * x, -2 * y, materials.mottled(random, colour, 0.08))
        else:
            yield Face(wide * y, long * x, -wide * y, self._floor, 0.6)
        yield Face(_HEIGHT_M * UP, long * x, wide * y, self._ceiling, 0.6)
        if self._outside is not None:
            yield Face(np.array([150, -40, 40]), -300 * x, -80 * UP, self._outside, 80)
        for room in self.plan.rooms.values():
            for at in np.mgrid[1.2:20:2.4, 1.2:20:2.4].reshape(2, -1).T + room[0]:
                if (at + 0.7 < room[1]).all():
                    yield Face((*at, _HEIGHT_M - 0.01), 0.6 * x, 0.6 * y, self._lamp)
            for wall in self.walls(room):
                yield from self._wall_faces(wall)

    def _wall_faces(self, wall: Wall) -> Iterator[Face]:
        for span in wall.solid_spans():
            yield _panel(wall, span, (0, _HEIGHT_M), 0, self._paint, 2.0)
        for span, state in wall.openings:
            if state != "passage":
                yield _panel(wall, span, (_DOOR_HEIGHT_M, _HEIGHT_M), 0, self._paint, 2.0)
            if state == "shut":
                yield _panel(wall, span, (0, _DOOR_HEIGHT_M), 0, self._door)
                continue
            if state == "window":
                yield _panel(wall, span, (0, 0.9), 0, self._paint, 2.0)
            # The jambs and the lintel, as far as the middle of the wall.
            start, end = (wall.at(at, 0, _HEIGHT_M) for at in span)
            back, down = -WALL_M * wall.inward, -_HEIGHT_M * UP
            yield Face(start, back, down, self._paint, 2.0)
            yield Face(end + back, -back, down, self._paint, 2.0)
            if state != "passage":
                yield Face(wall.at(span[0], 0, _DOOR_HEIGHT_M), end - start, back, self._paint, 2.0)


class Furnishing:
    """One way to furnish a building. All ways draw on the same stock of desks and lockers."""

    def __init__(self, building: Building, stock_seed: int, seed: int, fullness: float) -> None:
        self._building, self._seed, self._fullness = building, seed, fullness
        random = np.random.default_rng(stock_seed)
        kinds = materials.wood, materials.cloth, materials.screen, materials.locker
        self._stock: dict[Material, Texture] = {make: make(random) for make in kinds}

    def scene(self, changed_share: float, people_xy: Any = ()) -> Scene:
        """With this share of the loose things moved or replaced, and dimmer if any are.

        The people's boxes are its last faces.
        """
        faces, random = list(self._building.faces()), np.random.default_rng(self._seed)
        plan = self._building.plan
        for name, room in plan.rooms.items():
            for wall in self._building.walls(room):
                for at in np.arange(0.9, wall.length_m - 0.8, 1.5):
                    seeds, changed = random.integers(2**32, size=2), random.random()
                    lasting = np.random.default_rng(seeds[0])
                    loose = np.random.default_rng([seeds[1], changed < changed_share])
                    if any(start - 0.7 <= at <= end + 0.7 for (start, end), _ in wall.openings):
                        continue
                    if name in plan.plain:
                        faces += self._plain_bay(wall, at, lasting, loose)
                    else:
                        faces += self._bay(wall, at, np.ptp(room, axis=0).min() > 3, lasting, loose)
        for x, y in people_xy:
            clothes = materials.cloth(random)
            faces += box(np.array([x, y, 0]), np.eye(3)[0], (0.42, 0.28, 1.72), clothes, 0.9)
        return Scene(faces, 0.7 if changed_share else 1.0)

    def _plain_bay(self, wall: Wall, at: float, lasting: Random, loose: Random) -> list[Face]:
        kind = lasting.choice(["nothing", "lockers", "poster"], p=[0.7, 0.15, 0.15])
        if kind == "poster":
            return [_panel(wall, (at - 0.3, at + 0.3), (1.2, 2.05), 0.01, materials.poster(loose))]
        return self._lockers(wall, at, 0.3) if kind == "lockers" else []

    def _lockers(self, wall: Wall, at: float, depth_m: float) -> list[Face]:
        size, door = (0.42, depth_m, 1.85), self._stock[materials.locker]
        centres = [wall.at(at + shift, depth_m / 2 + 0.005, 0) for shift in (-0.42, 0, 0.42)]
        return [face for centre in centres for face in box(centre, wall.along, size, door)]

    def _bay(
        self, wall: Wall, at: float, roomy: bool, lasting: Random, loose: Random
    ) -> list[Face]:
        """What stands and hangs along 1.5 m of wall."""
        kind = lasting.choice(["desk", "lockers", "shelf", "board"], p=[0.4, 0.15, 0.1, 0.35])
        if lasting.random() > self._fullness:
            return []
        if roomy and kind == "lockers":
            return self._lockers(wall, at, 0.45)
        if kind == "shelf":
            return box(wall.at(at, 0.16, 0), wall.along, (1, 0.3, 1.8), materials.books(lasting))
        faces = self._desk(wall, at, loose) if roomy and kind == "desk" else []
        if kind == "board" and lasting.random() < 0.5:
            span = at - 0.7, at + 0.7
            faces.append(_panel(wall, span, (1, 2), 0.02, materials.whiteboard(loose)))
        elif not faces or lasting.random() < 0.3:
            left, low = lasting.uniform((at - 0.6, 1.15), (at, 1.4))
            faces.append(
                _panel(wall, (left, left + 0.6), (low, low + 0.85), 0.01, materials.poster(loose))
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
        askew = wall.along * np.cos(turn) + wall.inward * np.sin(turn)
        faces += box(wall.at(at + shifts[0], 0.15, 0.85), wall.along, (0.52, 0.04, 0.32), screen)
        faces += box(wall.at(at + shifts[1], 0.6, 0.42), askew, (0.45, 0.45, 0.07), cloth, 0.6)
        faces += box(wall.at(at + shifts[1], 0.82, 0.5), askew, (0.44, 0.06, 0.48), cloth, 0.6)
        clutter = loose.uniform(0.1, 0.28, 3), materials.poster(loose)
        return faces + box(wall.at(at + 1.5 * shifts[2], 0.4, 0.75), askew, *clutter)
