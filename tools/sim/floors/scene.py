"""Textured rectangles, and what rays from one point see of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from tools.sim.floors.materials import SIDE, Texture

_OVERSAMPLING = 1.5
_CELL = 24
_MIP_LEVELS, _ATLAS_COLUMNS = 6, 16


@dataclass(frozen=True)
class Face:
    """Seen from the side on which `across` points right and `down` points down."""

    corner: Any
    across: Any
    down: Any
    texture: Texture
    repeat_m: float | None = None  # otherwise the texture is stretched over the face


class Scene:
    def __init__(self, faces: Sequence[Face], light: float) -> None:
        textures = {id(face.texture): face.texture for face in faces}
        slot = np.array([list(textures).index(id(face.texture)) for face in faces])
        self._atlas = _atlas(list(textures.values()))
        self._slot = np.array(np.divmod(slot, _ATLAS_COLUMNS)[::-1], np.float32) * SIDE
        self._corner = np.array([face.corner for face in faces], float)
        self._sides = np.array([(face.across, face.down) for face in faces], float)
        self._normal = np.cross(self._sides[:, 1], self._sides[:, 0])
        lengths = np.linalg.norm(self._sides, axis=2)
        repeats = [n / (face.repeat_m or n) for face, n in zip(faces, lengths, strict=True)]
        self._texels = (np.array(repeats).T * SIDE).astype(np.float32)
        facing = self._normal @ (0.1, 0.16, 0.12) / lengths.prod(1)
        self._shade = (light * (0.85 + facing)).astype(np.float32)

    def render(self, origin: Any, directions: Any) -> Any:
        """Colours for `directions`, which is (3, rows, columns)."""
        rays = np.array([
            cv2.resize(axis, None, fx=_OVERSAMPLING, fy=_OVERSAMPLING)
            for axis in directions.astype(np.float32)
        ])  # fmt: skip
        face, shares = self._hit(origin, rays)
        texels = shares * self._texels[:, face]
        steps = [np.hypot(*np.gradient(texels, axis=axis)) for axis in (1, 2)]
        blur = np.sqrt(np.maximum(*steps) * np.sqrt(steps[0] * steps[1])) + 1e-6
        shrink = 2 ** np.clip(np.rint(np.log2(blur)), 0, _MIP_LEVELS - 1)
        within = np.clip(texels % SIDE, shrink / 2, SIDE - shrink / 2)
        x, y = (self._slot[:, face] + within) / shrink - 0.5
        x += 2 * _ATLAS_COLUMNS * SIDE * (1 - 1 / shrink)
        colours = cv2.remap(self._atlas, x, y, cv2.INTER_LINEAR) * self._shade[face][..., None]
        return cv2.resize(colours, directions.shape[:0:-1], interpolation=cv2.INTER_AREA)

    def _hit(self, origin: Any, rays: Any) -> tuple[Any, Any]:
        """The nearest face along each ray, and the shares of its two sides at which it is hit."""
        offset = self._corner - origin
        front = np.flatnonzero(np.einsum("ij,ij->i", offset, self._normal) < -1e-6)
        # From a ray to the two shares and 1, each over the distance.
        solve = np.linalg.inv(np.dstack([*self._sides[front].swapaxes(0, 1), offset[front]]))
        solve = solve.astype(np.float32)
        face, found = np.zeros(rays.shape[1:], np.intp), np.zeros(rays.shape, np.float32)
        for index, matrix, cells in zip(front, solve, _cells_touched(solve, rays), strict=True):
            if cells.any():
                left, top, wide, high = (_CELL * n for n in cv2.boundingRect(cells))
                part = np.s_[..., top : top + high, left : left + wide]
                a, b, nearness = hit = np.tensordot(matrix, rays[part], 1)
                inside = (np.minimum(a, b) >= 0) & (np.maximum(a, b) <= nearness)
                inside &= nearness > found[2][part]
                np.copyto(found[part], hit, where=inside)
                np.copyto(face[part], index, where=inside)
        return face, found[:2] / np.maximum(found[2], 1e-9)


def _cells_touched(solve: Any, rays: Any) -> Any:
    """(faces, rows, columns) of coarse cells: 0 where all its corners are beyond one edge."""
    rows, columns = (np.minimum(np.arange(0, n + _CELL, _CELL), n - 1) for n in rays.shape[1:])
    a, b, nearness = np.tensordot(solve, rays[:, rows][:, :, columns], 1).swapaxes(0, 1)
    within = np.array([a >= 0, b >= 0, a <= nearness, b <= nearness])
    within = within[..., 1:] | within[..., :-1]
    return (within[..., 1:, :] | within[..., :-1, :]).all(0).astype(np.uint8, order="C")


def _atlas(textures: Sequence[Texture]) -> Any:
    """All textures in a grid, with ever smaller copies of it to its right."""
    rows, width = -(-len(textures) // _ATLAS_COLUMNS), _ATLAS_COLUMNS * SIDE
    atlas = np.zeros((rows * SIDE, 2 * width, 3), np.float32)
    for slot, texture in enumerate(textures):
        top, left = (SIDE * n for n in divmod(slot, _ATLAS_COLUMNS))
        atlas[top : top + SIDE, left : left + SIDE] = texture
    for level in range(1, _MIP_LEVELS):
        size, left = (width >> level, len(atlas) >> level), 2 * (width - (width >> level))
        smaller = cv2.resize(atlas[:, :width], size, interpolation=cv2.INTER_AREA)
        atlas[: size[1], left : left + size[0]] = smaller
    return atlas
