"""Try the map on the survey's own pictures, each with its own station hidden."""

from collections.abc import Mapping

import numpy as np

from rigd.models.estimate import Estimate
from rigd.models.landmarks.arrays import norm, rank_by, wrap
from rigd.models.landmarks.assembly import CHANGED_SHARE, FINE_WEIGHT
from rigd.models.landmarks.features import COLD
from rigd.models.landmarks.finder import Finder, Verdict
from rigd.models.landmarks.guided import Sight
from rigd.models.landmarks.pose import Pose
from rigd.models.landmarks.reconstruction import Reconstruction
from rigd.models.landmarks.rig import heading_of
from rigd.models.observation import Progress

_STRAY_M, _STRAY_TURN = 0.12, np.radians(8.0)
_STRAY_MARGIN, _STRAY_EXPLAINED, _NEARBY_M = 3.5, 0.4, 0.4
_CHANGE_OVER_USUAL = 0.25
_MAX_TRIALS, _MIN_TRIALS = 40, 10
_MAX_HIDDEN_SHARE = 0.6
_MIN_SHARED_LANDMARKS = 30
_LEAD_OVER_IMPOSTORS = 1.5
_MOST_LENIENT = FINE_WEIGHT - 3.0


def leave_each_out(work: Reconstruction, finder: Finder, progress: Progress) -> dict[int, Verdict]:
    """By station, the fine fix that the other stations give its pictures."""
    verdicts, linked = {}, work.linked
    for station in progress(range(len(linked)), "checking the marks"):
        handicap = np.where(np.arange(len(linked)) == station, np.inf, 0.0)
        sight = _sight(work, finder, station)
        found = finder.find(sight, handicap, Estimate(), patient=not linked[station])
        if found and found.fine and not found.swap:
            verdicts[station] = found
    return verdicts


def strays(work: Reconstruction, verdicts: Mapping[int, Verdict]) -> dict[int, Pose]:
    """The stations that surely belong somewhere else, and not merely in a room like it."""
    poses = {}
    for station, found in verdicts.items():
        pose = found.placing.pose
        shift_m = norm(pose.position - work.poses.position[station])
        turn = abs(wrap(pose.heading - heading_of(work.poses.rotation[station])))
        sure = found.margin >= _STRAY_MARGIN and found.evidence.explained >= _STRAY_EXPLAINED
        astray = shift_m > max(_STRAY_M, found.radius95_m) or turn > _STRAY_TURN
        if astray and (sure or shift_m < _NEARBY_M):
            poses[station] = pose
    return poses


def changed_share(verdicts: Mapping[int, Verdict]) -> float:
    """How much of a view must be contradicted before its place counts as changed."""
    usual = [found.evidence.contradicted for found in verdicts.values()] or [0.0]
    return max(float(np.median(usual)) + _CHANGE_OVER_USUAL, CHANGED_SHARE)


def fine_weight(work: Reconstruction, finder: Finder) -> float:
    """The evidence to ask of a fine fix: less where no place looks like another.

    With every station hidden that sees the same things, whatever is found is an impostor.
    """
    landmarks, count = finder.atlas.landmarks, len(work.poses)
    weights = []
    for station in range(0, count, -(-count // _MAX_TRIALS)):
        shared = np.isin(landmarks.point, landmarks.point[landmarks.station == station])
        hidden = np.bincount(landmarks.station[shared], minlength=count) >= _MIN_SHARED_LANDMARKS
        if not hidden[station] or hidden.mean() > _MAX_HIDDEN_SHARE:
            continue
        sight, handicap = _sight(work, finder, station), np.where(hidden, np.inf, 0.0)
        found = finder.find(sight, handicap, Estimate(), patient=False)
        if found and norm(found.placing.pose.position - work.poses.position[station]) > 0.5:
            weights.append(found.margin + FINE_WEIGHT)
        else:
            weights.append(_MOST_LENIENT - _LEAD_OVER_IMPOSTORS)
    if len(weights) < _MIN_TRIALS:
        return FINE_WEIGHT
    return float(
        np.clip(np.quantile(weights, 0.95) + _LEAD_OVER_IMPOSTORS, _MOST_LENIENT, FINE_WEIGHT)
    )


def _sight(work: Reconstruction, finder: Finder, station: int) -> Sight:
    """The station's features, cut down to about those that a fix would have."""
    features = work.features_of(station)
    allowed = np.array([0] * COLD.first_level + list(COLD.corners))[features.level]
    rank = rank_by(features.view.astype(np.intp) * 16 + features.level, features.strength)
    return finder.searcher.sight_of(features[rank < allowed], np.unique(features.view))
