"""What the models answer."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Status = Literal["fine", "coarse", "none"]


@dataclass(frozen=True)
class Estimate:
    """A position in the survey's frame, and what it rests on. `Estimate()` is no answer."""

    status: Status = "none"
    xy: tuple[float, float] | None = None
    heading_deg: float | None = None
    radius95_m: float | None = None
    belief: NDArray[np.float32] | None = None  # (marks,), sums to 1
    used_radio: bool = False
    used_cameras: tuple[int, ...] = ()  # indices into the observation's views
    warnings: tuple[str, ...] = ()
    covariance: NDArray[np.float64] | None = None  # (3, 3) of x, y and heading in radians
    velocity: tuple[float, float] | None = None  # m/s along the site's axes
    turn_rate_deg_s: float | None = None
