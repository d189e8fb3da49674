"""Textured rectangles, and what a camera's rays see of them."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np

from tools.sim.floors.materials import SIDE, Texture
from tools.sim.floors.raycast import CELL, MIP_LEVELS, nearest_faces, shade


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
        slots = {key: slot for slot, key in enumerate(textures)}
        self._mipmaps = np.array([_mipmap(texture) for texture in textures.values()], np.float32)
        self._corner = np.array([face.corner for face in faces], float)
        self._sides = np.array([(face.across, face.down) for face in faces], float)
        self._normal = np.cross(self._sides[:, 1], self._sides[:, 0])
        lengths = np.linalg.norm(self._sides, axis=2)
        repeats = [n / (face.repeat_m or n) for face, n in zip(faces, lengths, strict=True)]
        brightness = light * (0.85 + self._normal @ (0.1, 0.16, 0.12) / lengths.prod(1))
        looks = [slots[id(face.texture)] for face in faces], np.array(repeats) * SIDE, brightness
        self._looks = np.column_stack(looks).astype(np.float32)

    def shifted(self, offsets: Any) -> Self:
        """A copy in which the last faces have moved, each by its row of `offsets`."""
        scene = copy(self)
        scene._corner = self._corner + np.pad(
            offsets, ((len(self._corner) - len(offsets), 0), (0, 0))
        )
        return scene

    def render(self, origins: Any, directions: Any) -> Any:
        """Colours for `directions`, (3, rows, columns), from their rows' `origins`, (3, rows)."""
        rays = np.ascontiguousarray(directions.swapaxes(0, 1), np.float32)
        ends = origins.T[[0, -1]]
        front = np.flatnonzero(
            (((self._corner - ends[:, None]) * self._normal).sum(2) < -1e-6).all(0)
        )
        cells = _cells_touched(self._matrices(front, ends), rays)
        touched = cells.any((1, 2))
        seen = front[touched]
        matrices = self._matrices(seen, origins.T)
        faces = nearest_faces(rays, matrices, cells[touched])
        return shade(rays, matrices, faces, self._looks[seen], self._mipmaps)

    def _matrices(self, faces: Any, origins: Any) -> Any:
        """(origins, faces, 9): the inverse of each face's two sides and its offset."""
        across, down = self._sides[faces].swapaxes(0, 1)
        # The adjugate and the determinant are linear in the origin.
        offsets = self._corner[faces] - np.eye(4, 3)[:, None]
        normal = np.broadcast_to(-self._normal[faces], offsets.shape)
        adjugate = np.dstack([np.cross(down, offsets), np.cross(offsets, across), normal])
        weights = np.column_stack([origins, 1 - origins.sum(1)])
        determinant = weights @ (normal * offsets).sum(2)
        return (np.tensordot(weights, adjugate, 1) / determinant[..., None]).astype(np.float32)


def _cells_touched(matrices: Any, rays: Any) -> Any:
    """(faces, rows, columns) of cells: False where all corners are always beyond one edge."""
    rows, columns = (np.minimum(np.arange(0, n + CELL, CELL), n - 1) for n in rays.shape[::2])
    a, b, nearness = np.moveaxis(matrices.reshape(*matrices.shape[:2], 3, 3), 2, 0)
    edges = np.array([a, b, nearness - a, nearness - b])
    within: Any = (np.tensordot(edges, rays[rows][..., columns], (3, 1)) >= 0).any(1)
    within = within[..., 1:] | within[..., :-1]
    return (within[..., 1:, :] | within[..., :-1, :]).all(0)


def _mipmap(texture: Texture) -> Any:
    """The texture and ever smaller copies of it, end to end."""
    sizes = [(SIDE >> level,) * 2 for level in range(MIP_LEVELS)]
    return np.hstack([cv2.resize(texture, n, interpolation=cv2.INTER_AREA).ravel() for n in sizes])
