"""Unroll pictures onto an upright cylinder round the camera, where turning only shifts them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import cv2
import numpy as np

from rigd.models.arrays import Floats, Mask
from rigd.models.observation import View
from rigd.models.vision.features.settings import CORNERS

# Pictures of every size are measured in the pixels of a copy with this area.
WORKING_AREA = 640 * 480
LEVEL_STEP = 2**0.5

_MEAN_BRIGHTNESS = 128.0
_BLUR = cv2.getGaussianKernel(5, 0.8)


def working_size(size: Any) -> tuple[Any, Any]:
    """Of one width and height, or of arrays of them."""
    scale = (WORKING_AREA / (size[0] * size[1])) ** 0.5
    return size[0] * scale, size[1] * scale


def nominal_focal(size: tuple[int, int], fov_deg: float) -> float:
    """In working pixels, for a lens without distortion."""
    return float(
        working_size(size)[0] / 2 / np.tan(np.radians(min(fov_deg, CORNERS.max_fov_deg)) / 2)
    )


@dataclass(frozen=True)
class Cylinder:
    """For pictures of one size and lens, at one level: each is LEVEL_STEP smaller than the last."""

    size: tuple[int, int]
    level: int
    focal: float
    span: float  # radians
    shape: tuple[int, int]  # rows and columns, both even

    def pixels(self, column: Floats, row: Floats) -> tuple[Floats, Floats]:
        """Working pixels from the recorded picture's centre."""
        azimuth = ((column + 0.5) / self.shape[1] - 0.5) * self.span
        down = ((row + 0.5) / self.shape[0] - 0.5) * working_size(self.size)[1]
        return self.focal * np.tan(azimuth), down / np.cos(azimuth)

    @cached_property
    def inside(self) -> Mask:
        """Where the unrolled picture is clear of the recorded one's edges."""
        _, y = _warp(self, 1.0)
        seen = ((y >= 0) & (y <= self.size[1] - 1)).astype(np.uint8)
        kernel = np.ones((2 * CORNERS.margin_px + 1,) * 2, np.uint8)
        return cv2.erode(seen, kernel, borderType=cv2.BORDER_CONSTANT, borderValue=(0,)) > 0

    def unroll(self, views: Sequence[View]) -> Floats:
        """A layer for each view, at a standard brightness and sharpness."""
        wanted = working_size(self.size)[0] / LEVEL_STEP**self.level
        # As the channels of one picture, four are unrolled as fast as one.
        greys: Any = cv2.merge([view.grey(int(0.95 * wanted)) for view in views])
        scale = 1 / round(self.size[0] / greys.shape[1])
        while greys.shape[1] > 1.9 * wanted:
            greys = cv2.resize(greys, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            scale /= 2
        if greys.shape[1] > 1.2 * wanted:
            greys = cv2.GaussianBlur(greys, (3, 3), 0.45 * greys.shape[1] / wanted)
        x, y = _warp(self, scale)
        unrolled = cv2.remap(greys, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        stack = np.empty((len(views), *self.shape), np.float32)
        for grey, layer in zip(cv2.split(unrolled), stack, strict=True):
            gain = _MEAN_BRIGHTNESS / max(cv2.mean(grey)[0], 1.0)
            cv2.sepFilter2D(grey, cv2.CV_32F, gain * _BLUR, _BLUR, layer)
        return stack

    def shrink(self, larger: Floats) -> Floats:
        """The same from the level before."""
        stack = np.empty((len(larger), *self.shape), np.float32)
        for picture, layer in zip(larger, stack, strict=True):
            cv2.GaussianBlur(cv2.resize(picture, self.shape[::-1]), (3, 3), 0.55, layer)
        return stack


@lru_cache(maxsize=64)
def cylinder_for(size: tuple[int, int], fov_deg: float, level: int) -> Cylinder:
    (width, height), focal = working_size(size), nominal_focal(size, fov_deg)
    span = float(2 * np.arctan(width / 2 / focal))
    columns = 0.95 * width / LEVEL_STEP**level
    rows = columns * height / focal / span
    return Cylinder(size, level, focal, span, (2 * round(rows / 2), 2 * round(columns / 2)))


@lru_cache(maxsize=32)
def _warp(cylinder: Cylinder, scale: float) -> tuple[Any, Any]:
    """The tables that unroll a picture which has `scale` pixels for each recorded one."""
    (columns, rows), (width, height) = cylinder.size, working_size(cylinder.size)
    x, y = cylinder.pixels(*np.indices(cylinder.shape, float)[::-1])
    x, y = (x / width + 0.5) * columns * scale - 0.5, (y / height + 0.5) * rows * scale - 0.5
    return x.astype(np.float32), y.astype(np.float32)
