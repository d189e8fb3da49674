"""Refine one pose of the rig against matched landmarks."""

from dataclasses import dataclass

import cv2
import numpy as np

from rigd.models.arrays import Floats, Mask, tangents
from rigd.models.vision.geometry.rig import Rays, heading_of
from rigd.models.vision.geometry.settings import TWO_VIEW
from rigd.models.vision.geometry.triangulation import triangulate
from rigd.models.vision.landmark_map import Landmarks

INLIER_ERROR = 2.5  # standard deviations
_LOOSE_SIGMA = 2.0
# The rig stands about level, at about the survey's height.
_PRIOR = np.diag(np.array([np.radians(1.5), np.radians(1.5), 10, 10, 10, 0.04]) ** -2.0)
# How each of a step's turns and shifts changes a landmark's place relative to the rig, as 3x4.
_MOVES = np.zeros((6, 3, 4))
_MOVES[:3, :, :3], _MOVES[3:, :, 3] = np.cross(np.eye(3)[:, None], np.eye(3)), -np.eye(3)


@dataclass(frozen=True)
class Pose:
    rotation: Floats  # from the rig's frame to the world's
    position: Floats

    @classmethod
    def level(cls, x: float, y: float, heading: float) -> "Pose":
        return cls(np.eye(3), np.zeros(3)).moved(np.array([0, 0, heading, x, y, 0]))

    @property
    def heading(self) -> float:
        return float(heading_of(self.rotation))

    def moved(self, step: Floats) -> "Pose":
        """After a turn about the world's axes and a shift."""
        return Pose(cv2.Rodrigues(step[:3])[0] @ self.rotation, self.position + step[3:])


@dataclass(frozen=True)
class Fit:
    pose: Pose
    squared: Floats  # each match's squared error, in standard deviations
    information: Floats  # (6, 6) of the turn and the shift

    @property
    def inliers(self) -> Mask:
        return self.squared < INLIER_ERROR**2


def refine(pose: Pose, rays: Rays, landmarks: Landmarks, scales: tuple[float, ...]) -> Fit:
    """One Gauss-Newton step for each scale of the Cauchy loss, in standard deviations."""
    centre, design = pose.position, _design(pose, rays, landmarks)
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
        information = (weighted @ by_step.mT).sum(0) + _PRIOR
        up = pose.rotation[:, 2]
        departure = np.array([-up[1], up[0], 0, 0, 0, pose.position[2]])
        gradient = weighted[0] @ errors[0] + weighted[1] @ errors[1] + _PRIOR @ departure
        pose = pose.moved(-np.linalg.solve(information, gradient))
    return Fit(pose, (errors_at(pose) ** 2).sum(0), information)


def _distances(landmarks: Landmarks, world: Rays) -> tuple[Floats, Floats]:
    """Inverse depth and sigma. What one keyframe alone saw lies where the two rays come closest."""
    loose = np.isinf(landmarks.sigma)
    if not loose.any():
        return landmarks.inverse_depth, landmarks.sigma
    met = triangulate(landmarks.rays, world).inverse_depth
    free = np.where((met > 0) & (met < TWO_VIEW.max_inverse_depth), _LOOSE_SIGMA, 0)
    return np.where(loose, met, landmarks.inverse_depth), np.where(loose, free, landmarks.sigma)


def _design(pose: Pose, rays: Rays, landmarks: Landmarks) -> Floats:
    """(2, 13, n): each match's two angular errors, in standard deviations, at poses near this one.

    They are linear in the 3x4 matrix that takes the world, seen from this pose's position, into the
    rig's frame, and in a constant. So a step of the fit costs a few products of matrices.
    """
    world = rays.placed(pose.rotation, pose.position)
    inverse_depth, sigma = _distances(landmarks, world)
    point = np.vstack([landmarks.direction.T, inverse_depth], dtype=float)
    origin, camera = (landmarks.origin - pose.position).T.copy(), rays.origin.T.copy()
    base = pose.rotation.T @ origin - camera
    towards = pose.rotation.T @ point[:3] + inverse_depth * base
    point[:3] += inverse_depth * origin
    stretch = np.sqrt((towards**2).sum(0)) + 1e-6
    noise = np.sqrt(rays.noise**2 + 0.5 * (landmarks.noise / stretch) ** 2)
    astray = (towards * rays.direction.T).sum(0) < 0.7 * stretch
    axes = tangents(rays.direction).transpose(1, 2, 0).copy() * (~astray / (stretch * noise))
    # An uncertain distance lets a landmark slide along one line of the picture: discount that line.
    slide = (axes * base).sum(1) * sigma
    root = np.sqrt(1 + slide[0] ** 2 + slide[1] ** 2)
    along = (slide[0] * axes[0] + slide[1] * axes[1]) / (root * (root + 1))
    axes -= slide[:, None] * along
    design = np.empty((2, 13, len(rays)))
    design[:, :12] = (axes[:, :, None] * point).reshape(2, 12, -1)
    design[:, 12] = 1e3 * astray - inverse_depth * (axes * camera).sum(1)
    return design
