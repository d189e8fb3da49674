"""A first calibration, from the stretch with the most turns. Odometry drifts without one."""

from functools import cache

import numpy as np

from rigd.models.vision.geometry.rig import Rig
from rigd.models.vision.mapping.matcher import Matcher
from rigd.models.vision.mapping.rig_prior import RigPrior
from rigd.models.vision.mapping.walks.first_look import FirstLook
from rigd.models.vision.mapping.walks.frames import usable_sets
from rigd.models.vision.mapping.walks.odometry import follow
from rigd.models.vision.mapping.walks.reconstruction import Stages, WalkReconstruction
from rigd.models.vision.mapping.walks.settings import ODOMETRY, PATH
from rigd.models.vision.mapping.yaws import best_fitting

_ALIGNMENT: Stages = (30, (20, 12, 8, 5, 3)), (10, (5, 3, 2, 2))
_REFINEMENT: Stages = ((8, (5, 3, 2, 1)), (4, (2, 1, 1)))


def calibrated(look: FirstLook) -> tuple[RigPrior, Rig]:
    known = look.rigs[0]
    frames, sets = look.frames, usable_sets(look.frames.walk.times_s)
    turns = np.bincount(np.searchsorted(sets, look.turning), minlength=len(sets) + 1)
    around = np.convolve(turns, np.hanning(PATH.pilot_sets), "full")
    first = max(int(around.argmax()) - PATH.pilot_sets, 0)
    stretch = sets[first : first + PATH.pilot_sets].tolist()
    quick = cache(frames.preview)

    def pilot(prior: RigPrior, rig: Rig, noise_rad: float) -> WalkReconstruction | None:
        path = follow(frames, quick, stretch, rig, noise_rad).without_scraps()
        if not len(path):
            return None
        rows = path.keyframes(PATH.pilot_share)
        matcher = Matcher([quick(index) for index in path.frame_set[rows].tolist()], frames.nominal)
        return WalkReconstruction(frames, path, rows, matcher, prior, rig)

    works = [
        w for prior in look.rigs if (w := pilot(prior, prior.nominal, ODOMETRY.typed_noise_rad))
    ]
    if not works:
        return look.rigs[-1], look.rigs[-1].nominal
    for work in works:
        for stage in _ALIGNMENT:
            work.align(*stage)
    work = best_fitting(works)
    if look.calibrated and work.rig_prior is known:
        return known, known.nominal
    work = pilot(work.rig_prior, work.rig, 2 * ODOMETRY.calibrated_noise_rad) or work
    for stage in _REFINEMENT:
        work.densify(*stage)
    return work.rig_prior, work.rig
