"""Which parts of the rooms a survey by walking has covered."""

from dataclasses import dataclass

import shapely

from rigd.site.floor import Floor

# About the way from the middle of a small room to its walls. Fixes grow worse beyond it.
REACH_M = 2.0
_SLIVER_M = 0.25  # half the width of a trolley, which can't stand in anything narrower

Ring = list[tuple[float, float]]


@dataclass(frozen=True)
class Coverage:
    share: float  # of the rooms' area
    gaps: list[Ring]  # the outlines of what is not covered, and clockwise those of their holes
    unvisited_rooms: list[str]


def coverage_of(floor: Floor) -> Coverage | None:
    """A place is covered if the survey came near it in the same room. Needs rooms and a walk."""
    if not (floor.walks and floor.config.rooms):
        return None
    pieces = [piece for walk in floor.walks for piece in walk.pieces]
    visited = [shapely.LineString([piece[0], *piece]) for piece in pieces]
    visited += [shapely.Point(mark.x, mark.y) for mark in floor.marks if floor.takes.get(mark.id)]
    rooms = shapely.make_valid([shapely.Polygon(room.outline) for room in floor.config.rooms])
    inside = shapely.intersection(rooms, shapely.union_all(visited))
    near = shapely.intersection(rooms, shapely.buffer(inside, REACH_M))
    whole = shapely.union_all(rooms)
    gaps = whole.difference(shapely.union_all(near))
    gaps = gaps.buffer(-_SLIVER_M).buffer(_SLIVER_M, join_style="mitre").intersection(whole)
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(gaps)))
    return Coverage(
        1 - gaps.area / whole.area if whole.area else 1.0,
        [[(round(x, 2), round(y, 2)) for x, y in ring.coords] for ring in rings],
        [r.name for r, part in zip(floor.config.rooms, inside, strict=True) if part.is_empty],
    )
