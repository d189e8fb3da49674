"""The loops of the measurement model. A lens is a focal length, a centre and two radial terms."""

from typing import Any

import numpy as np

from rigd.models.arrays import Floats, Mask
from rigd.models.compiled import Indices, Matrix, Stack, compiled, inner_loop
from rigd.models.triples import inner, rotated, rotated_back, store, times, triple

# Distortion is a polynomial in the distance from the lens's centre, measured in this length.
LENS_RADIUS_PX = 400.0


@inner_loop
def focal_at(lens: Floats, x: Any, y: Any) -> tuple[Any, Any]:
    """The squared radius and the focal length, so far from the centre. Also for arrays."""
    radius2 = (x * x + y * y) / LENS_RADIUS_PX**2
    return radius2, lens[0] * (1 + radius2 * (lens[3] + radius2 * lens[4]))


@compiled
def directions_of(camera: Indices, pixel: Matrix, lenses: Matrix, mounts: Stack) -> Floats:
    """Of unit length, in the rig's frame."""
    directions = np.empty((len(camera), 3))
    for row in range(len(camera)):
        lens = lenses[camera[row]]
        x, y = pixel[row, 0] - lens[1], pixel[row, 1] - lens[2]
        local = x, y, focal_at(lens, x, y)[1]
        local = times(local, 1 / np.sqrt(inner(local, local)))
        store(directions, row, rotated(mounts[camera[row]], local))
    return directions


@compiled
def pixels_of(
    camera: Indices, directions: Matrix, lenses: Matrix, mounts: Stack, half_size: Matrix
) -> tuple[Floats, Mask]:
    """With which are in view. Distortion is taken as it is at the middle of each edge."""
    pixel, seen = np.empty((len(camera), 2)), np.empty(len(camera), np.bool_)
    for row in range(len(camera)):
        lens, width, height = (
            lenses[camera[row]],
            half_size[camera[row], 0],
            half_size[camera[row], 1],
        )
        x, y, z = rotated_back(mounts[camera[row]], triple(directions, row))
        x = lens[1] + x / max(z, 1e-6) * max(focal_at(lens, width - lens[1], lens[2])[1], 1.0)
        y = lens[2] + y / max(z, 1e-6) * max(focal_at(lens, lens[1], height - lens[2])[1], 1.0)
        pixel[row, 0], pixel[row, 1], seen[row] = x, y, abs(x) < width and abs(y) < height
    return pixel, seen


@compiled
def swept(origin: Matrix, direction: Matrix, moves: Matrix) -> tuple[Floats, Floats]:
    """Rays, each after a move of its own: ahead, to the left, and a turn."""
    origins, directions = np.empty(origin.shape), np.empty(origin.shape)
    for row in range(len(origin)):
        cos, sin = np.cos(moves[row, 2]), np.sin(moves[row, 2])
        x, y, z = triple(direction, row)
        store(directions, row, (cos * x - sin * y, sin * x + cos * y, z))
        x, y, z = triple(origin, row)
        store(
            origins, row, (moves[row, 0] + cos * x - sin * y, moves[row, 1] + sin * x + cos * y, z)
        )
    return origins, directions
