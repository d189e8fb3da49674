"""Unroll pictures onto an upright cylinder round the camera, where turning only shifts them."""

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

    def unroll(self, view: View, out: Floats) -> None:
        """Write the view into `out`, at a standard brightness and sharpness."""
        wanted = working_size(self.size)[0] / LEVEL_STEP**self.level
        grey: Any = view.grey(int(0.95 * wanted))
        scale = 1 / round(self.size[0] / grey.shape[1])
        while grey.shape[1] > 1.9 * wanted:
            grey = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            scale /= 2
        if grey.shape[1] > 1.2 * wanted:
            grey = cv2.GaussianBlur(grey, (3, 3), 0.45 * grey.shape[1] / wanted)
        x, y = _warp(self, scale)
        unrolled = cv2.remap(grey, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        gain = _MEAN_BRIGHTNESS / max(cv2.mean(unrolled)[0], 1.0)
        cv2.GaussianBlur(unrolled * np.float32(gain), (5, 5), 0.8, out)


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
