"""Refine one pose against matched landmarks, taking the rig as it is believed to be."""

from dataclasses import dataclass

import numpy as np

from rigd.models.arrays import Floats, Mask
from rigd.models.vision.geometry.pose import Pose
from rigd.models.vision.geometry.rig import Rays
from rigd.models.vision.geometry.settings import LEVEL
from rigd.models.vision.landmark_map import Landmarks
from rigd.models.vision.localizing.residuals import Residuals
from rigd.models.vision.localizing.settings import POSE_FIT

_PRIOR = np.diag(np.array([*[LEVEL.tilt_rad] * 2, 10, 10, 10, LEVEL.height_m]) ** -2.0)
# How each of a step's turns and shifts changes a landmark's place relative to the rig, as 3x4.
_MOVES = np.zeros((6, 3, 4))
_MOVES[:3, :, :3], _MOVES[3:, :, 3] = np.cross(np.eye(3)[:, None], np.eye(3)), -np.eye(3)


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
    if not scales:
        return Fit(pose, (residuals.errors**2).sum(0), np.linalg.inv(_PRIOR))
    centre, design = pose.position, _design(residuals)
    terms, jacobian = np.ones(13), np.zeros((13, 6))

    def errors_at(pose: Pose) -> Floats:
        back = terms[:12].reshape(3, 4)
        back[:, :3], back[:, 3] = pose.rotation.T, (centre - pose.position) @ pose.rotation
        errors: Floats = terms @ design
        return errors

    for scale in scales:
        errors = errors_at(pose)
        weights = 1 / (1 + (errors[0] ** 2 + errors[1] ** 2) / scale**2)
        moves = _MOVES.copy()
        moves[:3, :, 3] = moves[:3, :, :3] @ (centre - pose.position)
        jacobian[:12] = (pose.rotation.T @ moves).reshape(6, 12).T
        by_step = jacobian.T @ design
        weighted = by_step * weights
        covariance = np.linalg.inv((weighted @ by_step.mT).sum(0) + _PRIOR)
        departure = np.array([*pose.tilt, 0, 0, 0, pose.position[2]])
        gradient = weighted[0] @ errors[0] + weighted[1] @ errors[1] + _PRIOR @ departure
        pose = pose.moved(-covariance @ gradient)
    return Fit(pose, (errors_at(pose) ** 2).sum(0), covariance * POSE_FIT.inflation**2)


def _design(residuals: Residuals) -> Floats:
    """(2, 13, n): each match's two angular errors, in standard deviations, at poses near this one.

    They are linear in the 3x4 matrix that takes the world, seen from this pose's position, into the
    rig's frame, and in a constant. So a step of the fit costs a few products of matrices.
    """
    axes, inverse_depth = residuals.axes, residuals.inverse_depth
    point = np.vstack([residuals.in_world, inverse_depth])
    design = np.empty((2, 13, len(inverse_depth)))
    design[:, :12] = (axes[:, :, None] * point).reshape(2, 12, -1)
    design[:, 12] = residuals.constant - inverse_depth * (axes * residuals.cameras).sum(1)
    return design
