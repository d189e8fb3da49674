"""The measurement model: this ray left this camera at this time.

Mapping, calibrating, locating and tracking all turn pixels into rays here.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from rigd.models.arrays import Floats, Ints, Mask, Table
from rigd.models.observation import Camera
from rigd.models.vision.features.corners import Features, noise_px
from rigd.models.vision.features.cylinder import LEVEL_STEP, nominal_focal, working_size
from rigd.models.vision.geometry.optics import directions_of, focal_at, pixels_of, swept

NO_SIZE = (1, 1)  # stands for the size of a camera that took no usable picture
AHEAD = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])  # the mount of a level camera at yaw 0

# Until a walk has shown it: half way between a global shutter and a 30 Hz camera's slowest.
NOMINAL_READOUT_S = 0.016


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

    def swept(self, twist: Floats, times_s: Floats) -> "Rays":
        """These rays of a moving rig, each cast at its own time, in the rig's frame at time 0."""
        origin, direction = swept(self.origin, self.direction, twist * times_s[:, None])
        return Rays(origin, direction, self.noise, self.extent)


@dataclass(frozen=True)
class Motion:
    """How the rig moved while one frame set was exposed."""

    twist: Floats  # in the rig's frame: m/s ahead, m/s to the left, rad/s counter-clockwise
    frame_offsets_s: Floats  # by camera, from the set's time to its frame's


@dataclass(frozen=True, eq=False)
class Rig(Table):
    """One row for each camera. The rig's x is ahead and z up; a camera's z is ahead and y down."""

    size: Ints  # (cameras, 2) of the survey's pictures
    fov_deg: Floats  # as the user gave it
    lens: Floats  # (cameras, 5): focal length and centre in working pixels, two radial terms
    rotation: Floats  # (cameras, 3, 3) from the camera's frame to the rig's
    offset: Floats  # (cameras, 3) in the rig's frame
    readout_s: Floats  # (cameras,) from the top row's exposure to the bottom row's
    delay_s: Floats  # (cameras,) from a frame's stamp to its middle row's exposure

    @classmethod
    def nominal(cls, cameras: Sequence[Camera], sizes: Sequence[tuple[int, int]]) -> "Rig":
        lens = np.zeros((len(cameras), 5))
        lens[:, 0] = [nominal_focal(s, c.fov_deg) for s, c in zip(sizes, cameras, strict=True)]
        rotation = level_rotation(np.radians([c.yaw_deg for c in cameras])) @ AHEAD
        fov_deg = np.array([c.fov_deg for c in cameras], float)
        offset, delay_s = np.zeros((len(cameras), 3)), np.zeros(len(cameras))
        readout_s = np.full(len(cameras), NOMINAL_READOUT_S)
        return cls(np.array(sizes), fov_deg, lens, rotation, offset, readout_s, delay_s)

    @property
    def yaw(self) -> Floats:
        return np.arctan2(self.rotation[:, 1, 2], self.rotation[:, 0, 2])

    @property
    def upside_down(self) -> Mask:
        return self.rotation[:, 2, 1] > 0

    def project(self, camera: Ints, directions: Floats) -> tuple[Floats, Mask]:
        """The pixels, to within a few, of directions in the rig's frame; and which are in view."""
        return pixels_of(camera, directions, self.lens, self.rotation, self._working_sizes / 2)

    def centred(self, camera: Ints, pixel: Floats) -> tuple[Floats, Floats, Floats]:
        """Pixels from the lens's centre, their squared radius, and the focal length there."""
        lens = self.lens[camera]
        centred = pixel - lens[:, 1:3]
        return centred, *focal_at(lens.T, *centred.T)

    def row_share(self, camera: Ints, pixel: Floats) -> Floats:
        """How far down its picture each pixel lies, from -0.5 to 0.5."""
        share: Floats = pixel[:, 1] / self._working_sizes[camera, 1]
        return share

    def exposure_times_s(self, camera: Ints, pixel: Floats, frame_offset_s: Floats) -> Floats:
        """When each pixel was exposed, after its set's time, given its frame's offset."""
        rolling_s = self.readout_s[camera] * self.row_share(camera, pixel)
        return frame_offset_s + self.delay_s[camera] + rolling_s

    def rays(self, features: Features, motion: Motion | None = None) -> Rays:
        """The features' lines of sight, in the rig's frame at the set's time."""
        camera, pixel = features.view.astype(np.intp), features.pixel
        direction = directions_of(camera, pixel, self.lens, self.rotation)
        noise = noise_px(features.level) / self.lens[:, 0].take(camera)
        extent = features.level + self._pixel_extent.take(camera)
        rays = Rays(self.offset.take(camera, 0), direction, noise, extent)
        if motion is None:
            return rays
        times_s = self.exposure_times_s(camera, pixel, motion.frame_offsets_s[camera])
        return rays.swept(motion.twist, times_s)

    @cached_property
    def _working_sizes(self) -> Floats:
        return np.column_stack(working_size(self.size.T))

    @cached_property
    def _pixel_extent(self) -> Floats:
        widths = self._working_sizes[:, 0]
        extent: Floats = np.log(np.radians(self.fov_deg) / widths) / np.log(LEVEL_STEP)
        return extent
