"""How a person pushes a trolley along a route."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from tools.sim.motion import Trajectory

_STEP_M, _TICK_S = 0.01, 0.01
_ROUNDING_M, _SMOOTHING_S = 0.3, 0.15  # of corners, and of changes in speed
_STOP_S = 3.0
# Of height, roll, pitch and heading, as standard deviations in metres and degrees.
_UNEVEN_FLOOR = np.array([0.004, 0.3, 0.3, 0])
_SHAKE_AT_1_M_S = np.array([0.001, 0.12, 0.12, 0.06])
_CRABBING_AT_1_M_S = 2.5  # degrees between where the rig points and where it goes


@dataclass(frozen=True)
class Pace:
    speed_m_s: float
    turn_rate_deg_s: float
    acceleration_m_s2: float


@dataclass(frozen=True)
class Push:
    trajectory: Trajectory
    duration_s: float
    stops_s: list[float]  # the middle of each


def push(
    route: Any, stops: Sequence[int], pace: Pace, height_m: float, random: np.random.Generator
) -> Push:
    """Along the corners of `route`, rounded off, halting at those whose indices are `stops`."""
    reached_m = np.cumsum([0, *np.linalg.norm(np.diff(route, axis=0), axis=1)])
    along_m = np.linspace(0, reached_m[-1], round(reached_m[-1] / _STEP_M))
    path = _rounded(
        np.column_stack([np.interp(along_m, reached_m, xs) for xs in np.transpose(route)])
    )
    headings = np.degrees(np.unwrap(np.arctan2(*np.gradient(path, axis=0).T[::-1])))
    halts = np.searchsorted(along_m, reached_m[list(stops)])
    arrivals_s = _arrivals_s(path, headings, halts, pace)
    # A halt is a point of the path that is there twice.
    points = np.sort([*range(len(path)), *halts])
    left_s = arrivals_s[points] + _STOP_S * np.cumsum(np.diff(points, prepend=-1) == 0)
    times_s = np.arange(-1, left_s[-1] + 1, _TICK_S)
    x, y, heading = (
        gaussian_filter1d(np.interp(times_s, left_s, values[points]), _SMOOTHING_S / _TICK_S)
        for values in (*path.T, headings)
    )
    speed = np.hypot(np.gradient(x), np.gradient(y)) / _TICK_S
    poses = np.column_stack([x, y, height_m + 0 * x, 0 * x, 0 * x, heading])
    poses[:, 2:] += _UNEVEN_FLOOR * _waves(poses[:, :2], (0.2, 0.8), random)
    poses[:, 2:] += _SHAKE_AT_1_M_S * _waves(times_s[:, None], (2, 11), random) * speed[:, None]
    poses[:, 5] += _CRABBING_AT_1_M_S * _waves(times_s[:, None], (0.05, 0.3), random)[:, 0] * speed
    stops_s = [left_s[np.searchsorted(points, halt)] + _STOP_S / 2 for halt in halts]
    return Push(CubicSpline(times_s, poses), left_s[-1], stops_s)


def _rounded(path: Any) -> Any:
    """With its ends where they were."""
    margin = round(4 * _ROUNDING_M / _STEP_M)
    longer = np.pad(path, ((margin, margin), (0, 0)), "reflect", reflect_type="odd")
    return gaussian_filter1d(longer, _ROUNDING_M / _STEP_M, axis=0)[margin:-margin]


def _arrivals_s(path: Any, headings: Any, halts: Any, pace: Pace) -> Any:
    """When each point is reached at the highest speed that `pace` allows, without any waiting."""
    steps_m = np.linalg.norm(np.diff(path, axis=0), axis=1)
    along_m = np.cumsum([0, *steps_m])
    bend_deg_m = np.abs(np.gradient(headings, along_m)) + 1e-9
    squares = np.minimum(pace.speed_m_s, pace.turn_rate_deg_s / bend_deg_m) ** 2
    squares[[0, -1, *halts]] = 0
    gained = 2 * pace.acceleration_m_s2 * along_m
    speeding_up = np.minimum.accumulate(squares - gained) + gained
    slowing_down = np.minimum.accumulate((squares + gained)[::-1])[::-1] - gained
    speeds = np.sqrt(np.minimum(speeding_up, slowing_down).clip(0))
    return np.cumsum([0, *(2 * steps_m / (speeds[1:] + speeds[:-1]))])


def _waves(places: Any, frequencies: tuple[float, float], random: np.random.Generator) -> Any:
    """Four smooth random functions of the rows of `places`, each of unit variance."""
    count = 8
    directions = random.normal(size=(places.shape[1], 4, count))
    rates = (
        directions / np.linalg.norm(directions, axis=0) * random.uniform(*frequencies, (4, count))
    )
    turns = np.tensordot(places, rates, 1) + random.random((4, count))
    return np.sin(2 * np.pi * turns).sum(2) * np.sqrt(2 / count)
