"""Lay marks out in rooms of any shape."""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import affinity

from rigd.errors import InputError
from rigd.site.config import Room
from rigd.site.points import MAX_MARKS, Point

_WALL_CLEARANCE_M = 0.5  # the trolley must fit
_ROUNDING_M = 1e-6
_SHIFTS = (0, 0.25, 0.5, 0.75)  # of the grid, in spacings; it is tried at each
_MOST_GRID_PLACES = 100 * MAX_MARKS  # over a room's bounding box

Places = NDArray[np.float64]  # (n, 2)


def grid_of_marks(rooms: Sequence[Room], spacing_m: float) -> list[Point]:
    """Marks clear of each room's walls, numbered so that the rig snakes along the rows."""
    places: list[tuple[float, float]] = []
    for room in rooms:
        marks = _marks_in(shapely.Polygon(room.outline), spacing_m)
        if marks is None or len(places) + len(marks) > MAX_MARKS:
            raise InputError(
                f"room {room.name!r} brings the marks over the limit of {MAX_MARKS}; is it given in"
                " metres? Else widen --spacing, or make a site of each floor or wing"
            )
        places += [(round(x, 3) + 0.0, round(y, 3) + 0.0) for x, y in marks.tolist()]
    return [Point(id=str(n), x=x, y=y) for n, (x, y) in enumerate(dict.fromkeys(places), 1)]


def check_outline(room: Room) -> None:
    outline = shapely.Polygon(room.outline)
    if not (outline.is_valid and outline.area):
        raise InputError(
            f"room {room.name!r}: its walls cross, or enclose nothing; give the corners in"
            " their order round the room"
        )


def _marks_in(outline: shapely.Polygon, spacing_m: float) -> Places | None:
    """On a grid along the longest wall. None if there would be far too many."""
    walls = np.diff(shapely.get_coordinates(outline), axis=0)
    dx, dy = walls[np.hypot(*walls.T).argmax()]
    turn_deg = (math.degrees(math.atan2(dy, dx)) + 45) % 90 - 45
    room = affinity.rotate(outline, -turn_deg, origin=(0, 0))
    left, bottom, right, top = room.bounds
    if (1 + (right - left) / spacing_m) * (1 + (top - bottom) / spacing_m) > _MOST_GRID_PLACES:
        return None
    # A room that is too narrow for the clearance gets marks along its middle.
    clearance_m = min(_WALL_CLEARANCE_M, 0.99 * shapely.maximum_inscribed_circle(room).length)
    free = room.buffer(_ROUNDING_M - clearance_m)
    xs, ys = _centred(left, right, spacing_m), _centred(bottom, top, spacing_m)
    shifts = np.array([(x, y) for y in _SHIFTS for x in _SHIFTS]) * spacing_m
    grid = np.stack(np.meshgrid(xs, ys), -1).reshape(-1, 2)
    grids = [moved[shapely.contains_xy(free, moved)] for moved in grid + shifts[:, None]]
    if len(marks := max(grids, key=len)) > MAX_MARKS:
        return None
    marks = _with_gaps_filled(marks, np.concatenate(grids), spacing_m)
    marks = _snaking(marks) if len(marks) else shapely.get_coordinates(free.representative_point())
    turned_back = affinity.rotate(shapely.multipoints(marks), turn_deg, origin=(0, 0))
    return np.asarray(shapely.get_coordinates(turned_back))


def _centred(low: float, high: float, spacing_m: float) -> NDArray[np.float64]:
    """One more at the low end than fit, as the grid is shifted upwards."""
    gaps = math.floor(max(high - low - 2 * _WALL_CLEARANCE_M, 0) / spacing_m + 1e-9)
    return (low + high - gaps * spacing_m) / 2 + np.arange(-1, gaps + 1) * spacing_m


def _with_gaps_filled(marks: Places, candidates: Places, spacing_m: float) -> Places:
    """A narrow wing may lie between the grid's lines; it gets a row of a shifted grid."""
    for place in candidates:
        if not (np.hypot(*(marks - place).T) < spacing_m - _ROUNDING_M).any():
            marks = np.vstack([marks, place])
    return marks


def _snaking(marks: Places) -> Places:
    rows = np.unique(marks[:, 1].round(3), return_inverse=True)[1]
    return marks[np.lexsort((marks[:, 0] * (-1) ** rows, rows))]
