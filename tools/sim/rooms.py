"""Ray-traced rooms of patterned boxes, and rigs that photograph them."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from rigd.drivers.jpeg import Picture
from rigd.models.observation import Camera, Survey, Visit

TEXTURE_SIDE, TEXELS_PER_M = 2048, 110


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

    def render(self, origin, directions):
        origin, rays = origin.astype(np.float32), directions.astype(np.float32) + np.float32(1e-9)
        for index, box in enumerate(self.boxes):
            low, high = (box - origin)[:, :, None, None] / rays
            enter, leave = np.minimum(low, high), np.maximum(low, high)
            if index == 0:
                depth, axis, hit = leave.min(0), leave.argmin(0), np.zeros(rays.shape[1:], int)
                continue
            reach = enter.max(0)
            front = (reach > 0) & (reach < leave.min(0)) & (reach < depth)
            depth[front], axis[front], hit[front] = reach[front], enter[:, front].argmax(0), index
        points = origin[:, None, None] + rays * depth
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


@dataclass
class FakeRig:
    """Its lenses and mounts differ from what `cameras` says of them."""

    yaws_deg: tuple = (0, 90, 180, 270)
    fov_deg: float = 80.0
    size: tuple = (480, 360)
    radius_m: float = 0.0
    pitch_deg: float = 0.0
    focal_error: float = 0.04
    barrel: float = 0.05
    tilt_deg: float = 0.4
    height_scatter_m: float = 0.01
    random: np.random.Generator = field(default_factory=lambda: np.random.default_rng(1))

    def __post_init__(self):
        self.cameras = [Camera(f"cam{k}", yaw, self.fov_deg) for k, yaw in enumerate(self.yaws_deg)]
        self._rays = [self._camera_rays(yaw) for yaw in self.yaws_deg]

    def _camera_rays(self, yaw_deg):
        width, height = self.size
        focal = width / 2 / np.tan(np.radians(self.fov_deg) / 2)
        focal *= 1 + self.focal_error + self.random.normal(0, 0.01)
        down, across = np.mgrid[:height, :width] + 0.5 + self.random.normal(0, 2, (2, 1, 1))
        left, up = (width / 2 - across) / focal, (height / 2 - down) / focal
        local = np.array([1 - self.barrel * (left**2 + up**2), left, up])
        angles = self.random.normal([0, -self.pitch_deg, yaw_deg], 0.7)
        return np.tensordot(Rotation.from_euler("xyz", angles, degrees=True).as_matrix(), local, 1)

    def views(self, room, x, y, heading_deg):
        angles = [*self.random.normal(0, self.tilt_deg, 2), heading_deg]
        rotation = Rotation.from_euler("xyz", angles, degrees=True).as_matrix()
        centre = np.array([x, y, 1.3 + self.random.normal(0, self.height_scatter_m)])
        views = []
        for yaw, rays in zip(np.radians(self.yaws_deg), self._rays, strict=True):
            origin = centre + rotation @ [np.cos(yaw), np.sin(yaw), 0] * self.radius_m
            pixels = room.render(origin, np.tensordot(rotation, rays, 1))
            noise = self.random.normal(0, 1.5, pixels.shape)
            views.append(picture_of(cv2.GaussianBlur(pixels, (0, 0), 0.7) + noise))
        return views


def survey_of(cameras, poses, views):
    """A survey with one visit, of one frame set, at each of the typed (x, y, heading)."""
    visits = [
        Visit(mark, float(pose[2]), "first", lambda: None, 1, lambda _, seen=seen: seen)
        for mark, (pose, seen) in enumerate(zip(poses, views, strict=True))
    ]
    names = [f"m{mark}" for mark in range(len(poses))]
    return Survey(names, np.array(poses, float)[:, :2], 0, cameras, visits)
