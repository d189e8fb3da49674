"""Corners and their descriptors, found on a cylinder so that turning the rig changes neither."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from rigd.models.landmarks.arrays import Floats, Ints, Table, rank_by, unit
from rigd.models.observation import View, Views

# Pictures of every size are measured in the pixels of a copy with this area.
WORKING_AREA = 640 * 480
LEVEL_STEP = 2**0.5
DESCRIPTOR_SIZE = 128
# Noise alone seldom makes a corner of this strength.
CLEAR_STRENGTH = 2.5
# A corner of this strength is likely to be found again from elsewhere.
BOLD_STRENGTH = 10.0

_MAX_FOV_DEG = 140.0
_MIN_LEVEL_SIDE = 24
_MARGIN = 4
_BUCKET = 40
_CELL_OFFSETS = np.float32(5.0) * (np.mgrid[:4, :4].reshape(2, 16).astype(np.float32) - 1.5)
_CELL_WEIGHTS = np.exp(-(_CELL_OFFSETS**2).sum(0) / 300)[:, None]
_MEAN_BRIGHTNESS = 128.0
_MIN_RESPONSE = 1.5
_NOISE_FACTOR = 8.0


@dataclass(frozen=True)
class Detail:
    """How closely to look: the most corners to keep on each level, finest first."""

    first_level: int
    corners: tuple[int, ...]


SURVEY = Detail(0, (200, 220, 160, 110, 60, 30))
COLD = Detail(1, (190, 140, 90, 50, 25))
TRACKING = Detail(2, (140, 100))


@dataclass(frozen=True)
class Features(Table):
    view: Ints
    pixel: Floats  # (n, 2) working pixels from the picture's centre, y down
    level: Ints
    strength: Floats  # the corner's response, in units of the least that counts
    descriptor: Floats  # (n, size), unit length


def working_size(size: tuple[int, int]) -> tuple[float, float]:
    scale = (WORKING_AREA / (size[0] * size[1])) ** 0.5
    return size[0] * scale, size[1] * scale


def nominal_focal(size: tuple[int, int], fov_deg: float) -> float:
    """In working pixels, for a lens without distortion."""
    return float(working_size(size)[0] / 2 / np.tan(np.radians(min(fov_deg, _MAX_FOV_DEG)) / 2))


def noise_px(level: Ints) -> Floats:
    """How far a corner of this level strays, in working pixels."""
    return 0.3 + 0.2 * LEVEL_STEP**level


def extract(views: Views, fovs_deg: Floats, detail: Detail) -> Features:
    """The features of all the views that are there."""
    labels, rows = np.zeros(0, np.int8), np.zeros((0, DESCRIPTOR_SIZE), np.float32)
    parts = [Features(labels, rows[:, :2], labels, rows[:, 0], rows)]
    for index, view in enumerate(views):
        if view is not None:
            parts += _of_view(index, view, float(fovs_deg[index]), detail)
    return Features.join(parts)


class _Cylinder:
    """The upright cylinder round a camera, unrolled to a picture of one level's size."""

    def __init__(self, size: tuple[int, int], fov_deg: float, level: int) -> None:
        self.width, self.height = working_size(size)
        self.focal = nominal_focal(size, fov_deg)
        self.span = 2 * np.arctan(self.width / 2 / self.focal)
        columns = 0.95 * self.width / LEVEL_STEP**level
        self.rise = self.height / self.focal
        self.shape = max(round(columns * self.rise / self.span), 1), max(round(columns), 1)

    def pixels(self, across: Floats, down: Floats) -> tuple[Floats, Floats]:
        """Working pixels, from shares of the cylinder's width and height."""
        azimuth = (across - 0.5) * self.span
        return self.focal * np.tan(azimuth), (down - 0.5) * self.height / np.cos(azimuth)


@lru_cache(maxsize=32)
def _warp(size: tuple[int, int], fov_deg: float, level: int, scale: float) -> tuple[Any, Any]:
    """The tables that unroll a picture which has `scale` pixels for each recorded one."""
    cylinder = _Cylinder(size, fov_deg, level)
    rows, columns = cylinder.shape
    down, across = np.mgrid[:rows, :columns] + 0.5
    x, y = cylinder.pixels(across / columns, down / rows)
    x = (x / cylinder.width + 0.5) * size[0] * scale - 0.5
    y = (y / cylinder.height + 0.5) * size[1] * scale - 0.5
    return x.astype(np.float32), y.astype(np.float32)


