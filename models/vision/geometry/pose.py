"""One pose of the rig."""

from dataclasses import dataclass

import cv2
import numpy as np

from rigd.models.arrays import Floats
from rigd.models.vision.geometry.rig import heading_of


@dataclass(frozen=True)
class Pose:
    rotation: Floats  # from the rig's frame to the world's
    position: Floats

    @classmethod
    def level(cls, x: float, y: float, heading: float) -> "Pose":
        cos, sin = np.cos(heading), np.sin(heading)
        return cls(np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]), np.array([x, y, 0.0]))

    @property
    def heading(self) -> float:
        return float(heading_of(self.rotation))

    @property
    def tilt(self) -> tuple[float, float]:
        """The small turns about the world's x and y that take a level rig to this one."""
        return -self.rotation[1, 2], self.rotation[0, 2]

    def moved(self, step: Floats) -> "Pose":
        """After a turn about the world's axes and a shift."""
        return Pose(cv2.Rodrigues(step[:3])[0] @ self.rotation, self.position + step[3:])
