"""The loops of reprojection, with a row for each observation.

A landmark is seen along its direction plus its inverse depth times the base from the eye to its
origin, which holds beyond the horizon too.
"""

import numpy as np

from rigd.models.arrays import Floats
from rigd.models.compiled import Indices, Matrix, Stack, Vector, compiled, inner_loop
from rigd.models.triples import (
    Triple,
    crossed,
    inner,
    plus,
    rotated,
    rotated_back,
    store,
    times,
    triple,
)


@compiled
def sighted(
    keyframe: Indices,
    camera: Indices,
    origin: Matrix,
    direction: Matrix,
    inverse_depth: Vector,
    moves: Matrix,
    rotation: Stack,
    position: Matrix,
    mounts: Stack,
    offsets: Matrix,
) -> Floats:
    """(4, n, 3): the base in the rig's frame; the sight in the world's, the rig's and the camera's.

    `moves` lead from keyframe to exposure: ahead, to the left, and a turn's cosine and sine.
    """
    found = np.empty((4, len(keyframe), 3))
    for row in range(len(keyframe)):
        turned, cos, sin = rotation[keyframe[row]], moves[row, 2], moves[row, 3]
        base = plus(triple(origin, row), triple(position, keyframe[row]), -1.0)
        store(found[1], row, plus(triple(direction, row), base, inverse_depth[row]))
        base = plus(rotated_back(turned, base), (moves[row, 0], moves[row, 1], 0.0), -1.0)
        base = plus(_spun(base, cos, -sin), triple(offsets, camera[row]), -1.0)
        in_rig = _spun(rotated_back(turned, triple(direction, row)), cos, -sin)
        in_rig = plus(in_rig, base, inverse_depth[row])
        store(found[0], row, base)
        store(found[2], row, in_rig)
        store(found[3], row, rotated_back(mounts[camera[row]], in_rig))
    return found


@compiled
def derivatives(
    keyframe: Indices,
    camera: Indices,
    point: Indices,
    sights: Stack,
    inverse_depth: Vector,
    moves: Matrix,
    flat: Matrix,
    gain: Vector,
    rotation: Stack,
    mounts: Stack,
    tangents: Stack,
) -> tuple[Floats, Floats, Floats]:
    """Of `flat` times the depth and the `gain`, by the pose, the mount and the landmark."""
    count = len(keyframe)
    by_pose, by_mount = np.empty((count, 2, 6)), np.empty((count, 2, 6))
    by_point = np.empty((count, 2, 3))
    for row in range(count):
        mount, axes, back = mounts[camera[row]], tangents[point[row]], -inverse_depth[row]
        for axis in range(2):
            in_camera = 1.0 - axis, float(axis), -flat[row, axis]
            in_rig = times(rotated(mount, in_camera), gain[row])
            in_world = rotated(rotation[keyframe[row]], _spun(in_rig, moves[row, 2], moves[row, 3]))
            _store_two(
                by_pose[row, axis], crossed(in_world, triple(sights[1], row)), times(in_world, back)
            )
            _store_two(
                by_mount[row, axis], crossed(in_rig, triple(sights[2], row)), times(in_rig, back)
            )
            across, up = inner(in_world, triple(axes, 0)), inner(in_world, triple(axes, 1))
            store(by_point[row], axis, (across, up, inner(in_rig, triple(sights[0], row))))
    return by_pose, by_mount, by_point


@inner_loop
def _spun(a: Triple, cos: float, sin: float) -> Triple:
    return cos * a[0] - sin * a[1], sin * a[0] + cos * a[1], a[2]


@inner_loop
def _store_two(six: Floats, a: Triple, b: Triple) -> None:
    six[0], six[1], six[2] = a
    six[3], six[4], six[5] = b
