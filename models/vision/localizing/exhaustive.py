"""The slow search, for when few landmarks of known distance are in view.

It compares the pictures with everything that a few stations saw. A corner that only one station
saw has no distance, yet it still ties the rig to a line; two stations' lines cross.
"""

from dataclasses import replace

import numpy as np

from rigd.models.arrays import Ints, best_by
from rigd.models.vision.features.descriptors import unpack
from rigd.models.vision.geometry.triangulation import meet
from rigd.models.vision.geometry.two_view import find_candidates, find_motion
from rigd.models.vision.landmark_map import Atlas
from rigd.models.vision.localizing.guided import Sight
from rigd.models.vision.localizing.index import Matches
from rigd.models.vision.localizing.pose import Pose

_MAX_MATCHES_FOR_MOTION = 120
_TOLERANCE = np.radians(1.2)
_DISTANCES_M = 0.12 * np.arange(1, 26) * np.linspace(1, 1.6, 25)
_SCALE = 5.0  # standard deviations by which a level pose at a rough distance may miss


def compare(atlas: Atlas, sight: Sight, stations: Ints) -> tuple[Matches, list[Pose]]:
    """Distinct matches with these stations, and the poses that the moves from them suggest."""
    by_station = {int(station): _distinct(atlas, sight, station) for station in stations}
    matches = Matches.join(list(by_station.values()))
    # Of a landmark's sightings, one is enough.
    point = np.unique(atlas.landmarks.point[matches.landmark], return_inverse=True)[1]
    matches = matches[best_by(point, matches.similarity)]
    poses = [_pose_from(atlas, sight, s, own, matches) for s, own in by_station.items()]
    return matches, [pose for pose in poses if pose]


def _distinct(atlas: Atlas, sight: Sight, station: int) -> Matches:
    low, high = np.searchsorted(atlas.landmarks.station, np.array([station, station + 1], np.int32))
    seen = atlas.landmarks[low:high]
    found = find_candidates(
        sight.features.descriptor, sight.rays, unpack(seen.descriptor), seen.rays
    ).distinct()
    return Matches(found.first, low + found.second, found.similarity)


def _pose_from(
    atlas: Atlas, sight: Sight, station: int, own: Matches, every: Matches
) -> Pose | None:
    """The station's own matches give a heading and a line; all matches choose a place on it."""
    own = own[:_MAX_MATCHES_FOR_MOTION]
    there, here = atlas.landmarks.direction[own.landmark], sight.rays.direction[own.feature]
    motion = find_motion(there, here, None, _TOLERANCE)
    if motion is None:
        return None
    bearing, heading = motion.bearings[0], motion.bearings[0] - motion.bearings[1]
    places = np.outer(_DISTANCES_M, [np.cos(bearing), np.sin(bearing), 0])
    places[:, :2] += atlas.places.position[station, :2]
    rays = sight.rays[every.feature].placed(Pose.level(0, 0, heading).rotation, np.zeros(3))
    landmarks = atlas.landmarks[every.landmark]
    met = meet(landmarks.rays, replace(rays, origin=rays.origin + places[:, None]))
    squared = met.miss**2 + (met.nearness - landmarks.nearness) ** 2 / (
        met.spread**2 + landmarks.spread**2
    )
    x, y, _ = places[(1 / (1 + squared / _SCALE**2)).sum(1).argmax()]
    return Pose.level(x, y, heading)