def _unrolled(view: View, fov_deg: float, level: int) -> Any:
    wanted = working_size(view.size)[0] / LEVEL_STEP**level
    grey: Any = view.grey(int(0.95 * wanted))
    scale = 1 / round(view.size[0] / grey.shape[1])
    while grey.shape[1] > 1.9 * wanted:
        grey, scale = (
            cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
            scale / 2,
        )
    if grey.shape[1] > 1.2 * wanted:
        grey = cv2.GaussianBlur(grey, (3, 3), 0.45 * grey.shape[1] / wanted)
    x, y = _warp(view.size, fov_deg, level, scale)
    unrolled = cv2.remap(grey, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    gain = _MEAN_BRIGHTNESS / max(cv2.mean(unrolled)[0], 1.0)
    return cv2.GaussianBlur(unrolled * np.float32(gain), (5, 5), 0.8)


def _of_view(index: int, view: View, fov_deg: float, detail: Detail) -> list[Features]:
    if min(_Cylinder(view.size, fov_deg, detail.first_level).shape) < _MIN_LEVEL_SIDE:
        return []
    image = _unrolled(view, fov_deg, detail.first_level)
    parts = []
    for level, count in enumerate(detail.corners, detail.first_level):
        cylinder = _Cylinder(view.size, fov_deg, level)
        rows, columns = cylinder.shape
        if min(rows, columns) < _MIN_LEVEL_SIDE:
            break
        if level > detail.first_level:
            image = cv2.GaussianBlur(cv2.resize(image, (columns, rows)), (3, 3), 0.55)
        dx = cv2.Sobel(image, -1, 1, 0, ksize=1)
        dy = cv2.Sobel(image, -1, 0, 1, ksize=1)
        x, y, strength = _corners(_response(dx, dy), _inside(view.size, fov_deg, level), count)
        if len(x):
            pixel = np.column_stack(cylinder.pixels((x + 0.5) / columns, (y + 0.5) / rows))
            labels = np.full(len(x), index, np.int8), np.full(len(x), level, np.int8)
            parts.append(Features(labels[0], pixel, labels[1], strength, _describe(dx, dy, x, y)))
    return parts


@lru_cache(maxsize=64)
def _inside(size: tuple[int, int], fov_deg: float, level: int) -> NDArray[np.bool_]:
    """Where the unrolled picture is clear of the recorded one's edges."""
    _, y = _warp(size, fov_deg, level, 1.0)
    seen = ((y >= 0) & (y <= size[1] - 1)).astype(np.uint8)
    kernel = np.ones((2 * _MARGIN + 1,) * 2, np.uint8)
    return cv2.erode(seen, kernel, borderType=cv2.BORDER_CONSTANT, borderValue=(0,)) > 0


def _response(dx: Any, dy: Any) -> Any:
    """Twice the smaller eigenvalue of the structure tensor (Shi and Tomasi)."""
    xx, yy, xy = (cv2.GaussianBlur(p, (5, 5), 1.3) for p in (dx * dx, dy * dy, dx * dy))
    spread = cv2.magnitude(xx - yy, xy + xy)
    xx += yy
    xx -= spread
    return xx


def _corners(response: Any, inside: NDArray[np.bool_], count: int) -> tuple[Floats, ...]:
    """Sub-pixel peaks above the noise. Strong ones win, but no one object takes them all."""
    sample = response[::8, ::8].ravel()
    noise = np.partition(sample, len(sample) // 5)[len(sample) // 5]
    floor = max(_MIN_RESPONSE, _NOISE_FACTOR * float(noise))
    peaks = (response >= cv2.dilate(response, np.ones((5, 5), np.uint8))) & (response > floor)
    at = np.flatnonzero(peaks & inside)
    flat, columns = response.ravel(), response.shape[1]
    if len(at) > count:
        bucket = at // columns // _BUCKET * columns + at % columns // _BUCKET
        merit = flat[at] / (1.0 + rank_by(bucket, flat[at])) ** 2
        at = at[np.argpartition(-merit, count)[:count]]
    steps = np.array([[1], [columns]])
    before, after = flat[at - steps], flat[at + steps]
    shift = 0.5 * (after - before) / np.maximum(2 * flat[at] - before - after, 1e-9)
    return at % columns + shift[0], at // columns + shift[1], flat[at] / floor


def _rectifier() -> Floats:
    """From four absolute slopes and two signed ones to the positive slope in eight directions."""
    angles = np.arange(8) * np.pi / 4
    absolute = np.tile(np.diag([1, 0.5**0.5, 1, 0.5**0.5]), 2)
    return np.vstack([absolute, np.cos(angles), np.sin(angles)]).astype(np.float32)


_RECTIFIER = _rectifier()


def _describe(dx: Any, dy: Any, x: Floats, y: Floats) -> Floats:
    """Slopes in eight directions, pooled in a 4x4 grid of cells round each corner."""
    across = (x.astype(np.float32)[:, None] + _CELL_OFFSETS[1]) / 2 - 0.25
    down = (y.astype(np.float32)[:, None] + _CELL_OFFSETS[0]) / 2 - 0.25
    rows, columns = dx.shape[0] // 2, dx.shape[1] // 2
    cells = []
    for slope in (np.abs(dx), np.abs(dx + dy), np.abs(dy), np.abs(dy - dx), dx, dy):
        even = slope[: 2 * rows, : 2 * columns]
        half = cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA)
        pooled = cv2.GaussianBlur(half, (5, 5), 1.0)
        cells.append(cv2.remap(pooled, across, down, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE))
    slopes = (np.stack(cells).reshape(6, -1).T @ _RECTIFIER).reshape(len(x), 16, 8) * _CELL_WEIGHTS
    return unit(np.sqrt(np.maximum(slopes, 0)).reshape(len(x), DESCRIPTOR_SIZE))
