"""The corners of the walks on a plan of four rooms. None but the extension enters the northwest."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tools.sim.floors.plans import Plan

UNSURVEYED = "northwest"


@dataclass(frozen=True)
class Routes:
    survey: list[Any]
    stops: list[int]  # indices into `survey`; a fifth is back at the first
    surveyed: list[str]
    errand: list[Any]  # against the survey's direction
    extension: list[Any]  # from the surveyed corridor into the unsurveyed room


def round_the_ring(plan: Plan) -> Routes:
    """Anticlockwise, through three rooms, and back to the start."""
    south, north = (plan.rooms[name][:, 1].mean() for name in ("corridor", "north corridor"))
    west, east = (plan.rooms[f"{side} passage"][:, 0].mean() for side in ("west", "east"))
    rooms = ["southwest", "southeast", "northeast"]
    first, second, third = (_tour(plan, name) for name in rooms)
    legs = [
        [(west + 0.9, south), *first, *first[1::-1], *second, *second[1::-1]],
        [(east - 0.9, south), (east, south), (east, north)],
        [(east - 0.9, north), *third, *third[1::-1]],
        [(west + 0.9, north), (west, north), (west, south)],
        [(west + 0.9, south)],
    ]
    return Routes(
        survey=[corner for leg in legs for corner in leg],
        stops=np.cumsum([0, *map(len, legs[:-1])]).tolist(),
        surveyed=[*rooms, *plan.plain],
        errand=[(west + 2, north), (east, north), (east, south), *second[:3]],
        extension=_extension(plan),
    )


def end_to_end(plan: Plan) -> Routes:
    """From one room along the corridor into another, passing no place twice."""
    first, last = _tour(plan, "southwest"), _tour(plan, "northeast")
    survey = [*first[::-1], *last]
    return Routes(
        survey=survey,
        stops=[0, len(first) - 1, len(first), len(survey) - 1],
        surveyed=["southwest", "corridor", "northeast"],
        errand=[*last[2::-1], *first[:3]],
        extension=_extension(plan),
    )


def _extension(plan: Plan) -> list[Any]:
    tour = _tour(plan, UNSURVEYED)
    return [np.add(tour[0], (4, 0)), *tour]


def _tour(plan: Plan, name: str) -> list[Any]:
    """From the corridor through the door, and past three corners of the room."""
    (left, low), (right, high) = plan.rooms[name]
    door = next(
        each
        for each in plan.openings
        if each.state == "open" and left < each.x < right and each.y in (low, high)
    )
    xs, ys = plan.free_floor(name).T + np.array([0.2, -0.2])
    this_side, other_side = sorted(xs, key=lambda x: abs(x - door.x))
    near, far = sorted(ys, key=lambda y: abs(y - door.y))
    outside = door.y - np.sign(near - door.y) * np.ptp(plan.rooms["corridor"][:, 1]) / 2
    corners = (this_side, far), (other_side, far), (other_side, near)
    return [(door.x, outside), (door.x, near), *corners]
