"""The slow search, for when few landmarks of known distance are in view.

It compares the pictures with everything that a few keyframes saw. A corner that only one keyframe
saw has no distance, yet it still ties the rig to a line; two keyframes' lines cross.
"""

from dataclasses import replace

import numpy as np

from rigd.models.arrays import Ints, best_by
from rigd.models.vision.features.descriptors import unpack
from rigd.models.vision.geometry.pose import Pose
from rigd.models.vision.geometry.triangulation import triangulate
from rigd.models.vision.geometry.two_view import find_candidates, find_motion
from rigd.models.vision.landmark_map import LandmarkMap
from rigd.models.vision.localizing.index import Matches
from rigd.models.vision.localizing.query import Query
from rigd.models.vision.localizing.settings import COMPARING

_DISTANCES_M = np.cumsum(np.linspace(*COMPARING.step_m, COMPARING.steps))


def compare(landmark_map: LandmarkMap, query: Query, keyframes: Ints) -> tuple[Matches, list[Pose]]:
    """Distinct matches with these keyframes, and the poses that the moves from them suggest."""
    by_keyframe = {
        int(keyframe): _distinct(landmark_map, query, keyframe) for keyframe in keyframes
    }
    matches = Matches.join(list(by_keyframe.values()))
    # Of a landmark's observations, one is enough.
    point = np.unique(landmark_map.landmarks.point[matches.landmark], return_inverse=True)[1]
    matches = matches[best_by(point, matches.similarity)]
    poses = [_pose_from(landmark_map, query, s, own, matches) for s, own in by_keyframe.items()]
    return matches, [pose for pose in poses if pose]


def _distinct(landmark_map: LandmarkMap, query: Query, keyframe: int) -> Matches:
    low, high = np.searchsorted(
        landmark_map.landmarks.keyframe, np.array([keyframe, keyframe + 1], np.int32)
    )
    seen = landmark_map.landmarks[low:high]
    found = find_candidates(
        query.features.descriptor, query.rays, unpack(seen.descriptor), seen.rays
    ).distinct()
    return Matches(found.first, low + found.second, found.similarity)


def _pose_from(
    landmark_map: LandmarkMap, query: Query, keyframe: int, own: Matches, every: Matches
) -> Pose | None:
    """The keyframe's own matches give a heading and a line; all matches choose a place on it."""
    own = own[: COMPARING.max_matches_for_motion]
    there, here = landmark_map.landmarks.direction[own.landmark], query.rays.direction[own.feature]
    motion = find_motion(there, here, None, COMPARING.tolerance_rad)
    if motion is None:
        return None
    bearing, heading = motion.bearings[0], motion.bearings[0] - motion.bearings[1]
    places = np.outer(_DISTANCES_M, [np.cos(bearing), np.sin(bearing), 0])
    places[:, :2] += landmark_map.keyframes.position[keyframe, :2]
    rays = query.rays[every.feature].placed(Pose.level(0, 0, heading).rotation, np.zeros(3))
    landmarks = landmark_map.landmarks[every.landmark]
    met = triangulate(landmarks.rays, replace(rays, origin=rays.origin + places[:, None]))
    squared = met.miss**2 + (met.inverse_depth - landmarks.inverse_depth) ** 2 / (
        met.sigma**2 + landmarks.sigma**2
    )
    x, y, _ = places[(1 / (1 + squared / COMPARING.miss_sigmas**2)).sum(1).argmax()]
    return Pose.level(x, y, heading)
