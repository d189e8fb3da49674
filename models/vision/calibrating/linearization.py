"""The matches' errors as linear functions of the whole state."""

from typing import Self

import numpy as np

from rigd.models.arrays import Floats, dot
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

        # Every unknown turns a ray, shifts its origin, or both.
        axes, inverse_depth = residuals.axes, residuals.inverse_depth
        by_shift, by_turn = -inverse_depth * axes, _cross(axes, residuals.towards)
        by_rig_turn = by_turn - _cross(by_shift, residuals.cameras)
        by_move = np.concatenate([by_shift[:, :2], by_rig_turn[:, 2:]], axis=1)
        motion = np.empty((MOTION_SIZE, 2, len(camera)))
        motion[:3] = (pose.rotation @ by_rig_turn).swapaxes(0, 1)
        motion[3:6] = (pose.rotation @ by_shift).swapaxes(0, 1)
        times_s = rig.exposure_times_s(camera, pixel, offsets_s[camera])
        motion[TWIST] = by_move.swapaxes(0, 1) * times_s

        own = np.empty((CAMERA_SIZE, 2, len(camera)))
        own[MOUNT_TURN], own[MOUNT_SHIFT] = by_turn.swapaxes(0, 1), by_shift.swapaxes(0, 1)
        own[DELAY] = twist @ by_move
        own[READOUT] = own[DELAY] * rig.row_share(camera, pixel)
        mount = rig.rotation.take(camera, 0)
        _, radius2, focal = rig.centred(camera, pixel)
        in_camera = np.einsum("ein,nij->jen", axes, mount)
        in_camera *= residuals.stretch * dot(rays.direction, mount[:, :, 2])
        own[FOCAL], own[CENTRE] = -in_camera[2], in_camera[:2] / focal
        own[RADIAL] = own[FOCAL] * radius2, own[FOCAL] * radius2**2

        self.jacobian = np.empty((len(state.mean), 2, len(camera)))
        self.jacobian[:MOTION_SIZE] = motion
        cameras = self.jacobian[MOTION_SIZE:].reshape(len(rig), *own.shape)
        np.multiply(own, (camera == np.arange(len(rig))[:, None])[:, None, None], out=cameras)

    @classmethod
    def of(cls, state: State, query: Query, matches: Matches, landmarks: Landmarks) -> Self:
        """Of a query's matches with all these landmarks."""
        features, offsets_s = query.features[matches.feature], query.made_from.pictures.offsets_s
        return cls(state, features, offsets_s, landmarks[matches.landmark])

    def change(self, step: Floats) -> Floats:
        """(2, n): what a step from the state adds to the errors."""
        change: Floats = step @ self.jacobian.reshape(len(step), -1)
        return change.reshape(2, -1)

    def normal_equations(self, errors: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """The information matrix, and the pull of these errors against it."""
        roots = np.sqrt(weights)
        weighted = (self.jacobian * roots).reshape(len(self.jacobian), -1)
        return weighted @ weighted.T, -weighted @ (errors * roots).ravel()


def _cross(a: Floats, b: Floats) -> Floats:
    """Of (2, 3, n) and (3, n)."""
    ahead, behind = [1, 2, 0], [2, 0, 1]
    product: Floats = a[:, ahead] * b[behind] - a[:, behind] * b[ahead]
    return product
