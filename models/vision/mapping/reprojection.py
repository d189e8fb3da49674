"""How far each observation lies from where its landmark should appear, and the Jacobians."""

from dataclasses import dataclass, replace

import numpy as np

from rigd.models.arrays import Floats, Ints, Table, dot, tangents, unit
from rigd.models.vision.geometry.optics import LENS_RADIUS_PX
from rigd.models.vision.geometry.rig import Motion, Poses, Rig, turn
from rigd.models.vision.geometry.settings import TWO_VIEW
from rigd.models.vision.mapping.settings import ADJUSTMENT
from rigd.models.vision.mapping.sights import derivatives, sighted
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

    def moved_rig(self, cameras: Floats) -> Rig:
        rig = replace(
            self.rig,
            lens=self.rig.lens + cameras[:, :5],
            rotation=turn(cameras[:, 5:8]) @ self.rig.rotation,
            offset=self.rig.offset + cameras[:, 8:CAMERA_SIZE],
        )
        if self.motion:
            readout_s, delay_s = cameras[:, CAMERA_SIZE:].T
            rig = replace(rig, readout_s=rig.readout_s + readout_s, delay_s=rig.delay_s + delay_s)
        return rig

    def moved(self, poses: Floats, cameras: Floats, points: Floats, seen: Observations) -> "Scene":
        """After one step in each of the unknowns."""
        rotation = turn(poses[:, :3]) @ self.poses.rotation
        placed = Poses(rotation, self.poses.position + poses[:, 3:])
        carried = moved_points(self.points, points, poses[self._observers(seen), 3:])
        return Scene(placed, self.moved_rig(cameras), carried, self.motion)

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

    def moves_to_exposure(self, seen: Observations) -> Floats:
        """From each observation's keyframe to its instant, as `sighted` takes them."""
        if self.motion is None:
            return np.tile([0.0, 0.0, 1.0, 0.0], (len(seen), 1))
        frame_offset_s = self.motion.frame_offsets_s[seen.keyframe, seen.camera]
        times_s = self.rig.exposure_times_s(seen.camera, seen.pixel, frame_offset_s)
        ahead, left, turned = self.motion.twist.take(seen.keyframe, 0).T * times_s
        return np.column_stack([ahead, left, np.cos(turned), np.sin(turned)])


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
        self.scene, self.seen = scene, seen
        rig, poses, points = scene.rig, scene.poses, scene.points[seen.point]
        self._inverse_depth, self._moves = points.inverse_depth, scene.moves_to_exposure(seen)
        self._sights = sighted(
            seen.keyframe, seen.camera, points.origin, points.direction, points.inverse_depth,
            self._moves, poses.rotation, poses.position, rig.rotation, rig.offset,
        )  # fmt: skip
        local = self._sights[3]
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

    def by_point(self, weights: Floats) -> Floats:
        return self._derivatives(weights)[2]

    def by_all(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """(n, 2, unknowns) for the observation's pose, camera and landmark."""
        pose, mount, point = self._derivatives(weights)
        camera = np.empty((len(pose), 2, self.scene.camera_size))
        self._by_lens(weights / self.seen.noise_px, camera)
        camera[:, :, 5:CAMERA_SIZE] = mount
        if motion := self.scene.motion:
            self._by_timing(pose, motion.twist, camera[:, :, CAMERA_SIZE:])
        return pose, camera, point

    def _derivatives(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        scene, seen = self.scene, self.seen
        gain = self._focal / self._depth * weights / seen.noise_px
        axes = tangents(scene.points.direction)
        return derivatives(
            seen.keyframe, seen.camera, seen.point, self._sights, self._inverse_depth, self._moves,
            self._flat, gain, scene.poses.rotation, scene.rig.rotation, axes,
        )  # fmt: skip

    def _by_timing(self, by_pose: Floats, twist: Floats, out: Floats) -> None:
        """A later exposure is one from further along the path."""
        rotation = self.scene.poses.rotation
        spin, velocity = (
            rotation[:, :, 2] * twist[:, 2:],
            dot(rotation[:, :, :2], twist[:, None, :2]),
        )
        by_time = dot(by_pose, np.hstack([spin, velocity]).take(self.seen.keyframe, 0)[:, None])
        row_share = self.scene.rig.row_share(self.seen.camera, self.seen.pixel)
        out[:, :, 0], out[:, :, 1] = by_time * row_share[:, None], by_time

    def _by_lens(self, weights: Floats, out: Floats) -> None:
        focal, _, _, k1, k2 = self.scene.rig.lens.T.take(self.seen.camera, 1)
        radius2 = self._radius2
        bend = -2 * focal * (k1 + 2 * k2 * radius2) / LENS_RADIUS_PX**2
        terms = [
            self._focal / focal,
            *(bend * self._centred.T),
            focal * radius2,
            focal * radius2**2,
        ]
        jacobian = np.array(terms) * self._flat.T[:, None]
        jacobian[[0, 1], [1, 2]] += 1
        out[:, :, :5] = (jacobian * weights).transpose(2, 0, 1)
