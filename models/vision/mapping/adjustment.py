"""Bundle adjustment of the keyframes' poses, the rig's calibration and the landmarks."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from rigd.models.arrays import Floats, Ints, Table, cross, dot, sum_by, tangents, unit
from rigd.models.vision.geometry.rig import LENS_RADIUS_PX, Poses, Rig, turn
from rigd.models.vision.geometry.settings import TWO_VIEW
from rigd.models.vision.mapping.priors import CAMERA_SIZE, POSE_SIZE, Priors
from rigd.models.vision.mapping.settings import ADJUSTMENT
from rigd.models.vision.mapping.tracks import Points

# Keeps the steps finite for a landmark that its observations do not fix.
_POINT_DAMPING = np.diag([1.0, 1.0, 4.0])


@dataclass(frozen=True)
class Observations(Table):
    point: Ints
    keyframe: Ints
    camera: Ints
    pixel: Floats
    noise_px: Floats


@dataclass(frozen=True)
class Scene:
    poses: Poses
    rig: Rig
    points: Points

    def moved(self, poses: Floats, cameras: Floats, points: Floats) -> "Scene":
        """After one step in each of the unknowns."""
        return Scene(
            Poses(turn(poses[:, :3]) @ self.poses.rotation, self.poses.position + poses[:, 3:]),
            replace(
                self.rig,
                lens=self.rig.lens + cameras[:, :5],
                rotation=turn(cameras[:, 5:8]) @ self.rig.rotation,
                offset=self.rig.offset + cameras[:, 8:],
            ),
            _moved(self.points, points),
        )


def _moved(points: Points, step: Floats) -> Points:
    swing = np.einsum("ni,nij->nj", step[:, :2], tangents(points.direction))
    # Slightly beyond the horizon is allowed, or noise would bias far landmarks.
    inverse_depth = np.clip(points.inverse_depth + step[:, 2], -0.05, TWO_VIEW.max_inverse_depth)
    return Points(points.origin, unit(points.direction + swing), inverse_depth)


class Reprojection:
    """The errors of all observations, in standard deviations, and their derivatives."""

    def __init__(self, scene: Scene, seen: Observations) -> None:
        self._scene, self._seen = scene, seen
        rig, points = scene.rig, scene.points[seen.point]
        self._rotation, self._mount = scene.poses.rotation[seen.keyframe], rig.rotation[seen.camera]
        self._inverse_depth = points.inverse_depth[:, None]
        self._base = points.origin - scene.poses.position[seen.keyframe]
        self._in_world = points.direction + self._inverse_depth * self._base
        self._in_rig = np.einsum("nij,ni->nj", self._rotation, self._in_world)
        self._in_rig -= self._inverse_depth * rig.offset[seen.camera]
        local = np.einsum("nij,ni->nj", self._mount, self._in_rig)
        self._depth = np.maximum(local[:, 2], ADJUSTMENT.min_depth)
        self._flat = local[:, :2] / self._depth[:, None]
        centred, _, focal = rig.centred(seen.camera, seen.pixel)
        # Distortion taken at the noisy pixel would favour lenses that shrink the noise.
        expected = seen.pixel + np.clip(focal[:, None] * self._flat - centred, -3, 3)
        self._centred, self._radius2, self._focal = rig.centred(seen.camera, expected)
        self.errors = (self._focal[:, None] * self._flat - centred) / seen.noise_px[:, None]
        self.squared = dot(self.errors, self.errors)
        self.squared[local[:, 2] < ADJUSTMENT.min_depth] = 1e8

    def cost(self, scale: float) -> float:
        return float(scale**2 * np.log1p(self.squared / scale**2).sum())

    def weights(self, scale: float) -> Floats:
        """The roots of the Cauchy loss's weights."""
        weights: Floats = 1 / np.sqrt(1 + self.squared / scale**2)
        return weights

    def _jacobian(self, weights: Floats) -> tuple[Floats, Floats]:
        """Derivatives by a landmark's direction in the rig's frame, and in the world's."""
        gain = self._focal / self._depth * weights / self._seen.noise_px
        axes = self._mount.transpose(0, 2, 1)
        in_rig = (axes[:, :2] - self._flat[:, :, None] * axes[:, 2:]) * gain[:, None, None]
        return in_rig, in_rig @ self._rotation.transpose(0, 2, 1)

    def by_point(self, weights: Floats) -> Floats:
        return self._by_point(*self._jacobian(weights))

    def _by_point(self, in_rig: Floats, in_world: Floats) -> Floats:
        axes = tangents(self._scene.points.direction).transpose(0, 2, 1)[self._seen.point]
        offset = self._scene.rig.offset[self._seen.camera]
        by_inverse_depth = dot(in_world, self._base[:, None]) - dot(in_rig, offset[:, None])
        return np.concatenate([in_world @ axes, by_inverse_depth[..., None]], axis=2)

    def by_all(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """(n, 2, unknowns) for the observation's pose, camera and landmark."""
        in_rig, in_world = self._jacobian(weights)
        back = -self._inverse_depth[:, None]
        pose = np.concatenate([cross(in_world, self._in_world[:, None]), back * in_world], axis=2)
        mount = [cross(in_rig, self._in_rig[:, None]), back * in_rig]
        lens = self._by_lens() * (weights / self._seen.noise_px)[:, None, None]
        return pose, np.concatenate([lens, *mount], axis=2), self._by_point(in_rig, in_world)

    def _by_lens(self) -> Floats:
        focal, _, _, k1, k2 = self._scene.rig.lens[self._seen.camera].T
        radius2 = self._radius2
        bend = -2 * focal * (k1 + 2 * k2 * radius2) / LENS_RADIUS_PX**2
        terms = [
            self._focal / focal,
            *(bend * self._centred.T),
            focal * radius2,
            focal * radius2**2,
        ]
        jacobian: Floats = self._flat[:, :, None] * np.column_stack(terms)[:, None]
        jacobian[:, :, 1:3] += np.eye(2)
        return jacobian


def _gram(a: Floats, b: Floats) -> Floats:
    products: Floats = a.transpose(0, 2, 1) @ b
    return products


def point_information(scene: Scene, seen: Observations, scale: float) -> tuple[Floats, Floats]:
    """Each landmark's information matrix and gradient, with everything else held still."""
    fit = Reprojection(scene, seen)
    weights = fit.weights(scale)
    jacobian, errors = fit.by_point(weights), (fit.errors * weights[:, None])[..., None]
    count = len(scene.points)
    information = sum_by(seen.point, _gram(jacobian, jacobian), count) + _POINT_DAMPING
    return information, sum_by(seen.point, _gram(jacobian, errors), count)


def adjust_points(scene: Scene, seen: Observations, scales: tuple[float, ...]) -> Scene:
    """One step of the landmarks alone for each scale of the loss."""
    for scale in scales:
        step = -np.linalg.solve(*point_information(scene, seen, scale))[..., 0]
        scene = replace(scene, points=_moved(scene.points, step))
    return scene


def _blocks(values: Floats, row: Ints, column: Ints, shape: tuple[int, int]) -> Any:
    """A sparse matrix of `shape` blocks. Blocks in the same place add up."""
    order = np.argsort(row, kind="stable")
    starts = np.searchsorted(row[order], np.arange(shape[0] + 1))
    size = shape[0] * values.shape[1], shape[1] * values.shape[2]
    return sparse.bsr_array((values[order], column[order], starts), shape=size)


class NormalEquations:
    """One linearisation, with the landmarks eliminated (the Schur complement)."""

    def __init__(self, scene: Scene, seen: Observations, priors: Priors, scale: float) -> None:
        fit = Reprojection(scene, seen)
        weights = fit.weights(scale)
        pose, camera, point = fit.by_all(weights)
        errors = (fit.errors * weights[:, None])[..., None]
        keyframes, cameras, points = len(scene.poses), len(scene.rig), len(scene.points)
        self.cost = fit.cost(scale) + _prior_cost(scene, priors)
        self._pose_unknowns = keyframes * POSE_SIZE

        information = sum_by(seen.point, _gram(point, point), points) + _POINT_DAMPING
        self._whitening = np.linalg.cholesky(np.linalg.inv(information))
        point = point @ self._whitening[seen.point]
        self._point_gradient = sum_by(seen.point, _gram(point, errors), points).ravel()
        self._pose_point = _blocks(
            _gram(pose, point), seen.keyframe, seen.point, (keyframes, points)
        )
        summed = sum_by(seen.point * cameras + seen.camera, _gram(camera, point), points * cameras)
        self._point_camera = (
            summed.reshape(points, -1, 3).transpose(0, 2, 1).reshape(3 * points, -1)
        )

        direct, gradient = _without_points(pose, camera, errors, seen, keyframes, cameras)
        departures, pose_weights, _ = priors.on_poses(scene.poses)
        rig_departures, rig_information = priors.on_rig(scene.rig)
        mixed = self._pose_point @ self._point_camera
        by_poses = self._pose_point @ self._pose_point.T - sparse.diags_array(pose_weights.ravel())
        by_rig = self._point_camera.T @ self._point_camera - rig_information
        reduced = direct - sparse.block_array([[by_poses, mixed], [mixed.T, by_rig]])
        self._factors = splu(
            reduced.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
        )
        self._gradient = gradient + np.concatenate([
            (departures * pose_weights).ravel() - self._pose_point @ self._point_gradient,
            rig_information @ rig_departures - self._point_gradient @ self._point_camera,
        ])  # fmt: skip

    def step(self) -> tuple[Floats, Floats, Floats]:
        poses, cameras = np.split(-self._factors.solve(self._gradient), [self._pose_unknowns])
        pull = self._point_gradient + self._pose_point.T @ poses + self._point_camera @ cameras
        points = -(self._whitening @ pull.reshape(-1, 3, 1))[..., 0]
        return poses.reshape(-1, POSE_SIZE), cameras.reshape(-1, CAMERA_SIZE), points

    def variances(self) -> tuple[Floats, float]:
        """Of each keyframe's place and of the middle of the cameras on the rig, x and y summed."""
        size = len(self._gradient)
        places = np.arange(0, self._pose_unknowns, POSE_SIZE)[:, None] + [3, 4]
        offsets = np.arange(self._pose_unknowns, size, CAMERA_SIZE)[:, None] + [8, 9]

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
    first_camera = keyframes * POSE_SIZE
    unknowns = np.hstack([
        (pictures // cameras * POSE_SIZE)[:, None] + np.arange(POSE_SIZE),
        (pictures % cameras * CAMERA_SIZE)[:, None] + np.arange(CAMERA_SIZE) + first_camera,
    ])  # fmt: skip
    size = first_camera + cameras * CAMERA_SIZE
    row, column = np.broadcast_arrays(unknowns[:, :, None], unknowns[:, None])
    entries = grams[:, :-1, :-1].ravel(), (row.ravel(), column.ravel())
    gradient = np.bincount(unknowns.ravel(), grams[:, :-1, -1].ravel(), size)
    return sparse.coo_array(entries, shape=(size, size)), gradient


def _prior_cost(scene: Scene, priors: Priors) -> float:
    departures, information = priors.on_rig(scene.rig)
    return priors.on_poses(scene.poses)[2] + float(departures @ information @ departures)


def sampled(scene: Scene, seen: Observations) -> tuple[Scene, Observations]:
    """A large survey's poses are fitted to every few landmarks, which saves most of the memory."""
    step = min(
        len(seen) // ADJUSTMENT.enough_observations,
        len(seen) // (ADJUSTMENT.enough_per_keyframe * len(scene.poses)),
    )
    if step < 2:
        return scene, seen
    kept = seen[seen.point % step == 0]
    return replace(scene, points=scene.points[::step]), replace(kept, point=kept.point // step)


def adjust(scene: Scene, seen: Observations, priors: Priors, scales: tuple[float, ...]) -> Scene:
    """One Gauss-Newton step for each scale of the Cauchy loss, in standard deviations."""
    for scale in scales:
        equations = NormalEquations(scene, seen, priors, scale)
        step = equations.step()
        for share in ADJUSTMENT.step_shares:
            trial = scene.moved(*(share * part for part in step))
            if Reprojection(trial, seen).cost(scale) + _prior_cost(trial, priors) < equations.cost:
                scene = trial
                break
        else:
            scene = adjust_points(scene, seen, (scale,))
    return scene
