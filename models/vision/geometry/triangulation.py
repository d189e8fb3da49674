"""Where two lines of sight meet.

Distance is kept as its inverse, the nearness, so that a landmark on the horizon is no special case.
"""

from dataclasses import dataclass

import numpy as np

from rigd.models.arrays import Floats, Table, dot
from rigd.models.vision.features.cylinder import LEVEL_STEP
from rigd.models.vision.geometry.rig import Rays

MAX_NEARNESS = 1 / 0.3
# Over a shorter move, the marks' own scatter hides both its direction and its length.
MIN_BASELINE_M = 0.25


@dataclass(frozen=True)
class Meeting(Table):
    nearness: Floats  # 1/m along the first ray
    spread: Floats  # standard deviation of the nearness
    stretch: Floats  # the distance along the second ray over that along the first
    miss: Floats  # how far the rays pass each other, in standard deviations
    misfit: Floats  # levels by which the features' sizes contradict their distances


def meet(first: Rays, second: Rays) -> Meeting:
    """For each pair of rays, the point on the first that the second comes closest to seeing."""
    base = first.origin - second.origin
    between = dot(first.direction, second.direction)
    along_first, along_second = dot(base, first.direction), dot(base, second.direction)
    length2 = dot(base, base)
    lever2 = np.maximum(length2 - along_second**2, 1e-9)
    nearness = np.clip((between * along_second - along_first) / lever2, 0, MAX_NEARNESS)
    stretch2 = np.maximum(1 + nearness * (2 * along_first + nearness * length2), 1e-6)
    stretch = np.sqrt(stretch2)
    cosine = (between + nearness * along_second) / stretch
    noise = np.sqrt(second.noise**2 + first.noise**2 / np.maximum(stretch2, 0.1))
    return Meeting(
        nearness,
        spread=noise * stretch / np.sqrt(lever2),
        stretch=stretch,
        miss=np.sqrt(np.maximum(2 - 2 * cosine, 0)) / noise,
        misfit=np.abs(second.extent - first.extent + np.log(stretch) / np.log(LEVEL_STEP)),
    )
