"""Floors that a standing rig surveyed, without Wi-Fi.

Beside `reference`, each has the test surveys `between`, `later` (any heading, some things changed),
`rearranged` (most things changed, people about), `walk` (one take a step) and `elsewhere` (the
same building, furnished anew).
"""

from pathlib import Path
from typing import Any

import numpy as np

from tools.sim.floors import CASUAL
from tools.sim.floors.building import Building, Furnishing
from tools.sim.floors.materials import Random
from tools.sim.floors.places import anywhere, grid, scattered
from tools.sim.floors.plans import offices
from tools.sim.floors.recorder import Recorder, Sensor
from tools.sim.rooms import FakeRig

_TAKES = {"between": 16, "later": 40, "elsewhere": 20}
# Of the chairs, clutter and posters: how many have changed since the survey.
_LATER_SHARE, _WALK_SHARE, _REARRANGED_SHARES = 0.3, 0.6, (0.5, 0.6, 0.7, 0.8)
_LEG_STEPS = 12  # at five a second
_NEAREST_PERSON_M = 0.6


def _walk(areas: list[Any], random: Random) -> Any:
    """Three legs. Between them the rig is carried off: first by two tiles, then to anywhere."""
    area = max(areas, key=lambda area: np.ptp(area[:, 0]))
    y, heading, turn = random.uniform((area[0, 1], -180, -8), (area[1, 1], 180, 8))
    steps = np.arange(2 * _LEG_STEPS)
    x = area[0, 0] + 0.15 * steps + 1.2 * (steps >= _LEG_STEPS)
    start, end = anywhere([areas[random.integers(len(areas))]], 2, random)
    share = min(0.15 * _LEG_STEPS / np.linalg.norm((end - start)[:2]), 1) * np.array([1, 1, 0.3])
    last = np.linspace(start, start + share * (end - start), _LEG_STEPS)
    return np.vstack([np.column_stack([x, y + 0 * x, heading + turn * steps]), last])


def write_standing_floor(site: Path, number: int) -> None:
    random, casual = np.random.default_rng(number), number in CASUAL
    plan = offices(random, smallest_room_m=3 if casual else 7)
    building, areas = Building(plan, random), [plan.free_floor(name) for name in plan.rooms]
    fullness = random.uniform(0.55, 0.95)
    own, other = (Furnishing(building, number, 2 * number + n, fullness) for n in (0, 1))
    rig = FakeRig(
        fov_deg=round(random.uniform(*(75, 92) if casual else (60, 78))),
        size=(640, 480),
        radius_m=random.uniform(0, 0.12),
        focal_error=random.uniform(-0.04, 0.04),
        random=random,
    )
    poses = {"reference": scattered(areas, random) if casual else grid(areas, 1.2)}
    poses |= {survey: anywhere(areas, count, random) for survey, count in _TAKES.items()}
    poses["between"][:, 2] *= casual
    recorder = Recorder(site, rig, Sensor(softness_px=1.2 if casual else 0.3))
    for survey, typed in poses.items():
        scene = (other if survey == "elsewhere" else own).scene(_LATER_SHARE * (survey == "later"))
        recorder.takes(survey, typed, scene)
    for share in _REARRANGED_SHARES:
        typed, people = anywhere(areas, 8, random), anywhere(areas, 10, random)[:, :2]
        clear = np.linalg.norm(people[:, None] - typed[:, :2], axis=2).min(1) > _NEAREST_PERSON_M
        recorder.takes("rearranged", typed, own.scene(share, people[clear]))
    recorder.takes("walk", _walk(areas, random), own.scene(_WALK_SHARE))
    recorder.describe()
