"""Which marks lead to which, without crossing a wall."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from rigd.models.arrays import Floats, Ints
from rigd.models.tracking.settings import PLACES
from rigd.models.vision.landmark_map import LandmarkMap


@dataclass(frozen=True)
class Ways:
    """Each is listed in both directions."""

    start: Ints
    end: Ints
    weight: Floats  # how surely it is open
    spacing_m: float


def find_ways(
    marks_xy: Floats, rooms: Sequence[str | None], landmark_map: LandmarkMap | None
) -> Ways:
    """Within a room, neighbours lead to each other. Outlines show no doors, but landmarks do."""
    count = min(PLACES.neighbours + 1, len(marks_xy))
    distance, nearest = KDTree(marks_xy).query(marks_xy, list(range(2, max(count, 2) + 1)))
    spacing_m = max(float(np.median(distance[:, 0])), 0.01)
    close = distance <= PLACES.reach * np.maximum(spacing_m, distance[:, :1])
    pairs = np.column_stack([np.nonzero(close)[0], nearest[close]])
    start, end = np.unique(np.vstack([pairs, pairs[:, ::-1]]), axis=0).T
    room = np.unique([name or "" for name in rooms], return_inverse=True)[1]
    same_room = room[start] == room[end]
    weight = np.where(same_room, 1.0, PLACES.unknown_door)
    if landmark_map:
        shared = _shared_landmarks(landmark_map, len(marks_xy))
        mapped = shared.diagonal() >= PLACES.min_shared_landmarks
        in_sight = shared[start, end] >= PLACES.min_shared_landmarks
        outlined = np.array([name is not None for name in rooms])[start]
        weight = np.where(mapped[start] & mapped[end], in_sight | (same_room & outlined), weight)
    return _joined(
        Ways(start[weight > 0], end[weight > 0], weight[weight > 0], spacing_m), marks_xy
    )


def with_trails(ways: Ways, xy: Floats) -> Ways:
    """For a level map's places, which lie too close for a wall between neighbours."""
    pairs = KDTree(xy).query_pairs(PLACES.trail_reach_m, output_type="ndarray")
    start, end = np.vstack([pairs, pairs[:, ::-1]]).T
    weight = np.r_[ways.weight * PLACES.off_trail, np.ones(len(start))]
    return Ways(np.r_[ways.start, start], np.r_[ways.end, end], weight, ways.spacing_m)


def _joined(ways: Ways, marks_xy: Floats) -> Ways:
    """The rig got to every mark, so a part that nothing leads to opens where it comes nearest."""
    graph = sparse.coo_array((ways.weight, (ways.start, ways.end)), (len(marks_xy),) * 2)
    count, part = connected_components(graph)
    if count == 1:
        return ways
    pairs = []
    for number in range(count):
        inside, outside = np.flatnonzero(part == number), np.flatnonzero(part != number)
        distance, nearest = KDTree(marks_xy[outside]).query(marks_xy[inside])
        pairs.append((inside[distance.argmin()], outside[nearest[distance.argmin()]]))
    a, b = np.array(pairs).T
    weight = np.r_[ways.weight, np.full(2 * count, PLACES.unknown_door)]
    more = Ways(np.r_[ways.start, a, b], np.r_[ways.end, b, a], weight, ways.spacing_m)
    return _joined(more, marks_xy)


def _shared_landmarks(landmark_map: LandmarkMap, marks: int) -> sparse.csr_array:
    landmarks = landmark_map.landmarks
    ranged = np.isfinite(landmarks.sigma)
    at = landmark_map.keyframes.mark[landmarks.keyframe[ranged]], landmarks.point[ranged]
    sees = sparse.csr_array((np.ones(ranged.sum()), at), (marks, at[1].max(initial=0) + 1)).sign()
    return sees @ sees.T
