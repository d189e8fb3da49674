"""The filter's prediction: a trolley keeps its speed and its turn rate, more or less."""

from dataclasses import replace

import numpy as np

from rigd.models.arrays import Floats, norm, wrap
from rigd.models.tracking.settings import MOTION
from rigd.models.vision.geometry.pose import Pose
from rigd.models.vision.geometry.settings import LEVEL
from rigd.models.vision.geometry.state import (
    HEADING,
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
_TWIST_NOISE = np.array([MOTION.speed_noise, MOTION.speed_noise, MOTION.turn_noise])
_TWIST_DENSITY = np.diag(_TWIST_NOISE**2)
_SHAKE_SIGMA = np.array([MOTION.shake_rad, MOTION.shake_rad, MOTION.shake_m])
_UNEVEN_SIGMA = np.array([LEVEL.tilt_rad, LEVEL.tilt_rad, LEVEL.height_m])


def predict(state: State, step_s: float) -> State:
    mean, covariance = state.mean.copy(), state.covariance.copy()
    turn = state.twist[2] * step_s
    ahead = Pose.level(0, 0, mean[HEADING] + turn / 2).rotation
    mean[PLANAR] += ahead @ state.twist * step_s
    covariance[PLANAR] += step_s * ahead @ covariance[TWIST]
    covariance[:, PLANAR] += step_s * covariance[:, TWIST] @ ahead.T
    noise = np.empty((6, 6))
    noise[:3, :3], noise[3:, 3:] = _TWIST_DENSITY * step_s**3 / 3, _TWIST_DENSITY * step_s
    noise[:3, 3:] = ahead @ _TWIST_DENSITY * step_s**2 / 2
    noise[3:, :3] = noise[:3, 3:].T
    covariance[_MOVING_BLOCK] += noise
    # Casters let it go sideways, but seldom for long.
    _fade(mean, covariance, _SIDEWAYS, np.exp(-step_s / MOTION.sideways_s))
    # It leans and rides as the floor under it has it, and shakes on the way.
    kept = np.exp(-np.hypot(*state.twist[:2]) * step_s / MOTION.uneven_m)
    _fade(mean, covariance, UNEVEN, kept)
    covariance[UNEVEN, UNEVEN] += (1 - kept**2) * _UNEVEN_SIGMA**2 + _SHAKE_SIGMA**2
    return replace(state, mean=mean, covariance=covariance)


def _fade(mean: Floats, covariance: Floats, rows: int | list[int], kept: float) -> None:
    """In place: these rows keep only a share of what they were."""
    mean[rows] *= kept
    covariance[rows] *= kept
    covariance[:, rows] *= kept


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
