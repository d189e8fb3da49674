"""Find each camera's yaw from the pictures, where what was typed is far off.

The matches between two cameras vote on the direction of the move between their keyframes. A
camera's yaw is the turn that brings its votes in line with the direction that was expected.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
from scipy.ndimage import maximum_filter

from rigd.models.arrays import Floats, Ints, Mask, wrap
from rigd.models.observation import Camera, Survey
from rigd.models.vision.geometry.rig import Rig, level_rotation
from rigd.models.vision.geometry.two_view import move_votes
from rigd.models.vision.mapping.matcher import Matcher, Pair
from rigd.models.vision.mapping.reconstruction import Reconstruction
from rigd.models.vision.mapping.rig_prior import RigPrior
from rigd.models.vision.mapping.settings import YAWS

Work = TypeVar("Work", bound=Reconstruction)

_STEP = 2 * np.pi / YAWS.steps
_CIRCLE = np.arange(YAWS.steps)

# For two keyframes: by the camera of each, the votes for the move's bearing in each.
_Ballots = dict[tuple[int, int], Floats]


def plausible_rigs(
    matcher: Matcher, pairs: Sequence[Pair], expected: Floats | None
) -> list[RigPrior]:
    """The rig as typed and, if the pictures speak against it, with some cameras turned.

    `expected` holds each pair's typed bearings. Without them, the rig is taken to go forwards.
    """
    rig = matcher.nominal
    # By two cameras and the turn of each.
    votes = np.zeros((len(rig), len(rig), YAWS.steps, YAWS.steps))
    for row, pair in enumerate(pairs):
        ballots = _ballots(matcher, pair)
        bearings = _forwards(ballots) if expected is None else expected[row]
        first, second = (np.rint(bearings / _STEP).astype(int)[:, None] - _CIRCLE) % YAWS.steps
        for cameras, ballot in ballots.items():
            votes[cameras] += maximum_filter(ballot, 3, mode="wrap")[np.ix_(first, second)]
    turns, sure = _best_turns(votes + votes.transpose(1, 0, 3, 2))
    angles = wrap(turns * _STEP)
    wrong = sure & (np.abs(angles) > YAWS.near_rad)
    # Cameras that agree with each other are as typed, even if the rig is pulled backwards.
    agree = (np.abs(wrap(angles[sure] - angles[sure, None])) < YAWS.alike_rad).all()
    if not wrong.any() or (expected is None and agree):
        return [RigPrior(rig)]
    turned = replace(rig, rotation=level_rotation(angles * wrong) @ rig.rotation)
    return [RigPrior(rig), RigPrior(turned, frozenset(np.flatnonzero(wrong).tolist()))]


def best_fitting(works: Sequence[Work]) -> Work:
    """Of one reconstruction for each plausible rig, the typed one's unless it clearly fits less."""
    typed, turned = works[0], works[-1]
    return turned if len(turned.tracks.point) > YAWS.min_lead * len(typed.tracks.point) else typed


def with_true_yaws(survey: Survey, rig: Rig) -> Survey:
    """With the calibrated yaw of each camera whose typed one is far off."""
    cameras = [
        replace(camera, yaw_deg=round(np.degrees(yaw)) % 360)
        if is_misturned(camera, yaw)
        else camera
        for camera, yaw in zip(survey.cameras, rig.yaw, strict=True)
    ]
    return replace(survey, cameras=cameras)


def is_misturned(camera: Camera, yaw: float) -> bool:
    return bool(abs(wrap(yaw - np.radians(camera.yaw_deg))) > YAWS.named_rad)


def _ballots(matcher: Matcher, pair: Pair) -> _Ballots:
    matches = matcher.candidates(pair).distinct()
    ends = matcher.ends(pair, matches)
    first, second = map(matcher.nominal.rays, ends)
    cameras, bearings = (
        np.column_stack([end.view for end in ends]),
        np.tile(_CIRCLE * _STEP, (2, 1)),
    )
    ballots = {}
    for both in np.unique(cameras, axis=0):
        rows = np.flatnonzero((cameras == both).all(1))[: YAWS.max_matches]
        if len(rows) >= YAWS.min_matches:
            seen = first.direction[rows], second.direction[rows]
            ballots[both[0], both[1]] = move_votes(*seen, bearings, YAWS.slack_rad)
    return ballots


def _forwards(ballots: _Ballots) -> Floats:
    """The bearings of a move along an arc, by the turn that each camera's own matches show."""
    turned = _CIRCLE[:, None], (_CIRCLE[:, None] - _CIRCLE) % YAWS.steps
    own = [ballot[turned].max(0) for (a, b), ballot in ballots.items() if a == b]
    turn = wrap(np.argmax(sum(own)) * _STEP)
    return np.array([turn / 2, -turn / 2])


def _best_turns(votes: Floats) -> tuple[Ints, Mask]:
    """Each camera's turn in steps, and whether that is as typed or clearly beats it."""
    cameras = np.arange(len(votes))
    own = votes[cameras, cameras][:, _CIRCLE, _CIRCLE] / 2
    between = votes * (cameras[:, None] != cameras)[..., None, None]
    scores = own + between.max(3).sum(1)
    turns = scores.argmax(1)
    for camera in np.tile(cameras, 2):
        scores[camera] = own[camera] + between[camera, cameras, :, turns].sum(0)
        turns[camera] = scores[camera].argmax()
    typed = np.abs(wrap(_CIRCLE * _STEP)) <= YAWS.near_rad / 2
    loss, best = scores.max(1) - scores[:, typed].max(1), scores.max(1)
    near = np.abs(wrap(turns * _STEP)) <= YAWS.near_rad
    return turns, (best >= YAWS.min_votes) & (near | (loss > YAWS.min_loss * best))
