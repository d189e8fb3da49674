"""Ray-traced rooms of patterned boxes, and rigs that photograph them."""

from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol, Self

import cv2
import numpy as np

from rigd.drivers.jpeg import Picture
from rigd.models.observation import Camera, Survey, Visit
from tools.sim.motion import Trajectory, rotation_of, steady
from tools.sim.pusher import Pusher

TEXTURE_SIDE, TEXELS_PER_M = 2048, 110
NOISE = 1.5  # grey levels
# Motion blur is a mean of sharp pictures, between which a thing this near moves at most this far.
_NEAR_M, _SMEAR_STEP_PX = 1.5, 2.0


class World(Protocol):
    def render(self, origins: Any, directions: Any) -> Any:
        """What `directions`, (3, rows, columns), meet from their rows' `origins`, (3, rows)."""


def quietly(items, label):
    return items


def picture_of(pixels):
    return Picture(cv2.imencode(".jpg", np.clip(pixels, 0, 255).astype(np.uint8))[1].tobytes())


def _texture(random, clusters):
    """Clusters of overlapping triangles on a plain ground."""
    texture = np.full((TEXTURE_SIDE, TEXTURE_SIDE), 150, np.uint8)
    for centre in random.uniform(0, TEXTURE_SIDE, (clusters, 2)):
        for _ in range(12):
            corners = centre + random.normal(0, 18, 2) + random.normal(0, 9, (3, 2))
            shade = int(random.integers(30, 240))
            cv2.fillConvexPoly(texture, corners.astype(np.int32), shade, cv2.LINE_AA)
    return cv2.GaussianBlur(texture, (0, 0), 0.8)


class Room:
    """Boxes are (low corner, high corner). Cameras are inside the first and outside the rest."""

    def __init__(self, boxes, seed=0, clusters=900):
        random = np.random.default_rng(seed)
        self.boxes = np.array(boxes, np.float32)
        self.texture = _texture(random, clusters)
        self.shifts = random.uniform(0, TEXTURE_SIDE, (len(boxes), 6, 2)).astype(np.float32)
        self.shades = random.uniform(0.6, 1.2, (len(boxes), 6))

    def render(self, origins, directions):
        origin = origins[..., None].astype(np.float32)
        rays = directions.astype(np.float32, order="C") + np.float32(1e-9)
        for index, box in enumerate(self.boxes):
            low, high = (box[..., None, None] - origin) / rays
            enter, leave = np.minimum(low, high), np.maximum(low, high)
            if index == 0:
                depth, axis, hit = leave.min(0), leave.argmin(0), np.zeros(rays.shape[1:], int)
                continue
            reach = enter.max(0)
            front = (reach > 0) & (reach < leave.min(0)) & (reach < depth)
            depth[front], axis[front], hit[front] = reach[front], enter[:, front].argmax(0), index
        points = origin + rays * depth
        face = 2 * axis + (np.choose(axis, rays) > 0)
        across = np.where(axis == 0, points[1], points[0]) * TEXELS_PER_M
        up = np.where(axis == 2, points[1], points[2]) * TEXELS_PER_M
        texels = (np.dstack([across, up]) + self.shifts[hit, face]) % TEXTURE_SIDE
        return self.paint(texels, points, axis == 2) * self.shades[hit, face]

    def paint(self, texels, points, level):
        return cv2.remap(self.texture, texels, None, cv2.INTER_LINEAR)


class TiledRoom(Room):
    """Its floor and ceiling have the same tiles as every other's."""

    def paint(self, texels, points, level):
        joints = np.exp(-(((points[:2] % 0.6 - 0.3) / 0.02) ** 2)).max(0)
        return np.where(level, 190 - 120 * joints, super().paint(texels, points, level))


@dataclass(frozen=True)
class TrueCamera:
    """A camera as it really is. Its rays are (ahead, left, up), and `mount` turns them."""

    size: tuple[int, int]
    focal_px: float
    shift_px: Any  # of the picture against the lens: down and across
    barrel: float
    mount: Any
    position: Any

    @cached_property
    def rays(self) -> Any:
        """(3, rows, columns), in the rig's frame."""
        width, height = self.size
        down, across = np.mgrid[:height, :width] + 0.5 + self.shift_px[:, None, None]
        left, up = (width / 2 - across) / self.focal_px, (height / 2 - down) / self.focal_px
        local = np.array([1 - self.barrel * (left**2 + up**2), left, up])
        return np.tensordot(self.mount, local, 1)

    @cached_property
    def rays_by_row(self) -> Any:
        return self.rays.swapaxes(0, 1).astype(np.float32, order="C")


