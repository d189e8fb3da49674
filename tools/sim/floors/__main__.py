"""Write rendered floors as sites: python -m tools.sim.floors OUT

Beside `reference`, each has the test surveys `between`, `later` (any heading, some things changed),
`rearranged` (most things changed, people about), `walk` (one take a step) and `elsewhere` (the
same building, furnished anew). They hold no Wi-Fi.
"""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import click
import cv2
import numpy as np

from tools.sim.floors import CASUAL, FLOORS
from tools.sim.floors.building import Building, Furnishing
from tools.sim.floors.materials import Random
from tools.sim.floors.scene import Scene
from tools.sim.rooms import FakeRig

_TAKES = {"between": 16, "later": 40, "elsewhere": 20}
# Of the chairs, clutter and posters: how many have changed since the survey.
_LATER_SHARE, _WALK_SHARE, _REARRANGED_SHARES = 0.3, 0.6, (0.5, 0.6, 0.7, 0.8)
_LEG_STEPS = 12  # at five a second
_JPEG_SETTINGS = cv2.IMWRITE_JPEG_QUALITY, 80
_CLEARANCE_M, _ROOMY_CLEARANCE_M = 0.6, 1.1
_MARK_SCATTER = 0.015, 0.015, 3.0  # x, y, heading


@dataclass(frozen=True)
class _Soft:
    scene: Scene
    blur_px: float

    def render(self, origin: Any, directions: Any) -> Any:
        return cv2.GaussianBlur(self.scene.render(origin[:, 0], directions), (0, 0), self.blur_px)


def _free_floor(building: Building) -> list[Any]:
    """Each room's low and high corner, clear of the furniture."""
    return [
        room + np.array([[1], [-1]]) * (_ROOMY_CLEARANCE_M if roomy else _CLEARANCE_M)
        for room in building.rooms
        for roomy in [np.ptp(room, axis=0).min() > 3]
    ]


def _anywhere(areas: list[Any], count: int, random: Random) -> Any:
    sizes = np.array([np.prod(np.ptp(area, axis=0) + 0.5) for area in areas])
    chosen = np.array(areas)[random.choice(len(areas), count, p=sizes / sizes.sum())]
    places = random.uniform(chosen[:, 0], chosen[:, 1])
    return np.column_stack([places, random.uniform(-180, 180, count)])


def _grid(areas: list[Any]) -> Any:
    """1.2 m apart, all facing one way."""
    marks = []
    for area in areas:
        steps = np.round(np.ptp(area, axis=0) / 1.2 - 0.2)
        first = area.mean(0) - 0.6 * steps
        marks += [(*(first + 1.2 * np.array(at)), 0) for at in np.ndindex(*steps.astype(int) + 1)]
    return np.array(marks)


def _scattered(areas: list[Any], random: Random) -> Any:
    """About 1.5 m apart, each facing its own way."""
    marks = _anywhere(areas, 1, random)
    for mark in _anywhere(areas, 400, random):
        if np.linalg.norm(marks[:, :2] - mark[:2], axis=1).min() > 1.3:
            marks = np.vstack([marks, mark])
    return marks[np.lexsort((marks[:, 0], marks[:, 1] // 2))]


def _walk(areas: list[Any], random: Random) -> Any:
    """Three legs. Between them the rig is carried off: first by two tiles, then to anywhere."""
    area = max(areas, key=lambda area: np.ptp(area[:, 0]))
    y, heading, turn = random.uniform((area[0, 1], -180, -8), (area[1, 1], 180, 8))
    steps = np.arange(2 * _LEG_STEPS)
    x = area[0, 0] + 0.15 * steps + 1.2 * (steps >= _LEG_STEPS)
    start, end = _anywhere([areas[random.integers(len(areas))]], 2, random)
    share = min(0.15 * _LEG_STEPS / np.linalg.norm((end - start)[:2]), 1) * np.array([1, 1, 0.3])
    last = np.linspace(start, start + share * (end - start), _LEG_STEPS)
    return np.vstack([np.column_stack([x, y + 0 * x, heading + turn * steps]), last])


def _record(site: Path, survey: str, typed: Any, rig: Any, seen: _Soft, rows: list[str]) -> None:
    """Write a take for each pose, and add its row of points.csv."""
    marked = survey == "reference"
    for x, y, heading in typed:
        take = site / "surveys" / survey / str(len(rows))
        take.mkdir(parents=True)
        rows.append(f"{take.name},{x:.4f},{y:.4f},{survey if marked else 'test'},{heading:.2f}")
        pose = rig.random.normal((x, y, heading), np.multiply(_MARK_SCATTER, marked))
        for camera, view in zip(rig.cameras, rig.views(seen, *pose), strict=True):
            pixels = view.colour(rig.size[0])[..., ::-1]
            cv2.imwrite(str(take / f"{camera.name}_000.jpg"), pixels, _JPEG_SETTINGS)


def write_floor(out: Path, number: int) -> None:
    random, casual = np.random.default_rng(number), number in CASUAL
    building = Building(random, smallest_room_m=3 if casual else 7)
    fullness, areas = random.uniform(0.55, 0.95), _free_floor(building)
    own, other = (Furnishing(building, number, 2 * number + n, fullness) for n in (0, 1))
    rig = FakeRig(
        fov_deg=round(random.uniform(*(75, 92) if casual else (60, 78))),
        size=(640, 480),
        radius_m=random.uniform(0, 0.12),
        focal_error=random.uniform(-0.04, 0.04),
        random=random,
    )
    poses = {"reference": _scattered(areas, random) if casual else _grid(areas)}
    poses |= {survey: _anywhere(areas, count, random) for survey, count in _TAKES.items()}
    poses["between"][:, 2] *= casual
    site, blur_px = out / f"floor{number:02}", 1.2 if casual else 0.3
    rows = ["id,x,y,role,heading_deg"]
    for survey, typed in poses.items():
        scene = (other if survey == "elsewhere" else own).scene(_LATER_SHARE * (survey == "later"))
        _record(site, survey, typed, rig, _Soft(scene, blur_px), rows)
    rig.random = random = np.random.default_rng([number, 1])
    for share in _REARRANGED_SHARES:
        typed, people = _anywhere(areas, 8, random), _anywhere(areas, 10, random)[:, :2]
        clear = np.linalg.norm(people[:, None] - typed[:, :2], axis=2).min(1) > _CLEARANCE_M
        scene = own.scene(share, people[clear])
        _record(site, "rearranged", typed, rig, _Soft(scene, blur_px), rows)
    rig.random = random = np.random.default_rng([number, 2])
    _record(site, "walk", _walk(areas, random), rig, _Soft(own.scene(_WALK_SHARE), blur_px), rows)
    tables = [
        f'[[cameras]]\nname = "{c.name}"\nyaw_deg = {c.yaw_deg}\nfov_deg = {c.fov_deg}'
        for c in rig.cameras
    ]
    (site / "site.toml").write_text("\n\n".join([f'name = "{site.name}"', *tables]) + "\n")
    (site / "points.csv").write_text("\n".join(rows) + "\n")


@click.command()
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
def main(out: Path) -> None:
    with ProcessPoolExecutor(initializer=cv2.setNumThreads, initargs=(1,)) as pool:
        list(pool.map(partial(write_floor, out), range(FLOORS)))


if __name__ == "__main__":
    main()
