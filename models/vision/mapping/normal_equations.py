"""One linearisation of the bundle adjustment, and the priors that go into it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from rigd.models.arrays import Floats, Ints
from rigd.models.vision.geometry.rig import Poses, Rig
from rigd.models.vision.mapping.elimination import Coupling, summed_products, whitening
from rigd.models.vision.mapping.reprojection import (
    POSE_SIZE,
    Observations,
    Reprojection,
    Scene,
)
from rigd.models.vision.mapping.settings import ADJUSTMENT

# Keeps the steps finite for a landmark that its observations do not fix.
_POINT_DAMPING = np.diag([1.0, 1.0, 0.05])


@dataclass(frozen=True)
class Pull:
    """A prior's cost, with half its gradient and half its Hessian."""

    cost: float
    gradient: Floats
    information: Any  # dense or sparse


class PosePrior(Protocol):
    def pull(self, poses: Poses) -> Pull: ...


class CameraPrior(Protocol):
    def pull(self, rig: Rig, size: int) -> Pull:
        """On the first `size` unknowns of each camera."""


@dataclass(frozen=True)
class Priors:
    poses: PosePrior
    cameras: CameraPrior

    def pulls(self, scene: Scene) -> tuple[Pull, Pull]:
        return self.poses.pull(scene.poses), self.cameras.pull(scene.rig, scene.camera_size)

    def cost(self, scene: Scene) -> float:
        return sum(pull.cost for pull in self.pulls(scene))


def point_information(scene: Scene, seen: Observations, scale: float) -> tuple[Floats, Floats]:
    """Each landmark's information matrix and gradient, with everything else held still."""
    count = len(scene.points)
    information, gradient = np.tile(_POINT_DAMPING, (count, 1, 1)), np.zeros((count, 3, 1))
    for part in _batches(seen):
        fit = Reprojection(scene, part)
        weights = fit.weights(scale)
        jacobian, errors = fit.by_point(weights), (fit.errors * weights[:, None])[..., None]
        information += summed_products(part.point, jacobian, jacobian, count)
        gradient += summed_products(part.point, jacobian, errors, count)
    return information, gradient


def squared_errors(scene: Scene, seen: Observations) -> Floats:
    """In standard deviations."""
    return np.concatenate([Reprojection(scene, part).squared for part in _batches(seen)])


def _batches(seen: Observations) -> Iterator[Observations]:
    """A long walk has millions of observations, and each takes a kilobyte to work on."""
    size = ADJUSTMENT.batch
    return (seen[start : start + size] for start in range(0, max(len(seen), 1), size))


class NormalEquations:
    """One linearisation, with the landmarks eliminated (the Schur complement)."""

    def __init__(self, fit: Reprojection, priors: Priors, scale: float) -> None:
        scene, seen, weights = fit.scene, fit.seen, fit.weights(scale)
        pose, camera, point = fit.by_all(weights)
        errors = (fit.errors * weights[:, None])[..., None]
        keyframes, cameras, points = len(scene.poses), len(scene.rig), len(scene.points)
        on_poses, on_rig = priors.pulls(scene)
        self.cost = fit.cost(scale) + on_poses.cost + on_rig.cost
        self._pose_unknowns, self._camera_size = keyframes * POSE_SIZE, scene.camera_size

        information = summed_products(seen.point, point, point, points) + _POINT_DAMPING
        self._whitening = whitening(information)
        point = point @ self._whitening[seen.point]
        self._coupling = Coupling(seen.keyframe, seen.point, pose, point, keyframes)
        on_points = summed_products(seen.point, point, errors, points)
        tied = summed_products(seen.point * cameras + seen.camera, point, camera, points * cameras)
        tied = tied.reshape(points, cameras, 3, -1).transpose(0, 2, 1, 3).reshape(points, 3, -1)
        self._point_gradient, self._point_camera = on_points.ravel(), tied.reshape(3 * points, -1)

        direct, gradient = _without_points(pose, camera, errors, seen, keyframes, cameras)
        mixed = self._coupling.onto_poses(tied)
        by_poses = self._coupling.between_poses() - on_poses.information
        by_rig = self._point_camera.T @ self._point_camera - on_rig.information
        reduced = direct - sparse.block_array([[by_poses, mixed], [mixed.T, by_rig]])
        self._factors = splu(
            reduced.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
        )
        self._gradient = gradient + np.concatenate([
            on_poses.gradient - self._coupling.onto_poses(on_points).ravel(),
            on_rig.gradient - self._point_gradient @ self._point_camera,
        ])  # fmt: skip

    def step(self) -> tuple[Floats, Floats, Floats]:
        steps = np.split(-self._factors.solve(self._gradient), [self._pose_unknowns])
        poses, cameras = steps[0].reshape(-1, POSE_SIZE), steps[1]
        pull = (self._point_gradient + self._point_camera @ cameras).reshape(-1, 3)
        pull += self._coupling.onto_points(poses, len(pull))
        points = -(self._whitening @ pull[..., None])[..., 0]
        return poses, cameras.reshape(-1, self._camera_size), points

    def camera_covariance(self) -> Floats:
        """Of all cameras' unknowns."""
        size = len(self._gradient)
        own = np.eye(size, size - self._pose_unknowns, -self._pose_unknowns)
        return np.asarray(ADJUSTMENT.rig_emphasis * self._factors.solve(own)[self._pose_unknowns :])

    def variances(self, keyframes: Ints) -> tuple[Floats, float]:
        """Of these keyframes' places and of the cameras' middle on the rig, x and y summed."""
        size = len(self._gradient)
        places = POSE_SIZE * keyframes[:, None] + [3, 4]
        offsets = np.arange(self._pose_unknowns, size, self._camera_size)[:, None] + [8, 9]

        def variance(rows: Any) -> float:
            mean = np.zeros((size, 2))
            mean[rows, [0, 1]] = 1 / len(rows)
            return ADJUSTMENT.pose_emphasis * float((mean * self._factors.solve(mean)).sum())

        return np.array([variance(row[None]) for row in places]), variance(offsets)


def _without_points(
    pose: Floats, camera: Floats, errors: Floats, seen: Observations, keyframes: int, cameras: int
) -> tuple[Any, Any]:
    """The information matrix and gradient of poses and cameras, were the landmarks known."""
    picture = seen.keyframe * cameras + seen.camera
    order = np.argsort(picture, kind="stable")
    pictures, starts = np.unique(picture[order], return_index=True)
    rows = np.concatenate([pose, camera, errors], axis=2)[order].reshape(2 * len(order), -1)
    grams = np.array([part.T @ part for part in np.split(rows, 2 * starts[1:])])
    first_camera, camera_size = keyframes * POSE_SIZE, camera.shape[2]
    unknowns = np.hstack([
        (pictures // cameras * POSE_SIZE)[:, None] + np.arange(POSE_SIZE),
        (pictures % cameras * camera_size)[:, None] + np.arange(camera_size) + first_camera,
    ])  # fmt: skip
    size = first_camera + cameras * camera_size
    row, column = np.broadcast_arrays(unknowns[:, :, None], unknowns[:, None])
    entries = grams[:, :-1, :-1].ravel(), (row.ravel(), column.ravel())
    gradient = np.bincount(unknowns.ravel(), grams[:, :-1, -1].ravel(), size)
    return sparse.coo_array(entries, shape=(size, size)), gradient
