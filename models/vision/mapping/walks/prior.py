"""What is believed of a walk's keyframes: level, about as odometry has them, and on the stops."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from rigd.models.arrays import Floats, wrap
from rigd.models.vision.geometry.rig import Poses, heading_of
from rigd.models.vision.mapping.normal_equations import Pull
from rigd.models.vision.mapping.reprojection import POSE_SIZE
from rigd.models.vision.mapping.settings import ADJUSTMENT
from rigd.models.vision.mapping.walks.anchors import PLANAR, Anchors
from rigd.models.vision.mapping.walks.path import Path
from rigd.models.vision.mapping.walks.settings import PATH

_HEADING, _X, _Y = 2, 3, 4  # among a pose's unknowns


@dataclass(frozen=True)
class PathPrior:
    path: Path  # a row for each keyframe
    anchors: Anchors
    length_share: float = PATH.step_share

    def pull(self, poses: Poses) -> Pull:
        path, up = self.path, poses.rotation[:, :, 2]
        turned = wrap(heading_of(poses.rotation) - path.heading)
        place = poses.position[:, :2] @ [1, 1j]
        unknown = sparse.eye_array(len(path) * POSE_SIZE, format="csr")
        by_heading, by_place = unknown[_HEADING::POSE_SIZE], unknown[_X::POSE_SIZE]
        by_place = by_place + 1j * unknown[_Y::POSE_SIZE]

        a = np.flatnonzero(np.diff(path.piece) == 0)
        step = (path.place[a + 1] - path.place[a]) * np.exp(1j * turned[a])
        by_step = by_place[a + 1] - by_place[a] - sparse.diags_array(1j * step) @ by_heading[a]
        along = sparse.diags_array(np.exp(-1j * np.angle(step)))
        misstep, by_step = along @ (np.diff(place)[a] - step), along @ by_step
        terms = [
            (-up[:, 1], unknown[0::POSE_SIZE], ADJUSTMENT.tilt_rad),
            (up[:, 0], unknown[1::POSE_SIZE], ADJUSTMENT.tilt_rad),
            (poses.position[:, 2], unknown[5::POSE_SIZE], ADJUSTMENT.height_m),
            (turned, by_heading, PATH.adrift),
            (place - path.place, by_place, PATH.adrift),
            (wrap(np.diff(turned)[a]), by_heading[a + 1] - by_heading[a], PATH.step_rad),
            (misstep.real, by_step.real, PATH.step_m + self.length_share * np.abs(step)),
            (misstep.imag, by_step.imag, PATH.step_m + PATH.step_share * np.abs(step)),
            self._on_anchors(poses, unknown),
        ]
        errors = np.concatenate([error for error, _, _ in terms])
        jacobian = sparse.vstack([by_unknowns for _, by_unknowns, _ in terms], format="csr")
        sigma = np.concatenate([np.broadcast_to(sigma, len(error)) for error, _, sigma in terms])
        weights = ADJUSTMENT.pose_emphasis / sigma**2
        weighted = jacobian.conj().T @ sparse.diags_array(weights)
        cost = float(weights @ np.abs(errors) ** 2)
        return Pull(cost, (weighted @ errors).real, (weighted @ jacobian).real)

    def _on_anchors(self, poses: Poses, unknown: Any) -> tuple[Floats, Any, float]:
        """Their errors and Jacobian, in standard deviations."""
        anchors, at = self.anchors, poses[self.anchors.keyframe]
        errors = np.column_stack([heading_of(at.rotation), at.position[:, :2]]) - anchors.pose
        errors[:, 0] = wrap(errors[:, 0])
        roots = np.linalg.cholesky(anchors.information + 1e-9 * np.eye(3)).mT
        rows = np.arange(len(anchors) + 1)
        whitening = sparse.bsr_array((roots, rows[:-1], rows), shape=(errors.size, errors.size))
        columns = POSE_SIZE * anchors.keyframe[:, None] + np.r_[PLANAR]
        return whitening @ errors.ravel(), whitening.tocsr() @ unknown[columns.ravel()], 1.0
