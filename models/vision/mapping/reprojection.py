"""How far each observation lies from where its landmark should appear, and the Jacobians."""

from dataclasses import dataclass, replace

import numpy as np

from rigd.models.arrays import Floats, Ints, Table, cross, dot, tangents, unit
from rigd.models.vision.geometry.optics import LENS_RADIUS_PX
from rigd.models.vision.geometry.rig import Motion, Poses, Rays, Rig, turn
from rigd.models.vision.geometry.settings import TWO_VIEW
from rigd.models.vision.mapping.settings import ADJUSTMENT
from rigd.models.vision.mapping.tracks import Points

POSE_SIZE = 6  # a turn about the world's axes, then a shift
CAMERA_SIZE = 11  # the lens's five, a turn about the rig's axes, then a shift
TIMING_SIZE = 2  # readout and delay, which only a moving rig shows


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
    motion: Motion | None = None  # with a row for each keyframe

    @property
    def camera_size(self) -> int:
        return CAMERA_SIZE + (TIMING_SIZE if self.motion else 0)

    def moved(self, poses: Floats, cameras: Floats, points: Floats, seen: Observations) -> "Scene":
        """After one step in each of the unknowns."""
        rig = replace(
            self.rig,
            lens=self.rig.lens + cameras[:, :5],
            rotation=turn(cameras[:, 5:8]) @ self.rig.rotation,
            offset=self.rig.offset + cameras[:, 8:CAMERA_SIZE],
        )
        if self.motion:
            readout_s, delay_s = cameras[:, CAMERA_SIZE:].T
            rig = replace(rig, readout_s=rig.readout_s + readout_s, delay_s=rig.delay_s + delay_s)
        rotation = turn(poses[:, :3]) @ self.poses.rotation
        placed = Poses(rotation, self.poses.position + poses[:, 3:])
        carried = moved_points(self.points, points, poses[self._observers(seen), 3:])
        return Scene(placed, rig, carried, self.motion)

    def with_points_of(self, other: "Scene", seen: Observations) -> "Scene":
        """The other's landmarks, each carried along by a keyframe that observes it."""
        observer, points = other._observers(seen), other.points
        was, now = other.poses[observer], self.poses[observer]
        spin = now.rotation @ was.rotation.mT
        origin = now.position + dot(spin, (points.origin - was.position)[:, None])
        direction = dot(spin, points.direction[:, None])
        return replace(self, points=Points(origin, direction, points.inverse_depth))

    def _observers(self, seen: Observations) -> Ints:
        """One keyframe for each landmark."""
        observer = np.zeros(len(self.points), np.intp)
        observer[seen.point] = seen.keyframe
        return observer

    def poses_at_exposure(self, seen: Observations) -> Poses:
        """Where the rig was at the instant of each observation."""
        poses = self.poses[seen.keyframe]
        if self.motion is None:
            return poses
        frame_offset_s = self.motion.frame_offsets_s[seen.keyframe, seen.camera]
        times_s = self.rig.exposure_times_s(seen.camera, seen.pixel, frame_offset_s)
        centre = np.zeros((len(seen), 3))
        axis = Rays(centre, centre + np.eye(3)[0], times_s, times_s)
        axis = axis.swept(self.motion.twist[seen.keyframe], times_s)
        (cos, sin, _), (ahead, left, up) = axis.direction.T[..., None], poses.rotation.T.mT
        rotation = np.stack([cos * ahead + sin * left, cos * left - sin * ahead, up], axis=2)
        return Poses(rotation, poses.position + dot(poses.rotation, axis.origin[:, None]))


def moved_points(points: Points, step: Floats, shift: Floats) -> Points:
    """After the step, from origins shifted as their observers were.

    A step that straightens a long walk moves keyframes by metres and stretches whole rooms. From
    where the origins were, that would be far from linear.
    """
    direction, before = points.direction, points.inverse_depth
    axes = tangents(direction)
    swing = np.einsum("ni,nij->nj", step[:, :2] - before[:, None] * dot(axes, shift[:, None]), axes)
    change = step[:, 2] + before**2 * dot(shift, direction)
    small = np.abs(change) < before / 3
    change /= 1 - np.divide(change, before, out=np.zeros_like(change), where=small)
    # Slightly beyond the horizon is allowed, or noise would bias far landmarks.
    inverse_depth = np.clip(before + change, -0.05, TWO_VIEW.max_inverse_depth)
    return Points(points.origin + shift, unit(direction + swing), inverse_depth)


class Reprojection:
    """The errors of all observations, in standard deviations, and their derivatives."""

    def __init__(self, scene: Scene, seen: Observations) -> None:
        self._scene, self._seen = scene, seen
        rig, points = scene.rig, scene.points[seen.point]
        poses = scene.poses_at_exposure(seen)
        self._rotation, self._mount = poses.rotation, rig.rotation[seen.camera]
        self._inverse_depth = points.inverse_depth[:, None]
        self._base = points.origin - poses.position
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
        motion = self._scene.motion
        timing = [self._by_timing(pose, motion.twist[self._seen.keyframe])] if motion else []
        camera = np.concatenate([lens, *mount, *timing], axis=2)
        return pose, camera, self._by_point(in_rig, in_world)

    def _by_timing(self, by_pose: Floats, twist: Floats) -> Floats:
        """A later exposure is one from further along the path."""
        spin = self._rotation[:, :, 2] * twist[:, 2:]
        velocity = dot(self._rotation[:, :, :2], twist[:, None, :2])
        by_time = dot(by_pose, np.hstack([spin, velocity])[:, None])
        row_share = self._scene.rig.row_share(self._seen.camera, self._seen.pixel)
        return np.stack([by_time * row_share[:, None], by_time], axis=2)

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
