"""Where a rig is at each instant."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

# From n times to n rows of x, y, height, roll, pitch and heading, in metres and degrees.
Trajectory = Callable[[Any], Any]


def steady(pose: Any, velocity: Any, turn_rate_deg_s: float, time_s: float) -> Trajectory:
    """Passes through `pose` at `time_s`, with this velocity along the site's axes."""
    rates = np.array([*velocity, 0, 0, 0, turn_rate_deg_s])
    return lambda times_s: pose + np.outer(times_s - time_s, rates)


def rotation_of(angles_deg: Any) -> Any:
    """Matrices for roll, pitch and yaw: about the axes that point ahead, left and up."""
    return Rotation.from_euler("xyz", angles_deg, degrees=True).as_matrix()
