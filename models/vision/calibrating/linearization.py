"""The matches' errors as linear functions of the whole state."""

from typing import Self

import numpy as np

from rigd.models.arrays import Floats
from rigd.models.compiled import Indices, Matrix, Stack, Vector, compiled, inner_loop
from rigd.models.triples import Triple, crossed, inner, plus, rotated, rotated_back, times, triple
from rigd.models.vision.features.corners import Features
from rigd.models.vision.geometry.rig import Motion
from rigd.models.vision.geometry.state import (
    CAMERA_SIZE,
    CENTRE,
    DELAY,
    FOCAL,
    MOTION_SIZE,
    MOUNT_SHIFT,
    MOUNT_TURN,
    RADIAL,
    READOUT,
    TWIST,
    State,
)
from rigd.models.vision.landmark_map import Landmarks
from rigd.models.vision.localizing.cells import cells_of
from rigd.models.vision.localizing.index import Matches
from rigd.models.vision.localizing.query import Query
from rigd.models.vision.localizing.residuals import Residuals

_LENS_COLUMNS = FOCAL, CENTRE.start, RADIAL.start
_MOUNT_COLUMNS = MOUNT_TURN.start, MOUNT_SHIFT.start, DELAY, READOUT
_COLUMNS = np.array([MOTION_SIZE, CAMERA_SIZE, TWIST.start, *_LENS_COLUMNS, *_MOUNT_COLUMNS])


class Linearization:
    """About one state. A match has two errors, in standard deviations."""

    def __init__(
        self, state: State, features: Features, offsets_s: Floats, landmarks: Landmarks
    ) -> None:
        rig, pose, twist = state.rig, state.pose, state.twist
        camera, pixel = features.view.astype(np.intp), features.pixel
        rays = rig.rays(features, Motion(twist, offsets_s))
        residuals = Residuals(pose, rays, landmarks)
        self.errors = residuals.errors  # (2, n)
        self.camera, self.cells = camera, cells_of(rays.direction)

        _, radius2, focal = rig.centred(camera, pixel)
        times_s = rig.exposure_times_s(camera, pixel, offsets_s[camera])
        self.jacobian = _slopes(
            _COLUMNS,
            pose.rotation,
            twist,
            rig.rotation,
            camera,
            np.column_stack([times_s, rig.row_share(camera, pixel), radius2, focal]),
            rays.origin,
            rays.direction,
            residuals.towards,
            residuals.axes,
            residuals.inverse_depth,
        ).T  # (state size, 2, n)

    @classmethod
    def of(cls, state: State, query: Query, matches: Matches, landmarks: Landmarks) -> Self:
        """Of a query's matches with all these landmarks."""
        features, offsets_s = query.features[matches.feature], query.made_from.pictures.offsets_s
        return cls(state, features, offsets_s, landmarks[matches.landmark])

    def change(self, step: Floats) -> Floats:
        """(2, n): what a step from the state adds to the errors."""
        change: Floats = self.jacobian.T.reshape(-1, len(step)) @ step
        return change.reshape(-1, 2).T

    def normal_equations(self, errors: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """The information matrix, and the pull of these errors against it."""
        roots = np.sqrt(weights)
        weighted = (self.jacobian.T * roots[:, None, None]).reshape(-1, len(self.jacobian))
        return weighted.T @ weighted, -((errors * roots).T.ravel() @ weighted)


@compiled
def _slopes(
    columns: Indices,
    rotation: Matrix,
    twist: Vector,
    mounts: Stack,
    camera: Indices,
    pixel_facts: Matrix,
    origin: Matrix,
    direction: Matrix,
    towards: Matrix,
    axes: Stack,
    inverse_depth: Vector,
) -> Floats:
    """(n, 2, state size). Every unknown turns a ray, shifts its origin, or both."""
    motion_size, camera_size, moving, focal, centre, radial, turn, shift, delay, readout = columns
    slopes = np.zeros((len(camera), 2, motion_size + len(mounts) * camera_size))
    for row in range(len(camera)):
        mount, target = mounts[camera[row]], triple(towards, row)
        time_s, row_share, radius2, focal_px = pixel_facts[row]
        depth = np.sqrt(inner(target, target)) * rotated_back(mount, triple(direction, row))[2]
        for error in range(2):
            out, axis = slopes[row, error], triple(axes[error], row)
            by_shift, by_turn = times(axis, -inverse_depth[row]), crossed(axis, target)
            by_rig_turn = plus(by_turn, crossed(by_shift, triple(origin, row)), -1.0)
            by_move = by_shift[0], by_shift[1], by_rig_turn[2]
            _put(out, 0, rotated(rotation, by_rig_turn))
            _put(out, 3, rotated(rotation, by_shift))
            _put(out, moving, times(by_move, time_s))

            own = out[motion_size + camera[row] * camera_size :]
            _put(own, turn, by_turn)
            _put(own, shift, by_shift)
            own[delay] = inner(by_move, (twist[0], twist[1], twist[2]))
            own[readout] = own[delay] * row_share
            x, y, z = times(rotated_back(mount, axis), depth)
            own[focal], own[centre], own[centre + 1] = -z, x / focal_px, y / focal_px
            own[radial], own[radial + 1] = -z * radius2, -z * radius2**2
    return slopes


@inner_loop
def _put(row: Floats, start: int, values: Triple) -> None:
    row[start], row[start + 1], row[start + 2] = values
