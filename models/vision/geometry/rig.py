"""The rig's lenses and mounts, and poses of the rig."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from rigd.models.arrays import Floats, Ints, Table, dot, unit
from rigd.models.observation import Camera
from rigd.models.vision.features.corners import Features, noise_px
from rigd.models.vision.features.cylinder import LEVEL_STEP, nominal_focal, working_size

# Distortion is a polynomial in the distance from the lens's centre, measured in this length.
LENS_RADIUS_PX = 400.0
NO_SIZE = (1, 1)  # stands for the size of a camera that took no usable picture


def turn(vectors: Floats) -> Floats:
    """Rotation matrices from rotation vectors."""
    matrices: Floats = Rotation.from_rotvec(vectors).as_matrix()
    return matrices


def level_rotation(headings: Floats) -> Floats:
    return turn(np.multiply.outer(headings, [0.0, 0.0, 1.0]))


def heading_of(rotation: Floats) -> Floats:
    return np.arctan2(rotation[..., 1, 0], rotation[..., 0, 0])


@dataclass(frozen=True)
class Poses(Table):
    """Where the rig stood. Height 0 is that of the cameras, where tilt moves them least."""

    rotation: Floats  # (n, 3, 3) from the rig's frame to the world's
    position: Floats  # (n, 3)


@dataclass(frozen=True)
class Rays(Table):
    """Lines of sight."""

    origin: Floats  # (n, 3)
    direction: Floats  # (n, 3), unit length
    noise: Floats  # (n,) radians
    extent: Floats  # (n,) the angle that the feature covers, as a logarithm to base LEVEL_STEP

    def placed(self, rotation: Floats, position: Floats) -> "Rays":
        """These rays of the rig's frame, in the world's."""
        origin, direction = self.origin @ rotation.T + position, self.direction @ rotation.T
        return Rays(origin, direction, self.noise, self.extent)


@dataclass(frozen=True)
class Rig(Table):
    """One row for each camera. The rig's x is ahead and z up; a camera's z is ahead and y down."""

    size: Ints  # (cameras, 2) of the survey's pictures
    fov_deg: Floats  # as the user gave it
    lens: Floats  # (cameras, 5): focal length and centre in working pixels, two radial terms
    rotation: Floats  # (cameras, 3, 3) from the camera's frame to the rig's
    offset: Floats  # (cameras, 3) in the rig's frame

    @classmethod
    def nominal(cls, cameras: Sequence[Camera], sizes: Sequence[tuple[int, int]]) -> "Rig":
        lens = np.zeros((len(cameras), 5))
        lens[:, 0] = [nominal_focal(s, c.fov_deg) for s, c in zip(sizes, cameras, strict=True)]
        ahead = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])
        rotation = level_rotation(np.radians([c.yaw_deg for c in cameras])) @ ahead
        fov_deg = np.array([c.fov_deg for c in cameras], float)
        return cls(np.array(sizes), fov_deg, lens, rotation, np.zeros((len(cameras), 3)))

    @property
    def yaw(self) -> Floats:
        return np.arctan2(self.rotation[:, 1, 2], self.rotation[:, 0, 2])

    def centred(self, camera: Ints, pixel: Floats) -> tuple[Floats, Floats, Floats]:
        """Pixels from the lens's centre, their squared radius, and the focal length there."""
        lens = self.lens[camera]
        centred = pixel - lens[:, 1:3]
        radius2 = dot(centred, centred) / LENS_RADIUS_PX**2
        return centred, radius2, lens[:, 0] * (1 + radius2 * (lens[:, 3] + radius2 * lens[:, 4]))

    def rays(self, features: Features) -> Rays:
        """The features' lines of sight in the rig's frame."""
        camera = features.view.astype(np.intp)
        centred, _, focal = self.centred(camera, features.pixel)
        local = unit(np.column_stack([centred, focal]))
        direction = np.einsum("nij,nj->ni", self.rotation[camera], local)
        noise = noise_px(features.level) / self.lens[camera, 0]
        extent = features.level + self._pixel_extent()[camera]
        return Rays(self.offset[camera], direction, noise, extent)

    def _pixel_extent(self) -> Floats:
        widths = np.array([working_size(size)[0] for size in self.size])
        extent: Floats = np.log(np.radians(self.fov_deg) / widths) / np.log(LEVEL_STEP)
        return extent
