"""Corners and their descriptors, found on a cylinder so that turning the rig changes neither.

Pictures of one size and lens are stacked and worked on together, as calls cost more than pixels.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rigd.models.arrays import Floats, Ints, Mask, Table
from rigd.models.observation import View, Views
from rigd.models.vision.features.cylinder import LEVEL_STEP, cylinder_for
from rigd.models.vision.features.patches import DESCRIPTOR_SIZE, describe
from rigd.models.vision.features.peaks import find_peaks
from rigd.models.vision.features.settings import CORNERS


@dataclass(frozen=True)
class Detail:
    """How closely to look: the most corners to keep on each level, finest first."""

    first_level: int
    corners: tuple[int, ...]


SURVEY = Detail(0, (200, 220, 160, 110, 60, 30))
HALF_SIZE = Detail(2, (140, 90, 50, 25))
FINER = Detail(1, (190,))  # added where half size leaves doubt
FULL_SIZE = Detail(0, (200,))  # the last resort
TRACKING = Detail(2, (140, 100))


@dataclass(frozen=True)
class Features(Table):
    view: Ints
    pixel: Floats  # (n, 2) working pixels from the picture's centre, y down
    level: Ints
    strength: Floats  # the corner's response, in units of the least that counts
    descriptor: Floats  # (n, size), unit length


def noise_px(level: Ints) -> Floats:
    """How far a corner of this level strays, in working pixels."""
    return 0.3 + 0.2 * LEVEL_STEP**level


def extract(views: Views, fovs_deg: Floats, detail: Detail) -> Features:
    """The features of all the views that are there."""
    alike: dict[tuple[tuple[int, int], float], dict[int, View]] = defaultdict(dict)
    for index, view in enumerate(views):
        if view is not None:
            alike[view.size, float(fovs_deg[index])][index] = view
    labels, rows = np.zeros(0, np.int8), np.zeros((0, DESCRIPTOR_SIZE), np.float32)
    parts = [Features(labels, rows[:, :2], labels, rows[:, 0], rows)]
    for (size, fov_deg), group in alike.items():
        parts += _by_level(group, size, fov_deg, detail)
    return Features.join(parts)


def turned_over(features: Features, cameras: Mask) -> Features:
    """Described as if these cameras' pictures had been turned by half a circle."""
    if not cameras.any():
        return features
    cells = features.descriptor.reshape(len(features), 16, 8)
    turned = np.roll(cells[:, ::-1], 4, axis=2).reshape(features.descriptor.shape)
    descriptor = np.where(cameras[features.view, None], turned, features.descriptor)
    return replace(features, descriptor=descriptor)


def _by_level(
    views: dict[int, View], size: tuple[int, int], fov_deg: float, detail: Detail
) -> Iterator[Features]:
    cameras, stack = np.array(list(views), np.int8), None
    for level, count in enumerate(detail.corners, detail.first_level):
        cylinder = cylinder_for(size, fov_deg, level)
        if min(cylinder.shape) < CORNERS.min_level_side_px:
            return
        stack = cylinder.unroll(list(views.values())) if stack is None else cylinder.shrink(stack)
        layers, x, y, strength = find_peaks(stack, cylinder.inside, count)
        pixel, levels = np.column_stack(cylinder.pixels(x, y)), np.full(len(x), level, np.int8)
        described = describe(stack, layers, x, y)
        yield Features(cameras[layers], pixel, levels, strength.astype(np.float32), described)
