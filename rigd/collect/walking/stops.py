"""A walk's stops: which to offer next, and whether they can hold a map."""

from collections.abc import Sequence

import numpy as np

from rigd.errors import EXPECTED_FAILURES
from rigd.site.points import Point, Role
from rigd.site.site import Site
from rigd.site.walk import Stop

# Two fix scale and axes, but only a third, off their line, shows that one is wrong or mirrored.
LEAST_POINTS = 3
_LEAST_WIDTH_M, _LEAST_WIDTH_SHARE = 0.5, 0.05  # across their line; the latter of its length


def next_point(site: Site, role: Role, stops: Sequence[Stop]) -> Point | None:
    """The one after the last stop's in `points.csv`, going round. A test walk prefers its kind."""
    points = list(site.points.values())
    after = list(site.points).index(stops[-1].point) + 1 if stops else 0
    in_turn = points[after:] + points[:after]
    return next((point for point in in_turn if point.role == role), next(iter(in_turn), None))


def layout_problem(points: Sequence[Point]) -> str | None:
    """Why stops on these points can't give a map its scale and axes."""
    xy = np.unique([(point.x, point.y) for point in points], axis=0)
    if len(xy) < LEAST_POINTS:
        return f"too few stops, on {len(xy)} of the {LEAST_POINTS} points that a first walk needs"
    centred = xy - xy.mean(axis=0)
    length_m, width_m = np.ptp(centred @ np.linalg.svd(centred, full_matrices=False)[2].T, axis=0)
    if width_m < max(_LEAST_WIDTH_M, _LEAST_WIDTH_SHARE * length_m):
        return "the stops are all in a row: add one well off their line"
    return None


def points_of_other_surveys(site: Site, walk_name: str) -> list[Point]:
    """Those on which the site's reference takes and other reference walks stood."""
    points = [take.point for take in site.takes() if take.role == "reference"]
    for walk in site.walks():
        try:
            if walk.name != walk_name and walk.role == "reference":
                points += [site.points[stop.point] for stop in walk.stops(site.points)]
        except EXPECTED_FAILURES:
            continue  # `status` names it
    return points


def stops_problem(
    site: Site, role: Role, stops: Sequence[Stop], others: Sequence[Point]
) -> str | None:
    """A later walk needs none of its own, if it overlaps the survey that has `others`."""
    if role == "test":
        return None if stops else "no stops, so only a truth.csv can score it"
    return layout_problem([*others, *(site.points[stop.point] for stop in stops)])
