"""What is believed of a rig at one instant: its pose, twist and cameras, as one Gaussian."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from rigd.models.arrays import Floats, wrap
from rigd.models.vision.geometry.pose import Pose
from rigd.models.vision.geometry.rig import Rig
from rigd.models.vision.geometry.settings import LEVEL

# The state's vector starts with the pose: tilt about x and y, heading, x, y and height.
POSE, HEADING, XY, TWIST = slice(0, 6), 2, slice(3, 5), slice(6, 9)
PLANAR, UNEVEN = [3, 4, 2], [0, 1, 5]
PLANAR_BLOCK = np.ix_(PLANAR, PLANAR)
MOTION_SIZE = 9
# Then come each camera's departures from the state's base rig. A focal length's is a share.
FOCAL, CENTRE, RADIAL, DELAY, READOUT = 0, slice(1, 3), slice(3, 5), 11, 12
LENS, MOUNT_TURN, MOUNT_SHIFT = slice(0, 5), slice(5, 8), slice(8, 11)
CAMERA_SIZE = 13

_LEVEL_ANYWHERE = np.array([LEVEL.tilt_rad, LEVEL.tilt_rad, 0.5, 1.0, 1.0, LEVEL.height_m])


def state_size(cameras: int) -> int:
    return MOTION_SIZE + cameras * CAMERA_SIZE


def by_camera(vectors: NDArray[Any]) -> NDArray[Any]:
    """A view of the cameras' part of state vectors, as (..., cameras, CAMERA_SIZE)."""
    part = vectors[..., MOTION_SIZE:]
    return part.reshape(*part.shape[:-1], part.shape[-1] // CAMERA_SIZE, CAMERA_SIZE)


@dataclass(frozen=True, eq=False)
class State:
    base: Rig  # one row for each picture
    wiring: tuple[int, ...]  # for each picture, the camera that takes it
    mean: Floats
    covariance: Floats

    @cached_property
    def pose(self) -> Pose:
        tilt_x, tilt_y, heading, x, y, height = self.mean[POSE]
        return Pose.level(x, y, heading).moved(np.array([tilt_x, tilt_y, 0, 0, 0, height]))

    @cached_property
    def rig(self) -> Rig:
        return _departed(self.base, self.mean[MOTION_SIZE:].tobytes())

    @property
    def swapped(self) -> list[int]:
        """The pictures that come from another camera than their own."""
        return [picture for picture, camera in enumerate(self.wiring) if picture != camera]

    @property
    def twist(self) -> Floats:
        return self.mean[TWIST]

    @property
    def velocity(self) -> complex:
        """Along the world's x and y, as a complex number."""
        return complex(complex(*self.twist[:2]) * np.exp(1j * self.mean[HEADING]))

    def at(self, pose: Pose) -> "State":
        """The same, but for the mean's pose."""
        mean = self.mean.copy()
        heading = mean[HEADING] + wrap(pose.heading - mean[HEADING])
        mean[POSE] = *pose.tilt, heading, *pose.position
        return replace(self, mean=mean)

    def anywhere_near(self, pose: Pose) -> "State":
        """The same cameras and twist, on a level rig whose place is for the pictures to say."""
        level = Pose.level(pose.position[0], pose.position[1], pose.heading)
        return self.at(level).forgetting(POSE, _LEVEL_ANYWHERE)

    def forgetting(self, rows: list[int] | slice, sigma: Floats) -> "State":
        """With these rows known only to `sigma`, whatever the others are."""
        covariance, at = self.covariance.copy(), np.arange(len(self.mean))[rows]
        covariance[rows] = covariance[:, rows] = 0
        covariance[at, at] = np.square(sigma)
        return replace(self, covariance=covariance)

    def with_rig_of(self, other: "State") -> "State":
        """This motion, and the other's belief in the cameras."""
        mean, covariance = other.mean.copy(), other.covariance.copy()
        mean[:MOTION_SIZE] = self.mean[:MOTION_SIZE]
        covariance[:MOTION_SIZE] = covariance[:, :MOTION_SIZE] = 0
        covariance[:MOTION_SIZE, :MOTION_SIZE] = self.covariance[:MOTION_SIZE, :MOTION_SIZE]
        return replace(other, mean=mean, covariance=covariance)


@lru_cache(4)  # the cameras stay the same from one frame set to the next
def _departed(base: Rig, packed: bytes) -> Rig:
    departures = np.frombuffer(packed).reshape(-1, CAMERA_SIZE)
    if not departures.any():
        return base
    lens = base.lens + departures[:, LENS]
    lens[:, 0] = base.lens[:, 0] * (1 + departures[:, FOCAL])
    turns = [cv2.Rodrigues(vector)[0] for vector in departures[:, MOUNT_TURN]]
    return replace(
        base,
        lens=lens,
        rotation=np.array(turns) @ base.rotation,
        offset=base.offset + departures[:, MOUNT_SHIFT],
        readout_s=base.readout_s + departures[:, READOUT],
        delay_s=base.delay_s + departures[:, DELAY],
    )
