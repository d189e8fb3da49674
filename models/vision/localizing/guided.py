"""Match features to the landmarks that a pose puts near them."""

from dataclasses import dataclass

import numpy as np

from rigd.models.arrays import Floats, Ints, Table, best_by, norm, unit
from rigd.models.compiled import (
    Indices,
    Indices32,
    Matrix,
    Matrix32,
    Vector,
    Vector32,
    compiled,
    inner_loop,
)
from rigd.models.triples import inner, plus, store, triple
from rigd.models.vision.features.cylinder import LEVEL_STEP
from rigd.models.vision.features.descriptors import similarities
from rigd.models.vision.geometry.pose import Pose
from rigd.models.vision.landmark_map import LandmarkMap
from rigd.models.vision.localizing.cells import cells_of
from rigd.models.vision.localizing.index import Matches
from rigd.models.vision.localizing.query import Query
from rigd.models.vision.localizing.settings import SEARCH, Window

_SECTORS = 512
_MOST_RIVALS = 64  # features in one window; the widest holds a dozen


@dataclass(frozen=True)
class Nearby(Table):
    """Landmarks round a position, each as the keyframe saw it whose view is most like that one."""

    landmark: Ints
    extent: Floats
    inverse_depth: Floats
    scaled: Floats  # its place in the world, times its inverse depth

    def towards(self, pose: Pose) -> Floats:
        """From the rig's centre along its axes, times the inverse depth."""
        towards: Floats = (
            self.scaled - self.inverse_depth[:, None] * pose.position
        ) @ pose.rotation
        return towards


@dataclass(frozen=True)
class Expected(Table):
    """The landmarks that should be in view from a pose."""

    landmark: Ints
    direction: Floats  # in the rig's frame
    extent: Floats
    camera: Ints


class Guide:
    def __init__(self, landmark_map: LandmarkMap) -> None:
        self._map = landmark_map
        landmarks, keyframes = landmark_map.landmarks, len(landmark_map.keyframes)
        ranged = np.flatnonzero(np.isfinite(landmarks.sigma))
        starts = np.searchsorted(landmarks.keyframe[ranged], np.arange(keyframes + 1))
        self._rows, self._has_rows = np.split(ranged, starts[1:-1]), np.diff(starts) > 0
        self._sights = (
            landmarks.point,
            landmarks.origin,
            landmarks.direction,
            landmarks.inverse_depth,
        )

    def nearby(self, position: Floats, query: Query, penalty: Floats) -> Nearby:
        distance = norm(self._map.keyframes.position - position)
        usable = np.flatnonzero(np.isfinite(penalty) & self._has_rows)
        keyframes = usable[np.argsort(distance[usable])[: SEARCH.keyframes_projected]]
        rows = np.concatenate([self._rows[s] for s in keyframes] or [usable])
        landmarks = self._map.landmarks
        best, likeness, levels, scaled = _likest_views(rows, *self._sights, position, LEVEL_STEP)
        extent = landmarks.extent.take(best) - levels
        smallest = query.rays.extent.min(initial=np.inf) - SEARCH.levels_too_small
        visible = (extent > smallest) & (likeness > SEARCH.min_likeness)
        return Nearby(best, extent, landmarks.inverse_depth.take(best), scaled)[visible]

    def expect(self, pose: Pose, query: Query, nearby: Nearby) -> Expected:
        rig, cameras = query.rig, query.cameras
        inverse_depth, towards = nearby.inverse_depth[:, None], nearby.towards(pose)
        camera = cameras[(towards @ rig.rotation[cameras, :, 2].T).argmax(1)]
        towards -= inverse_depth * rig.offset.take(camera, 0)
        pixel, seen = rig.project(camera, towards)
        if motion := query.motion:
            # The rays allow for the rig's turning, but they don't all start where it now is.
            times_s = rig.exposure_times_s(camera, pixel, motion.frame_offsets_s[camera])
            towards[:, :2] -= inverse_depth * times_s[:, None] * motion.twist[:2]
        expected = Expected(nearby.landmark, unit(towards), nearby.extent, camera)[seen]
        if query.attached.any():
            return expected[~query.attached[cells_of(expected.direction)]]
        return expected

    def match(self, query: Query, expected: Expected, window: Window) -> Matches:
        """Each expected landmark's likest feature within the window, if it is like enough."""
        rays, radius_rad = query.rays, window.radius_rad
        reach = np.array([radius_rad * window.sweep, radius_rad, 1 / SEARCH.level_share])
        seen, due = _bearings(rays.direction), _bearings(expected.direction)
        row, feature = _within(
            seen, rays.direction, rays.extent, due, expected.direction, expected.extent, reach
        )
        landmark, packed = expected.landmark.take(row), self._map.landmarks.descriptor
        similarity = similarities(query.features.descriptor, feature, packed, landmark)
        keep = best_by(row, similarity)
        keep = keep[similarity[keep] > window.min_similarity]
        return Matches(feature[keep], landmark[keep], similarity[keep])


