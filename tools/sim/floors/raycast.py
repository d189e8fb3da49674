"""The renderer's loops over pixels, compiled.

For each row and face, a matrix takes a ray to the shares of the face's two sides at which it is
hit, and to 1, each over the distance. The last is the hit's nearness.
"""

from typing import Any

import numpy as np
from numba import njit

from tools.sim.floors.materials import SIDE

CELL = 32  # pixels: the side of the squares for which a face is kept or passed over
MIP_LEVELS = 7
_EDGE_SAMPLES = np.array([(-3, -1), (-1, 3), (1, -3), (3, 1)], np.float32) / 8
_STARTS = np.cumsum([0, *((SIDE >> level) ** 2 for level in range(MIP_LEVELS))])
# A plain number would turn the arithmetic into double precision.
_ZERO, _HALF, _ALMOST_ONE, _ONE, _SIDE = np.array([0, 0.5, 0.9999, 1, SIDE], np.float32)

_compiled = njit(cache=True, fastmath=True, error_model="numpy")
_inlined = njit(inline="always", fastmath=True, error_model="numpy")


@_inlined
def _times(matrix: Any, ray: Any) -> Any:
    x, y, z = ray
    return (
        matrix[0] * x + matrix[1] * y + matrix[2] * z,
        matrix[3] * x + matrix[4] * y + matrix[5] * z,
        matrix[6] * x + matrix[7] * y + matrix[8] * z,
    )


@_inlined
def _matrix(matrices: Any, row: int, face: int) -> Any:
    """As a tuple, since a slice of the array would be counted and freed for every pixel."""
    m, r, f = matrices, row, face
    return (
        m[r, f, 0], m[r, f, 1], m[r, f, 2],
        m[r, f, 3], m[r, f, 4], m[r, f, 5],
        m[r, f, 6], m[r, f, 7], m[r, f, 8],
    )  # fmt: skip


@_inlined
def _is_inside(a: float, b: float, nearness: float) -> bool:
    return (a >= 0) & (b >= 0) & (a <= nearness) & (b <= nearness)


@_compiled
def nearest_faces(rays: Any, matrices: Any, cells: Any) -> Any:
    """For `rays`, (rows, 3, columns), the face that each meets first; 0 if it meets none."""
    rows, _, columns = rays.shape
    faces = np.zeros((rows, columns), np.int32)
    for row in range(rows):
        best = np.zeros(columns, np.float32)
        x, y, z, found = rays[row, 0], rays[row, 1], rays[row, 2], faces[row]
        for face in range(len(cells)):
            matrix = _matrix(matrices, row, face)
            for cell in range(cells.shape[2]):
                if cells[face, row // CELL, cell]:
                    # Unsigned indices can't count from the end, which lets the loop be vectorised.
                    end = np.uint64(min((cell + 1) * CELL, columns))
                    for at in range(np.uint64(cell * CELL), end):
                        a, b, nearness = _times(matrix, (x[at], y[at], z[at]))
                        nearer = _is_inside(a, b, nearness) & (nearness > best[at])
                        best[at] = nearness if nearer else best[at]
                        found[at] = face if nearer else found[at]
    return faces


@_compiled
def shade(rays: Any, matrices: Any, faces: Any, looks: Any, mipmaps: Any) -> Any:
    """Colours, (rows, columns, 3). A pixel on an edge is shared between the faces about it.

    A row of `looks` has a face's texture, its texels across and down, and its brightness.
    """
    rows, columns = faces.shape
    colours = np.zeros((rows, columns, 3), np.float32)
    for row in range(rows):
        top = min(row, rows - 2)
        for at in range(columns):
            left, own = min(at, columns - 2), faces[row, at]
            ray = _ray(rays, row, at)
            right = _step(_ray(rays, row, left + 1), _ray(rays, row, left), -_ONE)
            down = _step(_ray(rays, top + 1, at), _ray(rays, top, at), -_ONE)
            about = (
                own,
                faces[max(row - 1, 0), at],
                faces[top + 1, at],
                faces[row, max(at - 1, 0)],
                faces[row, left + 1],
            )
            samples = 1 if min(about) == max(about) else len(_EDGE_SAMPLES)
            for sample in range(samples):
                face = own
                if samples > 1:
                    part = _step(ray, right, _EDGE_SAMPLES[sample, 0])
                    part, best = _step(part, down, _EDGE_SAMPLES[sample, 1]), 0.0
                    for other in about:
                        a, b, nearness = _times(_matrix(matrices, row, other), part)
                        if _is_inside(a, b, nearness) and nearness > best:
                            best, face = nearness, other
                size = looks[face, 1], looks[face, 2]
                u, v, level = _texel(_matrix(matrices, row, face), size, ray, right, down)
                side = SIDE >> level
                x, y = min(int(u), side - 2), min(int(v), side - 2)
                across, below = u - np.float32(x), v - np.float32(y)
                first = int(looks[face, 0]) * mipmaps.shape[1] + 3 * (_STARTS[level] + y * side + x)
                weight = looks[face, 3] / np.float32(samples)
                for channel in range(3):
                    upper = _mixed(mipmaps, first + channel, across)
                    lower = _mixed(mipmaps, first + channel + 3 * side, across)
                    colours[row, at, channel] += weight * (upper + below * (lower - upper))
    return colours


@_inlined
def _ray(rays: Any, row: int, at: int) -> Any:
    r, c = np.uint64(row), np.uint64(at)
    return rays[r, 0, c], rays[r, 1, c], rays[r, 2, c]


@_inlined
def _step(start: Any, along: Any, share: float) -> Any:
    return start[0] + share * along[0], start[1] + share * along[1], start[2] + share * along[2]


@_inlined
def _mixed(mipmaps: Any, first: int, share: float) -> Any:
    here = mipmaps.flat[np.uint64(first)]
    return here + share * (mipmaps.flat[np.uint64(first + 3)] - here)


@_inlined
def _texel(matrix: Any, size: Any, ray: Any, right: Any, down: Any) -> Any:
    """The mip level whose texels are about a pixel wide, and where the ray meets it."""
    a, b, nearness = _times(matrix, ray)
    distance = _ONE / max(nearness, np.float32(1e-6))
    a, b = min(max(a * distance, _ZERO), _ALMOST_ONE), min(max(b * distance, _ZERO), _ALMOST_ONE)
    (ax, bx, nx), (ay, by, ny) = _times(matrix, right), _times(matrix, down)
    wide = ((ax - a * nx) * size[0]) ** 2 + ((bx - b * nx) * size[1]) ** 2
    high = ((ay - a * ny) * size[0]) ** 2 + ((by - b * ny) * size[1]) ** 2
    # Seen aslant, a pixel is longer than wide; its length counts for more, lest lines shimmer.
    area, level = np.sqrt(max(wide, high) * np.sqrt(wide * high)) * distance**2, 0
    while area > 2 and level < MIP_LEVELS - 1:
        area, level = area * np.float32(0.25), level + 1
    side, u, v = np.float32(SIDE >> level), a * size[0] / _SIDE, b * size[1] / _SIDE
    u, v = (u - np.floor(u)) * side - _HALF, (v - np.floor(v)) * side - _HALF
    return min(max(u, _ZERO), side - _ONE), min(max(v, _ZERO), side - _ONE), level
