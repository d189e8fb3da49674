"""Try the map on the survey's own pictures, each with its own station hidden."""

from collections.abc import Collection, Mapping

import numpy as np

from rigd.models.estimate import Estimate
from rigd.models.landmarks.arrays import Floats, norm, rank_by, wrap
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
_WEAK_SHARE = 0.6  # of the usual number of sightings
_CHANGE_OVER_USUAL = 0.25
_MAX_TRIALS, _MIN_TRIALS = 40, 10
_MAX_HIDDEN_SHARE = 0.6
_MIN_SHARED_LANDMARKS = 30
_LEAD_OVER_IMPOSTORS = 1.5
_MOST_LENIENT = FINE_WEIGHT - 3.0


def judge_in_place(work: Reconstruction, finder: Finder, progress: Progress) -> dict[int, Verdict]:
    """The stations that the others confirm where they stand, with the verdicts."""
    confirmed = {}
    for station in progress(np.flatnonzero(work.linked).tolist(), "checking the marks"):
        pose = Pose(work.poses.rotation[station], work.poses.position[station])
        sight = _sight(work, finder, station)
        found = finder.judge(
            finder.searcher.approach(sight, pose, _hiding(work, station)), Estimate()
        )
        if found.fine and not _differs(work, station, found):
            confirmed[station] = found
    return confirmed


def find_strays(
    work: Reconstruction, finder: Finder, confirmed: Collection[int]
) -> dict[int, Pose]:
    """The stations that surely belong somewhere else, and not merely in a room like it."""
    sightings = np.bincount(work.sightings.station, minlength=len(work.poses))
    weak = sightings < _WEAK_SHARE * np.median(sightings[work.linked])
    taken = work.poses.position[list(confirmed)]
    poses = {}
    for station in sorted(set(range(len(weak))) - set(confirmed)):
        sight = _sight(work, finder, station)
        found = finder.find(sight, _hiding(work, station), Estimate(), patient=bool(weak[station]))
        if not found or not found.fine or found.swap or not _differs(work, station, found):
            continue
        position = found.placing.pose.position
        sure = found.margin >= _STRAY_MARGIN and found.evidence.explained >= _STRAY_EXPLAINED
        vacant = norm(taken - position).min(initial=np.inf) > _STRAY_M
        nearby = norm(position - work.poses.position[station]) < _NEARBY_M
        if nearby or (sure and vacant and weak[station]):
            poses[station] = found.placing.pose
    return poses


def _hiding(work: Reconstruction, station: int) -> Floats:
    return np.where(np.arange(len(work.poses)) == station, np.inf, 0.0)


def _differs(work: Reconstruction, station: int, found: Verdict) -> bool:
    pose = found.placing.pose
    shift_m = norm(pose.position - work.poses.position[station])
    turn = abs(wrap(pose.heading - heading_of(work.poses.rotation[station])))
    return bool(shift_m > max(_STRAY_M, found.radius95_m) or turn > _STRAY_TURN)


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
