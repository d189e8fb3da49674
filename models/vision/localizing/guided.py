"""Match features to the landmarks that a pose puts near them."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from rigd.models.arrays import Floats, Ints, Table, best_by, dot, norm, unit
from rigd.models.vision.features.cylinder import LEVEL_STEP
from rigd.models.vision.features.descriptors import unpack
from rigd.models.vision.geometry.pose import Pose
from rigd.models.vision.landmark_map import LandmarkMap
from rigd.models.vision.localizing.cells import cells_of
from rigd.models.vision.localizing.index import Matches
from rigd.models.vision.localizing.query import Query
from rigd.models.vision.localizing.settings import SEARCH, Window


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

    def nearby(self, position: Floats, query: Query, penalty: Floats) -> Nearby:
        distance = norm(self._map.keyframes.position - position)
        usable = np.flatnonzero(np.isfinite(penalty) & self._has_rows)
        keyframes = usable[np.argsort(distance[usable])[: SEARCH.keyframes_projected]]
        rows = np.concatenate([self._rows[s] for s in keyframes] or [usable])
        landmarks = self._map.landmarks
        direction, base = landmarks.direction.take(rows, 0), landmarks.origin.take(rows, 0)
        towards = direction + landmarks.inverse_depth[rows, None] * (base - position)
        stretch = np.maximum(norm(towards), 1e-3)
        levels = np.log(stretch) / np.log(LEVEL_STEP)
        likeness = dot(towards, direction) / stretch - 0.01 * levels**2
        point = landmarks.point[rows]
        best = best_by(point - point.min(initial=0), likeness)
        extent = landmarks.extent[rows[best]] - levels[best]
        smallest = query.rays.extent.min(initial=np.inf) - SEARCH.levels_too_small
        visible = (extent > smallest) & (likeness[best] > SEARCH.min_likeness)
        best = best[visible]
        inverse_depth = landmarks.inverse_depth[rows[best]]
        scaled = towards.take(best, 0) + inverse_depth[:, None] * position
        return Nearby(rows[best], extent[visible], inverse_depth, scaled)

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
        scale = np.array(
            [1 / window.sweep, 1 / window.sweep, 1, window.radius_rad * SEARCH.level_share]
        )
        tree = KDTree(
            np.column_stack([query.rays.direction, query.rays.extent]) * scale,
            balanced_tree=False,
            compact_nodes=False,
        )
        wanted = np.column_stack([expected.direction, expected.extent]) * scale
        apart, found = tree.query(wanted, window.rivals, distance_upper_bound=window.radius_rad)
        row, column = np.nonzero(np.isfinite(apart))
        feature, landmark = found[row, column], expected.landmark[row]
        described = unpack(self._map.landmarks.descriptor.take(landmark, 0))
        similarity = dot(query.features.descriptor.take(feature, 0), described)
        keep = best_by(row, similarity)
        keep = keep[similarity[keep] > window.min_similarity]
        return Matches(feature[keep], landmark[keep], similarity[keep])
