"""The filter's prediction: a trolley keeps its speed and its turn rate, more or less."""

from dataclasses import replace
from math import exp, hypot

import numpy as np

from rigd.models.arrays import Floats, norm, wrap
from rigd.models.tracking.settings import MOTION
from rigd.models.vision.geometry.pose import Pose
from rigd.models.vision.geometry.settings import LEVEL
from rigd.models.vision.geometry.state import (
    HEADING,
    MOTION_SIZE,
    PLANAR,
    PLANAR_BLOCK,
    POSE,
    TWIST,
    UNEVEN,
    XY,
    State,
)

_MOVING = np.r_[PLANAR, np.arange(TWIST.start, TWIST.stop)]
_MOVING_BLOCK, _SIDEWAYS = np.ix_(_MOVING, _MOVING), TWIST.start + 1
_ONE = np.eye(MOTION_SIZE)
_TWIST_NOISE = _ONE[:, TWIST] * [MOTION.speed_noise, MOTION.speed_noise, MOTION.turn_noise]
_UNEVEN = _ONE[UNEVEN].sum(0)
_SHAKE = np.diag(np.square([MOTION.shake_rad, MOTION.shake_rad, MOTION.shake_m]) @ _ONE[UNEVEN])
_FLOOR = np.diag(np.square([LEVEL.tilt_rad, LEVEL.tilt_rad, LEVEL.height_m]) @ _ONE[UNEVEN])


def predict(state: State, step_s: float) -> State:
    ahead_m_s, left_m_s, turn_rad_s = state.twist.tolist()
    heading = state.mean[HEADING] + turn_rad_s * step_s / 2
    move = np.zeros_like(_ONE)  # what the twist adds to the pose
    move[PLANAR, TWIST] = Pose.level(0, 0, heading).rotation * step_s
    # It leans and rides as the floor under it has it, and shakes on the way.
    kept = exp(-hypot(ahead_m_s, left_m_s) * step_s / MOTION.uneven_m)
    fading = 1 - (1 - kept) * _UNEVEN[:, None]
    # Casters let it go sideways, but seldom for long.
    fading[_SIDEWAYS] = exp(-step_s / MOTION.sideways_s)
    step, moved = fading * (_ONE + move), move @ _TWIST_NOISE
    # White noise in the twist, integrated over the step.
    noise = fading * np.hstack([_TWIST_NOISE + moved / 2, moved / 12**0.5])
    mean, covariance, own = state.mean.copy(), state.covariance.copy(), slice(MOTION_SIZE)
    mean[own] = step @ mean[own]
    covariance[own] = step @ covariance[own]
    covariance[:, own] = covariance[:, own] @ step.T
    covariance[own, own] += step_s * noise @ noise.T + (1 - kept**2) * _FLOOR + _SHAKE
    return State(state.base, state.wiring, mean, covariance)


def unsure_of_speed(state: State) -> State:
    """A speed from a few doubtful poses is mostly their errors. One camera alone can't show it."""
    speed = _ONE[TWIST][:2]
    covariance = state.covariance.copy()
    covariance[:MOTION_SIZE, :MOTION_SIZE] += MOTION.unsure_speed_m_s**2 * speed.T @ speed
    return replace(state, covariance=covariance)


def prior_for(predicted: State, step_s: float, seen: Pose) -> State:
    """The prediction, loosened if the rig was jolted to where it was seen."""
    prior = replace(predicted, covariance=predicted.covariance.copy())
    surprise = _surprise(predicted, seen)
    if not _allows(prior.covariance, surprise):
        # It may have been lifted there, or have changed to any speed that it can have.
        rate = predicted.pose.rotation.T @ surprise / max(step_s, 1e-2)
        rate *= np.hypot(*(predicted.twist + rate)[:2]) < MOTION.top_speed_m_s
        for jolt in (np.r_[surprise, 0 * rate], np.r_[surprise, rate]):
            prior.covariance[_MOVING_BLOCK] += np.outer(jolt, jolt)
    return prior


def corrected(prior: State, seen: Pose, covariance: Floats) -> State:
    """The Kalman update by a pose with this covariance."""
    surprise = (prior.at(seen).mean - prior.mean)[POSE]
    gain = np.linalg.solve(prior.covariance[POSE, POSE] + covariance, prior.covariance[POSE]).T
    left = prior.covariance - gain @ prior.covariance[POSE]
    return replace(prior, mean=prior.mean + gain @ surprise, covariance=(left + left.T) / 2)


def is_expected(predicted: State, found: State) -> bool:
    return _allows(predicted.covariance + found.covariance, _surprise(predicted, found.pose))


def _surprise(predicted: State, seen: Pose) -> Floats:
    turn = wrap(seen.heading - predicted.mean[HEADING])
    return np.append(seen.position[:2] - predicted.mean[XY], turn)


def _allows(covariance: Floats, surprise: Floats) -> bool:
    spread = covariance[PLANAR_BLOCK] + np.eye(3) * 0.005**2
    return bool(surprise @ np.linalg.solve(spread, surprise) <= MOTION.jolt_sigmas**2)


def within_reach(before: Pose, step_s: float, after: Pose) -> bool:
    reach_m = MOTION.least_reach_m + MOTION.top_speed_m_s * step_s
    return bool(norm(after.position - before.position) <= reach_m)


def new_views(before: Pose, after: Pose) -> float:
    """How much of a new view the move has brought."""
    turn = abs(wrap(after.heading - before.heading))
    return float(
        norm(after.position - before.position) / MOTION.new_view_m + turn / MOTION.new_view_rad
    )
