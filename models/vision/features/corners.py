"""Corners and their descriptors, found on a cylinder so that turning the rig changes neither.

Pictures of one size and lens are stacked and worked on together, as calls cost more than pixels.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from rigd.models.arrays import Floats, Ints, Mask, Table, dot, rank_by
from rigd.models.observation import View, Views
from rigd.models.vision.features.cylinder import LEVEL_STEP, cylinder_for
from rigd.models.vision.features.settings import CORNERS

DESCRIPTOR_SIZE = 128

_PEAK_WINDOW = np.ones((5, 5), np.uint8)
_CELL_OFFSETS = np.float32(5.0) * (np.mgrid[:4, :4].reshape(2, 16).astype(np.float32) - 1.5)
_CELL_WEIGHTS = np.exp(-(_CELL_OFFSETS**2).sum(0) / 300)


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
    cameras, larger = np.array(list(views), np.int8), None
    for level, count in enumerate(detail.corners, detail.first_level):
        cylinder = cylinder_for(size, fov_deg, level)
        if min(cylinder.shape) < CORNERS.min_level_side_px:
            return
        stack = np.empty((len(views), *cylinder.shape), np.float32)
        for layer, view in enumerate(views.values()):
            if larger is None:
                cylinder.unroll(view, stack[layer])
            else:
                smaller = cv2.resize(larger[layer], cylinder.shape[::-1])
                cv2.GaussianBlur(smaller, (3, 3), 0.55, stack[layer])
        larger, (dx, dy) = stack, _gradients(stack)
        layers, x, y, strength = _corners(_response(dx, dy), cylinder.inside, count)
        if len(x):
            pixel, levels = np.column_stack(cylinder.pixels(x, y)), np.full(len(x), level, np.int8)
            described = _describe(dx, dy, x, y, layers, cylinder.shape[0])
            yield Features(cameras[layers], pixel, levels, strength, described)


def _gradients(stack: Floats) -> tuple[Any, Any]:
    """Across and down, with the layers one below the other; 0 along each layer's edges."""
    flat, columns = stack.ravel(), stack.shape[2]
    dx, dy = np.empty_like(stack), np.empty_like(stack)
    for gradient, step in ((dx, 1), (dy, columns)):
        np.subtract(flat[2 * step :], flat[: -2 * step], out=gradient.ravel()[step:-step])
    dx[:, :, :: columns - 1] = dy[:, :: stack.shape[1] - 1] = 0
    return dx.reshape(-1, columns), dy.reshape(-1, columns)


def _response(dx: Any, dy: Any) -> Any:
    """Twice the smaller eigenvalue of the structure tensor (Shi and Tomasi)."""
    product = np.empty_like(dx)
    xx, yy, xy = (
        cv2.GaussianBlur(np.multiply(a, b, out=product), (5, 5), 1.3)
        for a, b in ((dx, dx), (dy, dy), (dx, dy))
    )
    xy += xy
    spread = cv2.magnitude(np.subtract(xx, yy, out=product), xy, xy)
    xx += yy
    xx -= spread
    return xx


def _corners(response: Any, inside: Mask, count: int) -> tuple[Ints, Floats, Floats, Floats]:
    """Sub-pixel peaks above the noise: their layers, columns, rows and strengths."""
    layers, columns = response.reshape(-1, *inside.shape), inside.shape[1]
    sample = layers[:, ::8, ::8].reshape(len(layers), -1)
    noise = np.partition(sample, sample.shape[1] // 5)[:, sample.shape[1] // 5]
    floor = np.maximum(CORNERS.noise_factor * noise, CORNERS.min_response)
    peaks = layers >= cv2.dilate(response, _PEAK_WINDOW).reshape(layers.shape)
    peaks &= layers > floor[:, None, None]
    peaks &= inside
    at, flat = np.flatnonzero(peaks), response.ravel()
    layer, row, column = np.unravel_index(at, layers.shape)
    # Strong corners win, but no one object takes them all.
    bucket = (layer * len(inside) + row // CORNERS.bucket_px) * (
        columns // CORNERS.bucket_px + 1
    ) + column // CORNERS.bucket_px
    merit = flat[at] / (1 + rank_by(bucket, flat[at])).astype(np.float32) ** 2
    kept = np.flatnonzero(rank_by(layer, merit) < count)
    at, layer, steps = at[kept], layer[kept], np.array([[1], [columns]])
    peak, before, after = flat[at], flat[at - steps], flat[at + steps]
    shift = 0.5 * (after - before) / np.maximum(2 * peak - before - after, 1e-9)
    return layer, column[kept] + shift[0], row[kept] + shift[1], peak / floor[layer]


def _rectifier() -> Floats:
    """From four absolute and two signed gradients to their positive part in eight directions."""
    angles = np.arange(8) * np.pi / 4
    absolute = np.tile(np.diag([1, 0.5**0.5, 1, 0.5**0.5]), 2)
    return np.vstack([absolute, np.cos(angles), np.sin(angles)]).astype(np.float32)


_RECTIFIER = _rectifier()


def _describe(dx: Any, dy: Any, x: Floats, y: Floats, layer: Ints, layer_rows: int) -> Floats:
    """Gradients in eight directions, pooled at half size in 4x4 cells round each corner."""
    across = (x.astype(np.float32)[:, None] + _CELL_OFFSETS[1]) / 2 - 0.25
    down = (y.astype(np.float32)[:, None] + _CELL_OFFSETS[0]) / 2 - 0.25
    # Not so near a layer's edge that the next one's gradients are pooled in.
    down = np.clip(down, 1, layer_rows // 2 - 2)
    down += layer[:, None] * (layer_rows // 2)
    cells, scratch = np.empty((6, *across.shape), np.float32), np.empty_like(dx)

    def pool(gradient: Any, out: Floats) -> None:
        half = cv2.resize(gradient, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        pooled = cv2.GaussianBlur(half, (5, 5), 1.0)
        cv2.remap(pooled, across, down, cv2.INTER_LINEAR, out, cv2.BORDER_REPLICATE)

    pool(np.abs(dx, out=scratch), cells[0])
    pool(np.abs(np.add(dx, dy, out=scratch), out=scratch), cells[1])
    pool(np.abs(dy, out=scratch), cells[2])
    pool(cv2.absdiff(dy, dx, scratch), cells[3])
    pool(dx, cells[4])
    pool(dy, cells[5])
    cells *= _CELL_WEIGHTS
    gradients = (cells.reshape(6, -1).T @ _RECTIFIER).reshape(len(x), DESCRIPTOR_SIZE)
    roots: Floats = np.sqrt(np.abs(gradients, out=gradients), out=gradients)
    roots /= np.sqrt(dot(roots, roots) + 1e-20)[:, None]
    return roots
