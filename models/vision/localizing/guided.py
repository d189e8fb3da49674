"""Match features to the landmarks that a pose puts near them."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from rigd.models.arrays import Floats, Ints, Mask, best_by, dot, norm
from rigd.models.vision.features.corners import Features
from rigd.models.vision.features.cylinder import LEVEL_STEP, working_size
from rigd.models.vision.features.descriptors import unpack
from rigd.models.vision.geometry.rig import Rays, Rig
from rigd.models.vision.landmark_map import LandmarkMap
from rigd.models.vision.localizing.index import Matches
from rigd.models.vision.localizing.pose import Pose

_KEYFRAMES = 7
_LEVELS_TOO_SMALL = 1.2
# In the search tree, one level of size counts as this share of the search radius.
_LEVEL_SHARE = 0.5


@dataclass(frozen=True)
class Query:
    """One frame set, ready to be matched. A feature's `view` is the camera that really took it."""

    features: Features
    rays: Rays
    cameras: Ints  # those that gave a picture


@dataclass(frozen=True)
class Expected:
    """The landmarks that should be in view from a pose."""

    landmark: Ints
    direction: Floats  # in the rig's frame
    extent: Floats
    camera: Ints


class Guide:
    def __init__(self, landmark_map: LandmarkMap) -> None:
        self._map = landmark_map
        ranged = np.flatnonzero(np.isfinite(landmark_map.landmarks.sigma))
        starts = np.searchsorted(
            landmark_map.landmarks.keyframe[ranged], np.arange(len(landmark_map.keyframes) + 1)
        )
        self._rows, self._has_rows = np.split(ranged, starts[1:-1]), np.diff(starts) > 0
        self._half_views = _half_views(landmark_map.rig)

    def expect(self, pose: Pose, query: Query, penalty: Floats) -> Expected:
        """Each nearby landmark, as seen by the keyframe whose view of it is most like this one."""
        distance = norm(self._map.keyframes.position - pose.position)
        usable = np.flatnonzero(np.isfinite(penalty) & self._has_rows)
        keyframes = usable[np.argsort(distance[usable])[:_KEYFRAMES]]
        rows = np.concatenate([self._rows[s] for s in keyframes] or [usable])
        landmarks, rig = self._map.landmarks, self._map.rig
        direction, inverse_depth = (
            landmarks.direction.take(rows, 0),
            landmarks.inverse_depth[rows, None],
        )
        towards = direction + inverse_depth * (landmarks.origin.take(rows, 0) - pose.position)
        stretch = np.maximum(norm(towards), 1e-3)
        levels = np.log(stretch) / np.log(LEVEL_STEP)
        likeness = dot(towards, direction) / stretch - 0.01 * levels**2
        point = landmarks.point[rows]
        best = best_by(point - point.min(initial=0), likeness)
        extent = landmarks.extent[rows[best]] - levels[best]
        large_enough = extent > query.rays.extent.min(initial=np.inf) - _LEVELS_TOO_SMALL
        visible = large_enough & (likeness[best] > 0.4)
        best, extent, cameras = best[visible], extent[visible], query.cameras
        rows, towards, inverse_depth = (
            rows[best],
            towards[best] @ pose.rotation,
            inverse_depth[best],
        )
        camera = cameras[(towards @ rig.rotation[cameras, :, 2].T).argmax(1)]
        towards -= inverse_depth * rig.offset[camera]
        towards /= np.maximum(norm(towards), 1e-6)[:, None]
        seen = self._in_view(towards, camera)
        return Expected(rows[seen], towards[seen], extent[seen], camera[seen])

    def _in_view(self, directions: Floats, camera: Ints) -> Mask:
        local = np.einsum("nij,ni->nj", self._map.rig.rotation[camera], directions)
        inside: Mask = np.abs(local[:, :2]) < self._half_views[camera] * local[:, 2:]
        return inside[:, 0] & inside[:, 1]

    def match(self, query: Query, expected: Expected, radius: float, rivals: int) -> Matches:
        """Each expected landmark's likest feature among its nearest `rivals` within `radius`."""
        squeeze = radius * _LEVEL_SHARE
        tree = KDTree(
            np.column_stack([query.rays.direction, query.rays.extent * squeeze]),
            balanced_tree=False,
            compact_nodes=False,
        )
        wanted = np.column_stack([expected.direction, expected.extent * squeeze])
        apart, found = tree.query(wanted, rivals, distance_upper_bound=radius)
        row, column = np.nonzero(np.isfinite(apart))
        feature, landmark = found[row, column], expected.landmark[row]
        described = unpack(self._map.landmarks.descriptor.take(landmark, 0))
        similarity = dot(query.features.descriptor.take(feature, 0), described)
        keep = best_by(row, similarity)
        return Matches(feature[keep], landmark[keep], similarity[keep])


def _half_views(rig: Rig) -> Floats:
    """(cameras, 2): tangents of half the field of view, across and down."""
    half = np.array([working_size(size) for size in rig.size]) / 2
    cameras = np.arange(len(rig))
    focal = [rig.centred(cameras, half * axis)[2] for axis in np.eye(2)]
    halves: Floats = half / np.maximum(np.column_stack(focal), 1.0)
    return halves
