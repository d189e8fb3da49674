"""How far off the landmarks may be that only one pair of keyframes vouches for.

Repeated things can give two distant keyframes several moves that fit about equally well. A third
keyframe would tell them apart; the adjustment's covariance knows only of the one that was taken.
"""

import numpy as np

from rigd.models.arrays import Floats, norm
from rigd.models.vision.geometry.two_view import move_votes
from rigd.models.vision.landmark_map import Landmarks
from rigd.models.vision.mapping.matcher import Pair
from rigd.models.vision.mapping.settings import AMBIGUITY
from rigd.models.vision.mapping.standing import StandingReconstruction

_TURNS = np.arange(-AMBIGUITY.steps, AMBIGUITY.steps + 1) * AMBIGUITY.step_rad
_APART = np.maximum.outer(np.abs(_TURNS), np.abs(_TURNS))


def unchecked_variances(work: StandingReconstruction, landmarks: Landmarks) -> Floats:
    """By keyframe, to be added to that of its position."""
    ranged = np.isfinite(landmarks.sigma)
    keyframe, point = landmarks.keyframe[ranged], landmarks.point[ranged]
    checked = np.bincount(keyframe, landmarks.observations[ranged] > 2, len(work.poses))
    variances = np.zeros(len(work.poses))
    for own in np.flatnonzero(checked < AMBIGUITY.min_checked).tolist():
        partners = keyframe[np.isin(point, point[keyframe == own]) & (keyframe != own)]
        if len(partners):
            other = int(np.bincount(partners).argmax())
            variances[own] = _slip_m(work, (min(own, other), max(own, other))) ** 2 / 2
    return variances


def _slip_m(work: StandingReconstruction, pair: Pair) -> float:
    """By how much the best other move would shift what the pair saw, if it fits as well."""
    ends = work.matcher.ends(pair, work.matcher.candidates(pair).distinct())
    first, second = (
        work.rig.rays(end).direction @ work.poses.rotation[keyframe].T
        for end, keyframe in zip(ends, pair, strict=True)
    )
    move = work.poses.position[pair[1]] - work.poses.position[pair[0]]
    bearings = np.tile(np.arctan2(move[1], move[0]) + _TURNS, (2, 1))
    votes = move_votes(first, second, bearings, AMBIGUITY.slack_rad)
    rivals = np.where(AMBIGUITY.same_move_rad < _APART, votes, 0)
    if rivals.max() < max(AMBIGUITY.rival_share * votes.max(), AMBIGUITY.min_votes):
        return 0.0
    # Where the typed headings have proved exact, they rule the other move out.
    return float(norm(move) * min(_APART.flat[rivals.argmax()], 2 * work.prior.heading))
