"""What is believed of the keyframes and the rig before any picture is looked at."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag
from scipy.spatial.transform import Rotation

from rigd.models.arrays import Floats, Mask, norm, wrap
from rigd.models.vision.geometry.rig import Poses, Rig, heading_of, level_rotation
from rigd.models.vision.mapping.keyframes import TypedPoses
from rigd.models.vision.mapping.settings import ADJUSTMENT

POSE_SIZE = 6  # a turn about the world's axes, then a shift
CAMERA_SIZE = 11  # the lens's five, a turn about the rig's axes, then a shift


# Cameras with the same field of view are likely to be alike. Focal lengths are in shares.
_OWN_LENS = np.array([0.025, 6.0, 6.0, 0.02, 0.01])
_SHARED_LENS = np.array([0.15, 3.0, 3.0, 0.15, 0.05])
_MOUNT_TURN = np.radians([3.0, 5.0, 2.0])  # roll, pitch, yaw


@dataclass(frozen=True)
class Priors:
    typed: TypedPoses
    nominal: Rig
    mark_m: float = 0.05  # standard deviation of the rig's place on a mark, along each axis
    heading: float = float(np.radians(6.0))
    misplaced: frozenset[int] = frozenset()  # keyframes whose typed position is not believed
    misturned: frozenset[int] = frozenset()
    firmness: float = 1.0  # how many times a typed position counts

    def departures(self, poses: Poses) -> Floats:
        """(keyframes, POSE_SIZE): how far each pose is from level and from what was typed."""
        up = poses.rotation[:, :, 2]
        heading = wrap(heading_of(poses.rotation) - self.typed.heading)
        shift = poses.position[:, :2] - self.typed.xy
        return np.column_stack([-up[:, 1], up[:, 0], heading, shift, poses.position[:, 2]])

    def on_poses(self, poses: Poses) -> tuple[Floats, Floats, float]:
        """Departures, their weights and their cost. The loss is Huber's: no mark pulls hard."""
        departures = self.departures(poses)
        sigma = np.array(
            [
                ADJUSTMENT.tilt_rad,
                ADJUSTMENT.tilt_rad,
                self.heading,
                self.mark_m,
                self.mark_m,
                ADJUSTMENT.height_m,
            ]
        )
        sigma = np.tile(sigma, (len(poses), 1))
        sigma[list(self.misplaced), 3:5] = ADJUSTMENT.mistyped_m
        sigma[list(self.misturned), 2] = np.pi
        size = np.abs(departures / sigma)
        size[:, 3:5] = norm(size[:, 3:5])[:, None]
        capped = np.minimum(size, ADJUSTMENT.huber)
        emphasis = ADJUSTMENT.pose_emphasis * np.array([1, 1, 1, self.firmness, self.firmness, 1])
        weights = emphasis * ADJUSTMENT.huber / np.maximum(size, ADJUSTMENT.huber) / sigma**2
        cost = np.delete(emphasis * capped * (2 * size - capped), 4, axis=1).sum()
        return departures, weights, float(cost)

    def on_rig(self, rig: Rig) -> tuple[Floats, Floats]:
        """The cameras' departures from what was typed, and their information matrix."""
        turns = Rotation.from_matrix(rig.rotation @ self.nominal.rotation.transpose(0, 2, 1))
        departures = np.hstack([rig.lens - self.nominal.lens, turns.as_rotvec(), rig.offset])
        return departures.ravel(), self._rig_information

    @cached_property
    def _rig_information(self) -> Floats:
        rig = self.nominal
        covariance = np.zeros((len(rig), CAMERA_SIZE, len(rig), CAMERA_SIZE))
        axes = level_rotation(rig.yaw)
        for k, other in np.ndindex(len(rig), len(rig)):
            block, lens_units = covariance[k, :, other], np.array([rig.lens[k, 0], 1, 1, 1, 1])
            block[8:, 8:] = ADJUSTMENT.shared_outwards_m**2 * np.outer(
                axes[k, :, 0], axes[other, :, 0]
            )
            if rig.lens[k, 0] == rig.lens[other, 0]:
                block[:5, :5] = np.diag(_SHARED_LENS * lens_units) ** 2
            if k == other:
                turns, shifts = axes[k] * _MOUNT_TURN, axes[k] * ADJUSTMENT.mount_shift_m
                lens = np.diag(_OWN_LENS * lens_units) ** 2
                block += block_diag(lens, turns @ turns.T, shifts @ shifts.T)
        return ADJUSTMENT.rig_emphasis * np.linalg.inv(
            covariance.reshape(len(rig) * CAMERA_SIZE, -1)
        )

    def doubting(self, poses: Poses, sure: Mask) -> "Priors":
        """Without belief in whatever was typed that is far from the poses that are `sure`."""
        departures = self.departures(poses)
        misplaced = norm(departures[:, 3:5]) > max(
            ADJUSTMENT.typo_sigmas * self.mark_m, ADJUSTMENT.min_typo_m
        )
        misturned = np.abs(departures[:, 2]) > max(
            ADJUSTMENT.typo_sigmas * self.heading, ADJUSTMENT.min_typo_rad
        )
        return replace(
            self,
            misplaced=frozenset(np.flatnonzero(misplaced & sure).tolist()),
            misturned=frozenset(np.flatnonzero(misturned & sure).tolist()),
        )

    def fitted(self, poses: Poses, linked: Mask) -> "Priors":
        """With the scatter that this survey's marks turn out to have."""
        departures = self.departures(poses)[linked]
        count = len(departures)
        if count < 3:
            return self

        def pooled(found: float, usual: float) -> float:
            total = (count - 2) * found**2 + ADJUSTMENT.usual_weight * usual**2
            return float(np.sqrt(total / (count - 2 + ADJUSTMENT.usual_weight)))

        # Medians of a Rayleigh and a half-normal distribution; the fit has used up two marks.
        mark_m = np.median(norm(departures[:, 3:5])) / 1.177 * np.sqrt(count / (count - 2))
        heading = np.median(np.abs(departures[:, 2])) / 0.674
        return replace(
            self,
            mark_m=max(pooled(mark_m, ADJUSTMENT.usual_mark_m), ADJUSTMENT.min_mark_m),
            heading=max(pooled(heading, ADJUSTMENT.usual_heading_rad), ADJUSTMENT.min_heading_rad),
        )
