"""Where two lines of sight meet.

Depth is kept as its inverse, so that a landmark on the horizon is no special case.
"""

from dataclasses import dataclass

import numpy as np

from rigd.models.arrays import Floats, Table, dot
from rigd.models.vision.features.cylinder import LEVEL_STEP
from rigd.models.vision.geometry.rig import Rays
from rigd.models.vision.geometry.settings import TWO_VIEW


@dataclass(frozen=True)
class Triangulation(Table):
    inverse_depth: Floats  # 1/m along the first ray
    sigma: Floats  # standard deviation of the inverse depth
    stretch: Floats  # the distance along the second ray over that along the first
    miss: Floats  # how far the rays pass each other, in standard deviations
    misfit: Floats  # levels by which the features' sizes contradict their distances


def triangulate(first: Rays, second: Rays) -> Triangulation:
    """For each pair of rays, the point on the first that the second comes closest to seeing."""
    base = first.origin - second.origin
    between = dot(first.direction, second.direction)
    along_first, along_second = dot(base, first.direction), dot(base, second.direction)
    length2 = dot(base, base)
    lever2 = np.maximum(length2 - along_second**2, 1e-9)
    inverse_depth = np.clip(
        (between * along_second - along_first) / lever2, 0, TWO_VIEW.max_inverse_depth
    )
    stretch2 = np.maximum(1 + inverse_depth * (2 * along_first + inverse_depth * length2), 1e-6)
    stretch = np.sqrt(stretch2)
    cosine = (between + inverse_depth * along_second) / stretch
    noise = np.sqrt(second.noise**2 + first.noise**2 / np.maximum(stretch2, 0.1))
    return Triangulation(
        inverse_depth,
        sigma=noise * stretch / np.sqrt(lever2),
        stretch=stretch,
        miss=np.sqrt(np.maximum(2 - 2 * cosine, 0)) / noise,
        misfit=np.abs(second.extent - first.extent + np.log(stretch) / np.log(LEVEL_STEP)),
    )