@dataclass
class FakeRig:
    """Its lenses and mounts, `true_cameras`, differ from what `cameras` says of them."""

    yaws_deg: tuple[float, ...] = (0, 90, 180, 270)
    fov_deg: float = 80.0
    size: tuple[int, int] = (480, 360)
    radius_m: float = 0.0
    pitch_deg: float = 0.0
    focal_error: float = 0.04
    barrel: float = 0.05
    tilt_deg: float = 0.4
    height_scatter_m: float = 0.01
    random: np.random.Generator = field(default_factory=lambda: np.random.default_rng(1))
    height_m: float = 1.3
    mount_scatter_deg: float = 0.7
    readout_s: float = 0.0  # of the rolling shutter, from the top row to the bottom
    exposure_s: float = 0.0
    pusher: Pusher | None = None

    def __post_init__(self) -> None:
        self.cameras = [Camera(f"cam{k}", yaw, self.fov_deg) for k, yaw in enumerate(self.yaws_deg)]
        self.true_cameras = [self._true_camera(yaw) for yaw in self.yaws_deg]

    def _true_camera(self, yaw_deg: float) -> TrueCamera:
        focal = self.size[0] / 2 / np.tan(np.radians(self.fov_deg) / 2)
        focal *= 1 + self.focal_error + self.random.normal(0, 0.01)
        shift = self.random.normal(0, 2, 2)
        angles = self.random.normal([0, -self.pitch_deg, yaw_deg], self.mount_scatter_deg)
        position = rotation_of([0, 0, yaw_deg])[:, 0] * self.radius_m
        return TrueCamera(self.size, focal, shift, self.barrel, rotation_of(angles), position)

    def but(self, **changes: Any) -> Self:
        """A copy with the same lenses and mounts, but another shutter, pusher, height or tilt."""
        rig = copy(self)
        vars(rig).update({"random": deepcopy(self.random), **changes})
        return rig

    def knocked(
        self, camera: int, roll_deg: float = 0, pitch_deg: float = 0, yaw_deg: float = 0
    ) -> Self:
        """A copy with one camera turned about its own axes: clockwise, up and to the left."""
        cameras = list(self.true_cameras)
        mount = cameras[camera].mount @ rotation_of([roll_deg, -pitch_deg, yaw_deg])
        cameras[camera] = replace(cameras[camera], mount=mount)
        return self.but(true_cameras=cameras)

    def refocused(self, factor: float) -> Self:
        """A copy with every focal length multiplied."""
        cameras = [replace(each, focal_px=each.focal_px * factor) for each in self.true_cameras]
        return self.but(true_cameras=cameras)

    def views(
        self,
        world: World,
        x: float,
        y: float,
        heading_deg: float,
        velocity: tuple[float, float] = (0, 0),
        turn_rate_deg_s: float = 0,
        time_s: float = 0,
        offsets_s: Any = 0,
    ) -> list[Picture]:
        """The pose is that at `time_s`. Each camera's middle row is exposed its offset later."""
        trajectory = steady(self.set_down(x, y, heading_deg), velocity, turn_rate_deg_s, time_s)
        views = []
        for camera, offset_s in enumerate(np.broadcast_to(offsets_s, len(self.cameras))):
            pixels = self.expose(world, camera, trajectory, time_s + offset_s)
            views.append(picture_of(pixels + self.random.normal(0, NOISE, pixels.shape)))
        return views

    def set_down(self, x: float, y: float, heading_deg: float) -> Any:
        """A whole pose, whose tilt and height are a little different each time."""
        tilt = self.random.normal(0, self.tilt_deg, 2)
        height_m = self.height_m + self.random.normal(0, self.height_scatter_m)
        return np.array([x, y, height_m, *tilt, heading_deg])

    def expose(self, world: World, camera: int, trajectory: Trajectory, time_s: float) -> Any:
        """The light on one camera's sensor, whose middle row's exposure is centred on `time_s`."""
        true, rows = self.true_cameras[camera], self.size[1]
        row_times_s = time_s + ((np.arange(rows) + 0.5) / rows - 0.5) * self.readout_s
        moved = np.ptp(trajectory(time_s + np.array([-0.5, 0.5]) * self.exposure_s), axis=0)
        smear = np.linalg.norm(moved[:3]) / _NEAR_M + np.radians(np.linalg.norm(moved[3:]))
        count = int(smear * true.focal_px / _SMEAR_STEP_PX) + 1
        instants_s = ((np.arange(count) + 0.5) / count - 0.5) * self.exposure_s
        pixels = sum(_seen(world, true, trajectory(row_times_s + at)) for at in instants_s) / count
        if self.pusher:
            pixels = self.pusher.cover(pixels, true.position, true.rays, time_s)
        return cv2.GaussianBlur(pixels, (0, 0), 0.7)


def _seen(world: World, camera: TrueCamera, poses: Any) -> Any:
    """Each row of the picture from its own pose."""
    rotations = rotation_of(poses[:, 3:])
    origins = (poses[:, :3] + rotations @ camera.position).T
    if np.ptp(poses, axis=0).any():
        rays = (rotations.astype(np.float32) @ camera.rays_by_row).swapaxes(0, 1)
    else:
        rays = np.tensordot(rotations[0], camera.rays, 1)
    return world.render(origins, rays)


def survey_of(cameras, poses, views):
    """A survey with one visit, of one frame set, at each of the typed (x, y, heading)."""
    visits = [
        Visit(mark, float(pose[2]), "first", lambda: None, 1, lambda _, seen=seen: seen)
        for mark, (pose, seen) in enumerate(zip(poses, views, strict=True))
    ]
    names = [f"m{mark}" for mark in range(len(poses))]
    return Survey(names, np.array(poses, float)[:, :2], 0, cameras, visits)