def _bearings(directions: Floats) -> Floats:
    x, y, _ = np.ascontiguousarray(directions.T, np.float32)
    bearings: Floats = np.arctan2(y, x)
    return bearings


@compiled
def _likest_views(
    rows: Indices,
    point: Indices32,
    origin: Matrix,
    direction: Matrix32,
    inverse_depth: Vector32,
    position: Vector,
    level_step: float,
) -> tuple[Ints, Floats, Floats, Floats]:
    """One of these rows for each landmark: its likeness, levels of shrinking, and scaled place."""
    low, high = 2**31, -1
    for row in rows:
        low, high = min(low, point[row]), max(high, point[row])
    slot, count = np.zeros(max(high - low + 1, 0), np.int32), 0  # 0, or 1 more than its place
    best, scaled = np.empty(len(rows), np.int64), np.empty((len(rows), 3))
    likeness, levels = np.empty(len(rows)), np.empty(len(rows))
    for row in rows:
        nearness, seen = float(inverse_depth[row]), triple(direction, row)
        place = plus(seen, triple(origin, row), nearness)
        towards = plus(place, (position[0], position[1], position[2]), -nearness)
        stretch = max(np.sqrt(inner(towards, towards)), 1e-3)
        shrunk = np.log(stretch) / np.log(level_step)
        like, at = inner(towards, seen) / stretch - 0.01 * shrunk**2, slot[point[row] - low] - 1
        if at < 0:
            at, count = count, count + 1
            slot[point[row] - low] = count
        elif like < likeness[at]:
            continue
        best[at], likeness[at], levels[at] = row, like, shrunk
        store(scaled, at, place)
    return best[:count], likeness[:count], levels[:count], scaled[:count]


@compiled
def _within(
    bearing: Vector32,
    direction: Matrix,
    extent: Vector,
    due_bearing: Vector32,
    due_direction: Matrix,
    due_extent: Vector,
    reach: Vector,
) -> tuple[Ints, Ints]:
    """Pairs of a landmark and a feature, inside an ellipsoid: sideways, upwards and in levels."""
    # Each sector of bearing is a chain of its features.
    latest, earlier = np.full(_SECTORS, -1), np.empty(len(bearing), np.int64)
    for feature in range(len(bearing)):
        sector = _sector(bearing[feature]) % _SECTORS
        earlier[feature], latest[sector] = latest[sector], feature
    pairs, count = np.empty((2, _MOST_RIVALS * len(due_bearing)), np.int64), 0
    for row in range(len(due_bearing)):
        due, most = triple(due_direction, row), count + _MOST_RIVALS
        sine = reach[0] / np.sqrt(due[0] ** 2 + due[1] ** 2)
        spread = np.arcsin(sine) if sine < 1 else 3.1  # overhead, any bearing is near
        first, last = _sector(due_bearing[row] - spread), _sector(due_bearing[row] + spread)
        for sector in range(first, last + 1):
            feature = latest[sector % _SECTORS]
            while feature >= 0 and count < most:
                x, y, z = plus(triple(direction, feature), due, -1.0)
                levels = (extent[feature] - due_extent[row]) / reach[2]
                if (x * x + y * y) / reach[0] ** 2 + (z / reach[1]) ** 2 + levels**2 < 1:
                    pairs[0, count], pairs[1, count] = row, feature
                    count += 1
                feature = earlier[feature]
    return pairs[0, :count], pairs[1, :count]


@inner_loop
def _sector(bearing: float) -> int:
    return int((bearing / (2 * np.pi) + 1) * _SECTORS)
