"""Notice what travels with the rig, such as whoever pushes it, and leave it out.

It stays in its place in a camera's picture while everything else changes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import convolve

from rigd.models.arrays import Floats, Ints, Mask, norm
from rigd.models.observation import View, Views
from rigd.models.vision.features.corners import Features
from rigd.models.vision.features.cylinder import working_size
from rigd.models.vision.geometry.rig import Rig
from rigd.models.vision.geometry.two_view import find_candidates
from rigd.models.vision.mapping.settings import CARRIED


@dataclass(frozen=True)
class Shifts:
    """The distinct matches between two frame sets that stay in one camera."""

    camera: Ints
    pixel: Floats  # in the first set
    shift: Floats  # to the second

    @classmethod
    def between(cls, a: Features, b: Features, rig: Rig) -> "Shifts":
        found = find_candidates(a.descriptor, rig.rays(a), b.descriptor, rig.rays(b))
        same = a.view[found.first] == b.view[found.second]
        found = found[same & (found.ratio < CARRIED.max_ratio)]
        pixel = a.pixel[found.first]
        return cls(a.view[found.first], pixel, b.pixel[found.second] - pixel)

    @property
    def stayed(self) -> Mask:
        return norm(self.shift) < CARRIED.sway_px


@dataclass(frozen=True)
class Carried:
    masks: Sequence[Mask]  # by camera, in cells that cover its picture

    @classmethod
    def find(cls, pairs: Sequence[Shifts], rig: Rig) -> "Carried":
        """From pairs of frame sets between which the surroundings surely moved."""
        return cls([_mask(pairs, camera, size) for camera, size in enumerate(rig.size)])

    def without(self, features: Features) -> Features:
        kept = np.ones(len(features), bool)
        for camera, mask in enumerate(self.masks):
            own = features.view == camera
            kept[own] = ~mask[_cells(features.pixel[own], mask)]
        return features[kept]

    def hidden_in(self, views: Views) -> Views:
        return [
            _Painted(view, mask) if view and mask.any() else view
            for view, mask in zip(views, self.masks, strict=True)
        ]


def _cells(pixel: Floats, grid: NDArray[Any]) -> tuple[Ints, Ints]:
    shape = np.array(grid.shape)
    cells = np.clip((pixel[:, ::-1] / CARRIED.cell_px + shape / 2).astype(int), 0, shape - 1)
    return cells[:, 0], cells[:, 1]


def _mask(pairs: Sequence[Shifts], camera: int, size: tuple[int, int]) -> Mask:
    columns, rows = (max(round(side / CARRIED.cell_px), 1) for side in working_size(size))
    reach = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * CARRIED.reach_cells + 1,) * 2)
    votes = np.zeros((rows, columns))
    for pair in pairs:
        stayed = np.zeros((rows, columns))
        np.add.at(stayed, _cells(pair.pixel[pair.stayed & (pair.camera == camera)], stayed), 1)
        votes += convolve(stayed, reach, mode="constant") >= CARRIED.min_stayed
    mask = (votes >= CARRIED.min_share * max(len(pairs), CARRIED.min_pairs)).astype(np.uint8)
    for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        cv2.fillConvexPoly(mask, cv2.convexHull(outline), (1,))
    return mask > 0


@dataclass(frozen=True)
class _Painted:
    """A view whose masked part is filled smoothly from the rest."""

    view: View
    mask: Mask

    @property
    def size(self) -> tuple[int, int]:
        return self.view.size

    def colour(self, width: int) -> NDArray[np.uint8]:
        return self._over(self.view.colour(width))

    def grey(self, width: int) -> NDArray[np.uint8]:
        return self._over(self.view.grey(width))

    def _over(self, picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
        mask, size = self.mask.astype(np.uint8), picture.shape[1::-1]
        small = cv2.resize(picture, mask.shape[::-1], interpolation=cv2.INTER_AREA)
        fill = cv2.resize(cv2.inpaint(small, mask, 2, cv2.INPAINT_TELEA), size)
        covered = cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST)
        return np.asarray(cv2.copyTo(fill, covered, picture.copy()), np.uint8)
