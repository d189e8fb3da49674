"""By how much rays miss the landmarks that they were matched to."""

import numpy as np

from rigd.models.arrays import Floats, tangents
from rigd.models.vision.geometry.pose import Pose
from rigd.models.vision.geometry.rig import Rays
from rigd.models.vision.geometry.settings import TWO_VIEW
from rigd.models.vision.geometry.triangulation import triangulate
from rigd.models.vision.landmark_map import Landmarks
from rigd.models.vision.localizing.settings import POSE_FIT

_FAR_OFF = 1e3  # standard deviations


class Residuals:
    """Each match's two angular errors are `axes` times `towards`. The last axis is the matches'."""

    def __init__(self, pose: Pose, rays: Rays, landmarks: Landmarks) -> None:
        self.inverse_depth, sigma = _inverse_depths(pose, rays, landmarks)
        self.cameras = rays.origin.T.copy()  # (3, n)
        origin = (landmarks.origin - pose.position).T.copy()
        base = pose.rotation.T @ origin - self.cameras
        # From the rig's centre along the world's axes, and from the camera along the rig's.
        self.in_world = landmarks.direction.T + self.inverse_depth * origin
        self.towards = pose.rotation.T @ landmarks.direction.T + self.inverse_depth * base
        self.stretch = np.sqrt((self.towards**2).sum(0)) + 1e-6
        noise = np.sqrt(rays.noise**2 + 0.5 * (landmarks.noise / self.stretch) ** 2)
        astray = (self.towards * rays.direction.T).sum(0) < 0.7 * self.stretch
        axes = tangents(rays.direction).transpose(1, 2, 0).copy()
        axes *= ~astray / (self.stretch * noise)
        # An uncertain depth lets a landmark slide along one line of the picture: discount it.
        slide = (axes * base).sum(1) * sigma
        root = np.sqrt(1 + slide[0] ** 2 + slide[1] ** 2)
        along = (slide[0] * axes[0] + slide[1] * axes[1]) / (root * (root + 1))
        self.axes = axes - slide[:, None] * along  # (2, 3, n)
        self.constant = _FAR_OFF * astray

    @property
    def errors(self) -> Floats:
        """(2, n), in standard deviations."""
        errors: Floats = (self.axes * self.towards).sum(1) + self.constant
        return errors


def _inverse_depths(pose: Pose, rays: Rays, landmarks: Landmarks) -> tuple[Floats, Floats]:
    """With their sigmas. What one keyframe alone saw lies where the two rays come closest."""
    loose = np.isinf(landmarks.sigma)
    if not loose.any():
        return landmarks.inverse_depth, landmarks.sigma
    met = triangulate(landmarks.rays, rays.placed(pose.rotation, pose.position)).inverse_depth
    free = np.where((met > 0) & (met < TWO_VIEW.max_inverse_depth), POSE_FIT.loose_sigma, 0)
    return np.where(loose, met, landmarks.inverse_depth), np.where(loose, free, landmarks.sigma)
