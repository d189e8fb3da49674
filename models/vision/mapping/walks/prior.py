"""What is believed of a walk's keyframes: level, about as odometry has them, and on the stops."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rigd.models.arrays import Floats, Ints, Table, wrap
from rigd.models.vision.geometry.rig import Poses, heading_of
from rigd.models.vision.mapping.adjustment import Pull
from rigd.models.vision.mapping.reprojection import POSE_SIZE
from rigd.models.vision.mapping.settings import ADJUSTMENT
from rigd.models.vision.mapping.walks.path import Path
from rigd.models.vision.mapping.walks.settings import PATH

_HEADING, _X, _Y = 2, 3, 4  # among a pose's unknowns


@dataclass(frozen=True)
class Anchors(Table):
    """Keyframes whose places are known in the site's axes."""

    keyframe: Ints
    place: Floats  # x + iy
    sigma_m: Floats

    @classmethod
    def none(cls) -> "Anchors":
        return cls(np.zeros(0, np.intp), np.zeros(0, complex), np.zeros(0))


@dataclass(frozen=True)
class PathPrior:
    path: Path  # a row for each keyframe
    anchors: Anchors

    def pull(self, poses: Poses) -> Pull:
        path, anchors, up = self.path, self.anchors, poses.rotation[:, :, 2]
        turned = wrap(heading_of(poses.rotation) - path.heading)
        place = poses.position[:, :2] @ [1, 1j]
        unknown = sparse.eye_array(len(path) * POSE_SIZE, format="csr")
        by_heading, by_place = unknown[_HEADING::POSE_SIZE], unknown[_X::POSE_SIZE]
        by_place = by_place + 1j * unknown[_Y::POSE_SIZE]

        a = np.flatnonzero(np.diff(path.piece) == 0)
        step = (path.place[a + 1] - path.place[a]) * np.exp(1j * turned[a])
        by_step = by_place[a + 1] - by_place[a] - sparse.diags_array(1j * step) @ by_heading[a]
        terms = [
            (-up[:, 1], unknown[0::POSE_SIZE], ADJUSTMENT.tilt_rad),
            (up[:, 0], unknown[1::POSE_SIZE], ADJUSTMENT.tilt_rad),
            (poses.position[:, 2], unknown[5::POSE_SIZE], ADJUSTMENT.height_m),
            (turned, by_heading, PATH.adrift),
            (place - path.place, by_place, PATH.adrift),
            (wrap(np.diff(turned)[a]), by_heading[a + 1] - by_heading[a], PATH.step_rad),
            (np.diff(place)[a] - step, by_step, PATH.step_m + PATH.step_share * np.abs(step)),
            (place[anchors.keyframe] - anchors.place, by_place[anchors.keyframe], anchors.sigma_m),
        ]
        errors = np.concatenate([error for error, _, _ in terms])
        jacobian = sparse.vstack([by_unknowns for _, by_unknowns, _ in terms], format="csr")
        sigma = np.concatenate([np.broadcast_to(sigma, len(error)) for error, _, sigma in terms])
        weights = ADJUSTMENT.pose_emphasis / sigma**2
        weighted = jacobian.conj().T @ sparse.diags_array(weights)
        cost = float(weights @ np.abs(errors) ** 2)
        return Pull(cost, (weighted @ errors).real, (weighted @ jacobian).real)
