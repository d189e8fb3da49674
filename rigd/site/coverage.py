"""Which parts of the rooms a survey by walking has covered."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from rigd.site.floor import Floor

# About the way from the middle of a small room to its walls. Fixes grow worse beyond it.
REACH_M = 2.0
_SLIVER_M = 0.25  # half the width of a trolley, which can't stand in anything narrower
_STEP_M = 0.3  # places closer than this cover the same

Ring = list[tuple[float, float]]


@dataclass(frozen=True)
class Coverage:
    share: float  # of the rooms' area
    gaps: list[Ring]  # the outlines of what is not covered, and clockwise those of their holes


def coverage_of(floor: Floor) -> Coverage | None:
    """A place is covered if the survey came near it in the same room. Needs rooms and a path."""
    if not (floor.config.rooms and any(walk.pieces for walk in floor.walks)):
        return None
    rooms = shapely.make_valid([shapely.Polygon(room.outline) for room in floor.config.rooms])
    visited = _visited(floor)
    inside = [_thinned(visited[shapely.intersects_xy(room, visited)]) for room in rooms]
    discs = (shapely.buffer(shapely.points(places), REACH_M) for places in inside)
    near = shapely.intersection(rooms, [shapely.union_all(each) for each in discs])
    whole = shapely.union_all(rooms)
    gaps = whole.difference(shapely.union_all(near))
    gaps = gaps.buffer(-_SLIVER_M).buffer(_SLIVER_M, join_style="mitre").intersection(whole)
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(gaps)))
    return Coverage(
        1 - gaps.area / whole.area if whole.area else 1.0,
        [[(round(x, 2), round(y, 2)) for x, y in ring.coords] for ring in rings],
    )


def _visited(floor: Floor) -> NDArray[np.float64]:
    """Places, as the buffer of a path that often crosses itself would take minutes."""
    pieces = (piece for walk in floor.walks for piece in walk.pieces)
    lines = shapely.segmentize([shapely.LineString([p[0], *p]) for p in pieces], _STEP_M)
    marks = [(mark.x, mark.y) for mark in floor.marks if floor.takes.get(mark.id)]
    return np.vstack([shapely.get_coordinates(lines), np.reshape(marks, (-1, 2))])


def _thinned(places: NDArray[np.float64]) -> NDArray[np.float64]:
    return places[np.unique(places // _STEP_M, axis=0, return_index=True)[1]]
