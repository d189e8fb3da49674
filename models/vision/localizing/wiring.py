"""Notice that two cameras' cables have changed places since the survey."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from rigd.models.arrays import Floats, Ints, unit
from rigd.models.vision.features.settings import CORNERS, RARITY
from rigd.models.vision.geometry.rig import Rig
from rigd.models.vision.landmark_map import LandmarkMap
from rigd.models.vision.localizing.guided import Query
from rigd.models.vision.localizing.index import Matches
from rigd.models.vision.localizing.pose import Pose
from rigd.models.vision.localizing.search import Registration

Swap = tuple[int, int]

_BINS = 72
_MAX_RISE_ERROR = 0.05
_MIN_GAIN = 1.1
_MIN_EXTRA_VOTES = 3
_MAX_SUSPECTS = 2
_IDLE_SHARE, _MIN_BOLD_CORNERS = 0.08, 60
_MIN_WAKING_MATCHES = 8


def rewired(query: Query, rig: Rig, swap: Swap | None) -> Query:
    """The same pictures, as taken by each other's cameras."""
    if swap is None:
        return query
    camera = np.arange(len(rig))
    camera[list(swap)] = swap[::-1]
    features = replace(query.features, view=camera[query.features.view])
    return Query(features, rig.rays(features), camera[query.cameras])


def alternatives(rig: Rig, registration: Registration) -> list[tuple[Swap, Pose]]:
    """Where a pose leaves cameras idle that see plenty: the swaps it also allows, with poses."""
    features = registration.query.features
    counts = np.bincount(features.view[registration.inliers.feature], minlength=len(rig))
    busiest, *others = np.argsort(-counts, kind="stable").tolist()
    idle = others[1:]
    bold = np.bincount(features.view[features.strength > CORNERS.bold_strength], minlength=len(rig))
    if counts[idle].sum() > _IDLE_SHARE * counts.sum() or bold[idle].sum() < _MIN_BOLD_CORNERS:
        return []
    found = [((min(idle), max(idle)), registration.pose)] if len(idle) == 2 else []
    for other in others:
        turned = registration.pose.moved(
            np.array([0, 0, rig.yaw[busiest] - rig.yaw[other], 0, 0, 0])
        )
        found.append(((min(busiest, other), max(busiest, other)), turned))
    return found


def wakes_cameras(
    landmark_map: LandmarkMap, swapped: Registration, unswapped: Registration
) -> bool:
    """Whether a swap keeps the matches, and finds rare things with cameras that had found none."""

    def by_picture(registration: Registration) -> Ints:
        rare = registration.inliers.feature[
            landmark_map.landmarks.commonness[registration.inliers.landmark] < RARITY.rare
        ]
        return np.bincount(unswapped.query.features.view[rare], minlength=len(landmark_map.rig))

    woken = by_picture(swapped)[by_picture(unswapped) <= 1].sum()
    return bool(woken >= _MIN_WAKING_MATCHES and swapped.score > unswapped.score)


def suspects(
    landmark_map: LandmarkMap, query: Query, matches: Matches, position: Floats
) -> list[Swap]:
    """The swaps under which the cameras would agree better on the heading, likeliest first.

    The position is about right even if one camera alone gave it.
    """
    matches = matches[np.isfinite(landmark_map.landmarks.sigma[matches.landmark])]
    landmarks, seen = (
        landmark_map.landmarks[matches.landmark],
        query.rays.direction[matches.feature],
    )
    mapped = unit(
        landmarks.direction + landmarks.inverse_depth[:, None] * (landmarks.origin - position)
    )
    level = np.abs(mapped[:, 2] - seen[:, 2]) < _MAX_RISE_ERROR
    heading = (np.arctan2(mapped[:, 1], mapped[:, 0]) - np.arctan2(seen[:, 1], seen[:, 0]))[level]
    view, yaw = query.features.view[matches.feature][level], landmark_map.rig.yaw

    def agreement(a: int, b: int) -> int:
        turned = heading + (yaw[a] - yaw[b]) * ((view == a).astype(int) - (view == b))
        bins = np.floor(turned / (2 * np.pi) * _BINS).astype(int) % _BINS
        votes = np.bincount(bins, minlength=_BINS)
        return int((votes + np.roll(votes, 1)).max())

    needed = _MIN_GAIN * agreement(0, 0) + _MIN_EXTRA_VOTES
    scores = {swap: agreement(*swap) for swap in combinations(range(len(yaw)), 2)}
    better = [swap for swap, score in scores.items() if score > needed]
    return sorted(better, key=lambda swap: -scores[swap])[:_MAX_SUSPECTS]
