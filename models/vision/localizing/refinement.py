"""Refine one pose against matched landmarks, taking the rig as it is believed to be."""

from dataclasses import dataclass

import numpy as np

from rigd.models.arrays import Floats, Mask
from rigd.models.compiled import Matrix, Stack, Vector, compiled, inner_loop
from rigd.models.triples import crossed, inner, plus, rotated, rotated_back, times, triple
from rigd.models.vision.geometry.pose import Pose
from rigd.models.vision.geometry.rig import Rays
from rigd.models.vision.geometry.settings import LEVEL
from rigd.models.vision.landmark_map import Landmarks
from rigd.models.vision.localizing.residuals import Residuals
from rigd.models.vision.localizing.settings import POSE_FIT

_PRIOR = np.diag(np.array([*[LEVEL.tilt_rad] * 2, 10, 10, 10, LEVEL.height_m]) ** -2.0)
_UNSEEN = np.linalg.inv(_PRIOR)


@dataclass(frozen=True)
class Fit:
    pose: Pose
    squared: Floats  # each match's squared error, in standard deviations
    covariance: Floats  # (6, 6) of the turn and the shift

    @property
    def inliers(self) -> Mask:
        return self.squared < POSE_FIT.inlier_sigmas**2


def refine(pose: Pose, rays: Rays, landmarks: Landmarks, scales: tuple[float, ...]) -> Fit:
    """One Gauss-Newton step for each scale of the Cauchy loss, in standard deviations."""
    residuals = Residuals(pose, rays, landmarks)
    start, errors, covariance = pose, residuals.errors, _UNSEEN
    matches = residuals.towards, residuals.axes, errors, residuals.inverse_depth, rays.origin
    for scale in scales:
        _, information, gradient = _normal_equations(*_move(start, pose), *matches, scale)
        covariance = np.linalg.inv(information + _PRIOR)
        departure = np.array([*pose.tilt, 0, 0, 0, pose.position[2]])
        pose = pose.moved(-covariance @ (gradient + _PRIOR @ departure))
    if not scales:
        return Fit(pose, (errors**2).sum(0), covariance)
    squared = _normal_equations(*_move(start, pose), *matches, 1.0)[0]
    return Fit(pose, squared, covariance * POSE_FIT.inflation**2)


def _move(start: Pose, pose: Pose) -> tuple[Floats, Floats, Floats]:
    return start.rotation, pose.rotation, pose.position - start.position


@compiled
def _normal_equations(
    start: Matrix,
    rotation: Matrix,
    shift: Vector,
    towards: Matrix,
    axes: Stack,
    errors: Matrix,
    inverse_depth: Vector,
    camera: Matrix,
    scale: float,
) -> tuple[Floats, Floats, Floats]:
    """The squared errors after a move from the start, and what they say of the next step."""
    squared, information, gradient = np.empty(len(camera)), np.zeros((6, 6)), np.zeros(6)
    slopes = np.empty(6)
    for row in range(len(camera)):
        nearness = inverse_depth[row]
        before = plus(triple(towards, row), triple(camera, row), nearness)
        in_world = plus(rotated(start, before), (shift[0], shift[1], shift[2]), -nearness)
        change = plus(rotated_back(rotation, in_world), before, -1.0)
        side, up = triple(axes[0], row), triple(axes[1], row)
        across, down = errors[0, row] + inner(side, change), errors[1, row] + inner(up, change)
        squared[row] = across**2 + down**2
        weight = 1 / (1 + squared[row] / scale**2)
        for axis, error in ((rotated(rotation, side), across), (rotated(rotation, up), down)):
            slopes[0], slopes[1], slopes[2] = crossed(axis, in_world)
            slopes[3], slopes[4], slopes[5] = times(axis, -nearness)
            _add_equation(information, gradient, slopes, error, weight)
    return squared, information, gradient


@inner_loop
def _add_equation(
    information: Floats, gradient: Floats, slopes: Floats, error: float, weight: float
) -> None:
    for i in range(6):
        weighted = weight * slopes[i]
        gradient[i] += weighted * error
        for j in range(6):
            information[i, j] += weighted * slopes[j]
