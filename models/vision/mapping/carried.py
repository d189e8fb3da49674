"""Notice what travels with the rig, such as whoever pushes it, and leave it out.

It stays in its place in a camera's picture while everything else changes. A pusher also roams
across that picture, so the corners that stayed are sought again, by their looks, in every frame.
"""

from collections.abc import Callable, Mapping, Sequence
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
from rigd.models.vision.mapping.keyframes import spread
from rigd.models.vision.mapping.settings import CARRIED

_REACH = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * CARRIED.reach_cells + 1,) * 2)


@dataclass(frozen=True)
class Shifts:
    """The distinct matches between two frame sets that stay in one camera."""

    camera: Ints
    pixel: Floats  # in the first set
    descriptor: Floats
    shift: Floats  # to the second
    sway_px: float = CARRIED.sway_px  # what shifts less has stayed

    @classmethod
    def between(cls, a: Features, b: Features, rig: Rig) -> "Shifts":
        found = find_candidates(a.descriptor, rig.rays(a), b.descriptor, rig.rays(b))
        same = a.view[found.first] == b.view[found.second]
        found = found[same & (found.ratio < CARRIED.max_ratio)]
        first = a[found.first]
        return cls(first.view, first.pixel, first.descriptor, b.pixel[found.second] - first.pixel)

    def only(self, rows: Mask) -> "Shifts":
        kept = self.camera[rows], self.pixel[rows], self.descriptor[rows], self.shift[rows]
        return Shifts(*kept, self.sway_px)

    @property
    def stayed(self) -> Mask:
        return norm(self.shift) < self.sway_px


@dataclass(frozen=True)
class Carried:
    """By camera."""

    masks: Sequence[Mask]  # where it nearly always is, in cells that cover the picture
    looks: Mapping[int, Floats]  # the descriptors of its corners

    @classmethod
    def find(cls, pairs: Sequence[Shifts], rig: Rig, walk: Sequence[Features] = ()) -> "Carried":
        """From pairs of frame sets between which the surroundings moved.

        Given sets from all along a `walk`, its looks are learned too.
        """
        least = CARRIED.min_turns if walk else CARRIED.min_pairs
        needed, masks, looks = CARRIED.min_share * max(len(pairs), least), [], {}
        for camera, size in enumerate(rig.size):
            shape = [max(round(side / CARRIED.cell_px), 1) for side in working_size(size)[::-1]]
            votes, seen = np.zeros(shape), []
            for pair in pairs:
                rows = np.flatnonzero(pair.stayed & (pair.camera == camera))
                votes += (crowded := _around(pair.pixel[rows], votes) >= CARRIED.min_stayed)
                seen.append(pair.descriptor[rows[crowded[_cells(pair.pixel[rows], votes)]]])
            masks.append(_filled(votes >= needed))
            if walk and len(found := _recurring(np.vstack(seen), camera, walk, len(rig))):
                looks[camera] = found
        return cls(masks, looks)

    def without(self, features: Features) -> Features:
        kept = np.ones(len(features), bool)
        for camera, mask in enumerate(self._masks_in(features)):
            own = features.view == camera
            kept[own] = ~mask[_cells(features.pixel[own], mask)]
        return features[kept]

    def hidden_in(self, views: Views, features: Features | None = None) -> Views:
        """With it painted over. The views' features show where it has roamed."""
        masks = self.masks if features is None else self._masks_in(features)
        return [
            _Painted(view, mask) if view and mask.any() else view
            for view, mask in zip(views, masks, strict=True)
        ]

    def _masks_in(self, features: Features) -> list[Mask]:
        masks = list(self.masks)
        for camera, looks in self.looks.items():
            own = features[features.view == camera]
            alike = _alike(own.descriptor, looks)
            hits, corners = (_around(at, masks[camera]) for at in (own.pixel[alike], own.pixel))
            found = hits >= np.maximum(CARRIED.min_stayed, CARRIED.min_alike_share * corners)
            mask = _filled(masks[camera] | found)
            masks[camera] = mask | (mask.mean(0) > 0.5)  # a figure stands upright
        return masks


def _recurring(stayed: Floats, camera: int, walk: Sequence[Features], cameras: int) -> Floats:
    """The looks that this camera sees again and again, and the others do not, as they would tiles.

    In a brisk turn a pusher swings out, so what stayed may be a mere patch. Then the rest is
    sought among all of this camera's corners, which no other camera may share.
    """

    def recur(looks: Floats, among_others: Callable[..., Floats]) -> Floats:
        shares = [
            np.mean([_alike(looks, found.descriptor[found.view == k]) for found in walk], axis=0)
            for k in range(cameras)
        ]
        own = shares.pop(camera)
        elsewhere = among_others(shares or [0 * own], axis=0)
        recurs: Mask = (own >= CARRIED.min_share) & (own > CARRIED.min_lead * elsewhere)
        return looks[recurs]

    if len(patch := recur(stayed, np.median)) < CARRIED.min_patch:
        return patch[:0]
    shown = [found.descriptor[found.view == camera] for found in walk[: CARRIED.shown_in]]
    looks = np.vstack([patch, recur(np.vstack(shown), np.max)])
    enough = len(looks) >= CARRIED.min_corners
    return looks[spread(len(looks), CARRIED.max_corners if enough else 0)]


def _alike(descriptors: Floats, others: Floats) -> Mask:
    alike: Mask = (descriptors @ others.T).max(1, initial=0) > CARRIED.min_similarity
    return alike


def _cells(pixel: Floats, grid: NDArray[Any]) -> tuple[Ints, Ints]:
    shape = np.array(grid.shape)
    cells = np.clip((pixel[:, ::-1] / CARRIED.cell_px + shape / 2).astype(int), 0, shape - 1)
    return cells[:, 0], cells[:, 1]


def _around(pixel: Floats, grid: NDArray[Any]) -> Floats:
    """For each cell of such a grid, how many of the pixels lie within reach."""
    counts = np.zeros(grid.shape)
    np.add.at(counts, _cells(pixel, grid), 1)
    around: Floats = convolve(counts, _REACH, mode="constant")
    return around


def _filled(mask: Mask) -> Mask:
    """With each patch grown to its convex hull, as a figure has plain parts too."""
    cells = mask.astype(np.uint8)
    for outline in cv2.findContours(cells, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        cv2.fillConvexPoly(cells, cv2.convexHull(outline), (1,))
    return cells > 0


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
