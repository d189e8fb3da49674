"""What is believed of a rig's cameras before any view of it: one of a few ways to build it.

A camera that faces a flat wall can't tell its focal length from its distance, nor its pitch from
its height. So the cameras sit where the survey's did, unless the views speak for another build.
"""

import numpy as np
from scipy.linalg import block_diag
from scipy.special import softmax

from rigd.models.arrays import Floats
from rigd.models.rig_fitting.settings import FIT, Build
from rigd.models.rig_fitting.view_equations import FLAW_TERMS
from rigd.models.vision.calibrating.faults import scatter_covariance
from rigd.models.vision.calibrating.settings import RigScatter
from rigd.models.vision.geometry.rig import Rig
from rigd.models.vision.geometry.state import (
    MOTION_SIZE,
    MOUNT_SHIFT,
    RADIAL,
    by_camera,
    state_size,
)


class Prior:
    """Over the cameras' departures from `expected`, and then their lenses' flaws."""

    def __init__(self, expected: Rig) -> None:
        self._covariances = np.array([_covariance(expected, build) for build in FIT.builds])
        self._log_chances = np.log([build.chance for build in FIT.builds])

    def step(self, departures: Floats, information: Floats, pull: Floats) -> tuple[Floats, Floats]:
        """To the posterior's mean from these departures and no flaws; and its covariance."""
        now = np.pad(departures, (0, len(pull) - len(departures)))
        pull = pull + information @ now
        systems = np.eye(len(now)) + self._covariances @ information
        covariances = np.linalg.solve(systems, self._covariances)
        means = covariances @ pull
        chances = softmax(self._log_chances + (means @ pull - np.linalg.slogdet(systems)[1]) / 2)
        apart = means - chances @ means
        covariance = np.tensordot(chances, covariances, 1) + apart.T * chances @ apart
        return chances @ means - now, covariance


def _covariance(rig: Rig, build: Build) -> Floats:
    rows = np.zeros((3, state_size(len(rig))))
    first, second, ring = by_camera(rows)
    first[:, RADIAL.start], second[:, RADIAL.start + 1] = FIT.shared_radial
    outwards = np.column_stack([np.cos(rig.yaw), np.sin(rig.yaw), np.zeros(len(rig))])
    ring[:, MOUNT_SHIFT] = build.outwards_m * (outwards - outwards.mean(0))
    places = RigScatter(shift_m=build.shift_m)
    whole = rows.T @ rows + sum(scatter_covariance(len(rig), s) for s in (FIT.scatter, places))
    flaws = np.eye(len(rig) * FLAW_TERMS) * FIT.lens_flaw_px**2
    covariance: Floats = block_diag(whole[MOTION_SIZE:, MOTION_SIZE:], flaws)
    return covariance
