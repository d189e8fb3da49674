"""Measure what spoils a survey's pictures: darkness, blur, and a rig that moved.

Lengths are in pixels of a picture 640 wide. A view with nothing to measure on, such as a blank
wall, gives None: it is sound.
"""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from rigd.models.observation import View

_WIDTH = 640
_FINE_SIGMA, _COARSE_SIGMA = 1.0, 3.0
_EDGE_LEVELS_A_PIXEL = 2.5  # at the coarse scale: a sharp step of 20 levels; shading stays below
_LEAST_EDGE_PIXELS = 1500
_ROWS_AS_ONE = 3  # along an edge, neighbouring rows say the same
_CORNER_STRENGTH = 6e-4  # sensor noise stays below
_LEAST_CORNERS = 12


def brightness(view: View) -> float:
    """The level, from 0 to 255, of the picture's brighter parts."""
    return float(np.percentile(view.grey(80), 90))


def blur_px(view: View) -> float | None:
    """The spread (a Gaussian's sigma) of the sharpest edges, in the worse of two directions."""
    grey = _standard(view)
    spreads = []
    for lines in (grey, cv2.transpose(grey)):
        size = lines.shape[1], max(len(lines) // _ROWS_AS_ONE, 1)
        rows = cv2.resize(lines, size, interpolation=cv2.INTER_AREA).astype(np.float32)
        steep, gentle = (_slopes(rows, sigma) for sigma in (_FINE_SIGMA, _COARSE_SIGMA))
        edges = gentle > _EDGE_LEVELS_A_PIXEL
        if np.count_nonzero(edges) * _ROWS_AS_ONE >= _LEAST_EDGE_PIXELS:
            # A step blurred by s has the slope 1 / sqrt(s^2 + sigma^2) after a blur of sigma.
            ratio = max(float(np.percentile(steep[edges] / gentle[edges], 90)), 1.001) ** 2
            spreads.append(max((_COARSE_SIGMA**2 - ratio * _FINE_SIGMA**2) / (ratio - 1), 0) ** 0.5)
    return max(spreads, default=None)


def shift_px(before: View, later: Sequence[View]) -> float | None:
    """How far most corners moved, at the most. Those behind a passer-by are the minority."""
    others = [_standard(view) for view in later if view.size == before.size]
    if not others:
        return None
    first = _standard(before)
    smooth = cv2.GaussianBlur(first, (0, 0), _FINE_SIGMA)
    strongest = float(cv2.cornerMinEigenVal(smooth, 5).max())
    if strongest <= _CORNER_STRENGTH:
        return None
    corners = cv2.goodFeaturesToTrack(smooth, 60, _CORNER_STRENGTH / strongest, 15, blockSize=5)
    if corners is None or len(corners) < _LEAST_CORNERS:
        return None
    shifts = []
    for other in others:
        # The cameras' exposure may have changed in between.
        evened = cv2.convertScaleAbs(other, alpha=cv2.mean(first)[0] / max(cv2.mean(other)[0], 1))
        end, found, _ = cv2.calcOpticalFlowPyrLK(first, evened, corners, corners.copy(), maxLevel=4)
        moved = np.linalg.norm((end - corners).reshape(-1, 2), axis=1)
        shifts.append(float(np.percentile(np.where(found.ravel(), moved, _WIDTH), 40)))
    return max(shifts)


def _slopes(rows: Any, sigma: float) -> NDArray[np.float32]:
    """Along rows that stand for several each, after a blur of `sigma`; in levels a pixel."""
    across = np.convolve(_bell(sigma).ravel(), (0.5, 0, -0.5))
    return np.abs(cv2.sepFilter2D(rows, cv2.CV_32F, across, _bell(sigma / _ROWS_AS_ONE)))


def _bell(sigma: float) -> NDArray[Any]:
    return cv2.getGaussianKernel(2 * round(3 * sigma) + 1, sigma)


def _standard(view: View) -> NDArray[np.uint8]:
    grey = view.grey(_WIDTH)
    scale = min(_WIDTH / grey.shape[1], 1.0)
    size = round(grey.shape[1] * scale), max(round(grey.shape[0] * scale), 1)
    return np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), np.uint8)
