"""What is believed of the rig before any picture is looked at."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag
from scipy.spatial.transform import Rotation

from rigd.models.arrays import Floats
from rigd.models.vision.geometry.rig import Rig, level_rotation
from rigd.models.vision.mapping.normal_equations import Pull
from rigd.models.vision.mapping.reprojection import CAMERA_SIZE, TIMING_SIZE
from rigd.models.vision.mapping.settings import ADJUSTMENT, RIG

_SIZE = CAMERA_SIZE + TIMING_SIZE


@dataclass(frozen=True)
class RigPrior:
    nominal: Rig
    guessed: frozenset[int] = frozenset()  # cameras whose yaw is known only roughly

    def pull(self, rig: Rig, size: int) -> Pull:
        nominal = self.nominal
        turns = Rotation.from_matrix(rig.rotation @ nominal.rotation.transpose(0, 2, 1))
        departures = np.column_stack([
            rig.lens - nominal.lens,
            turns.as_rotvec(),
            rig.offset - nominal.offset,
            rig.readout_s - nominal.readout_s,
            rig.delay_s - nominal.delay_s,
        ])[:, :size].ravel()  # fmt: skip
        information = self._information[:, :size, :, :size].reshape(len(departures), -1)
        gradient = information @ departures
        return Pull(float(departures @ gradient), gradient, information)

    @cached_property
    def _information(self) -> Floats:
        """Cameras with the same field of view are likely to be alike."""
        rig = self.nominal
        covariance = np.zeros((len(rig), _SIZE, len(rig), _SIZE))
        axes = level_rotation(rig.yaw)
        for k, other in np.ndindex(len(rig), len(rig)):
            block, lens_units = covariance[k, :, other], np.array([rig.lens[k, 0], 1, 1, 1, 1])
            outwards = np.outer(axes[k, :, 0], axes[other, :, 0])
            block[8:CAMERA_SIZE, 8:CAMERA_SIZE] = RIG.shared_outwards_m**2 * outwards
            if rig.fov_deg[k] == rig.fov_deg[other] and (rig.size[k] == rig.size[other]).all():
                block[:5, :5] = np.diag(RIG.shared_lens * lens_units) ** 2
                block[CAMERA_SIZE, CAMERA_SIZE] = RIG.shared_readout_s**2
            if k == other:
                yaw = RIG.guessed_yaw_rad if k in self.guessed else RIG.yaw_rad
                turns = axes[k] * (RIG.roll_rad, RIG.pitch_rad, yaw)
                shifts = axes[k] * RIG.mount_shift_m
                lens = np.diag(RIG.own_lens * lens_units) ** 2
                timing = np.diag([RIG.own_readout_s, RIG.delay_s]) ** 2
                block += block_diag(lens, turns @ turns.T, shifts @ shifts.T, timing)
        information = np.linalg.inv(covariance.reshape(len(rig) * _SIZE, -1))
        return ADJUSTMENT.rig_emphasis * information.reshape(covariance.shape)
