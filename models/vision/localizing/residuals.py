"""By how much rays miss the landmarks that they were matched to."""

import numpy as np

from rigd.models.arrays import Floats
from rigd.models.compiled import Matrix, Vector, compiled
from rigd.models.triples import inner, plus, rotated_back, store, times, triple
from rigd.models.vision.geometry.pose import Pose
from rigd.models.vision.geometry.rig import Rays
from rigd.models.vision.geometry.settings import TWO_VIEW
from rigd.models.vision.geometry.triangulation import triangulate
from rigd.models.vision.landmark_map import Landmarks
from rigd.models.vision.localizing.settings import POSE_FIT

_FAR_OFF = 1e3  # standard deviations
_ASTRAY = 0.7  # the cosine beyond which a match is that far off, and pulls on nothing


class Residuals:
    """A match has two angular errors, in standard deviations: `axes` times `towards`.

    `towards` leads from the camera to the landmark, along the rig's axes, times the inverse depth.
    """

    def __init__(self, pose: Pose, rays: Rays, landmarks: Landmarks) -> None:
        self.inverse_depth, sigma = _inverse_depths(pose, rays, landmarks)
        mapped = landmarks.origin - pose.position, landmarks.direction, landmarks.noise
        self.towards, self.axes, self.errors = _linearised(
            pose.rotation,
            rays.origin,
            rays.direction,
            rays.noise,
            *mapped,
            self.inverse_depth,
            sigma,
        )  # (n, 3), (2, n, 3) and (2, n)


@compiled
def _linearised(
    rotation: Matrix,
    camera: Matrix,
    ray: Matrix,
    ray_noise: Vector,
    origin: Matrix,
    direction: Matrix,
    noise: Vector,
    inverse_depth: Vector,
    sigma: Vector,
) -> tuple[Floats, Floats, Floats]:
    count = len(ray)
    every, axes, errors = np.empty((count, 3)), np.empty((2, count, 3)), np.empty((2, count))
    for row in range(count):
        base = plus(rotated_back(rotation, triple(origin, row)), triple(camera, row), -1.0)
        towards = plus(rotated_back(rotation, triple(direction, row)), base, inverse_depth[row])
        stretch, (x, y, z) = np.sqrt(inner(towards, towards)) + 1e-6, triple(ray, row)
        astray = inner(towards, (x, y, z)) < _ASTRAY * stretch
        spread = np.sqrt((ray_noise[row] * stretch) ** 2 + 0.5 * noise[row] ** 2)
        level = max(np.sqrt(x * x + y * y), 1e-9)
        gain = 0.0 if astray else 1 / (spread * level)
        side, up = times((-y, x, 0.0), gain), times((-z * x, -z * y, level**2), gain)
        # An uncertain depth lets a landmark slide along one line of the picture: discount it.
        across, down = inner(side, base) * sigma[row], inner(up, base) * sigma[row]
        root = np.sqrt(1 + across**2 + down**2)
        along = times(plus(times(side, across), up, down), 1 / (root * (root + 1)))
        for error, axis in enumerate((plus(side, along, -across), plus(up, along, -down))):
            store(axes[error], row, axis)
            errors[error, row] = _FAR_OFF if astray else inner(axis, towards)
        store(every, row, towards)
    return every, axes, errors


def _inverse_depths(pose: Pose, rays: Rays, landmarks: Landmarks) -> tuple[Floats, Floats]:
    """With their sigmas. What one keyframe alone saw lies where the two rays come closest."""
    loose = np.isinf(landmarks.sigma)
    if not loose.any():
        return landmarks.inverse_depth, landmarks.sigma
    met = triangulate(landmarks.rays, rays.placed(pose.rotation, pose.position)).inverse_depth
    free = np.where((met > 0) & (met < TWO_VIEW.max_inverse_depth), POSE_FIT.loose_sigma, 0)
    return np.where(loose, met, landmarks.inverse_depth), np.where(loose, free, landmarks.sigma)
