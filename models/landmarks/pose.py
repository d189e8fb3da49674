"""Refine one pose of the rig against matched landmarks."""

from dataclasses import dataclass

import cv2
import numpy as np

from rigd.models.landmarks.arrays import Floats, Mask, cross, dot, tangents
from rigd.models.landmarks.atlas import Landmarks
from rigd.models.landmarks.rig import Rays, heading_of
from rigd.models.landmarks.triangulation import MAX_NEARNESS, meet

INLIER_ERROR = 2.5  # standard deviations
_LOOSE_SPREAD = 2.0
# The rig stands about level, at about the survey's height.
_PRIOR = np.diag(np.array([np.radians(1.5), np.radians(1.5), 10, 10, 10, 0.04]) ** -2.0)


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
    axes = tangents(rays.direction).reshape(-1, 3)
    for scale in scales:
        errors, slopes = _linearise(pose, rays, axes, landmarks)
        weights = np.repeat(1 / (1 + dot(errors, errors) / scale**2), 2)
        weighted = slopes.T * weights
        information = weighted @ slopes + _PRIOR
        up = pose.rotation[:, 2]
        departure = np.array([-up[1], up[0], 0, 0, 0, pose.position[2]])
        step = -np.linalg.solve(information, weighted @ errors.ravel() + _PRIOR @ departure)
        pose = pose.moved(step)
    errors += (slopes @ step).reshape(-1, 2)
    return Fit(pose, dot(errors, errors), information)


def misses(pose: Pose, rays: Rays, landmarks: Landmarks) -> Floats:
    """Each match's squared error, in standard deviations."""
    errors = _linearise(pose, rays, tangents(rays.direction).reshape(-1, 3), landmarks)[0]
    return dot(errors, errors)


def _distances(landmarks: Landmarks, world: Rays) -> tuple[Floats, Floats]:
    """Nearness and spread. What one station alone saw lies wherever the two rays come closest."""
    loose = np.isinf(landmarks.spread)
    if not loose.any():
        return landmarks.nearness, landmarks.spread
    met = meet(landmarks.rays, world).nearness
    free = np.where((met > 0) & (met < MAX_NEARNESS), _LOOSE_SPREAD, 0)
    return np.where(loose, met, landmarks.nearness), np.where(loose, free, landmarks.spread)


def _linearise(pose: Pose, rays: Rays, axes: Floats, landmarks: Landmarks) -> tuple[Floats, Floats]:
    """Angular errors (n, 2) and their derivatives (2n, 6), in standard deviations."""
    world = rays.placed(pose.rotation, pose.position)
    base = landmarks.origin - world.origin
    nearness, spread = _distances(landmarks, world)
    towards = landmarks.direction + nearness[:, None] * base
    stretch = np.sqrt(dot(towards, towards)) + 1e-6
    noise = np.sqrt(rays.noise**2 + 0.5 * (landmarks.noise / stretch) ** 2)
    noise[dot(towards, world.direction) < 0.7 * stretch] = np.nan
    axes = (axes @ pose.rotation.T).reshape(-1, 2, 3) / (stretch * noise)[:, None, None]
    # An uncertain distance lets a landmark slide along one line of the picture: discount that line.
    slide = np.einsum("nij,nj->ni", axes, base) * spread[:, None]
    root = np.sqrt(1 + dot(slide, slide))
    along = np.einsum("ni,nij->nj", slide / (root * (root + 1))[:, None], axes)
    axes -= slide[:, :, None] * along[:, None]
    astray = np.isnan(noise)
    axes[astray] = 0
    errors = np.einsum("nij,nj->ni", axes, towards)
    errors[astray] = 1e3
    slopes = [cross(axes, towards[:, None]), axes * -nearness[:, None, None]]
    return errors, np.concatenate(slopes, axis=2).reshape(-1, 6)
