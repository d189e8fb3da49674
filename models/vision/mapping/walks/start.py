"""Start a walk's reconstruction: settle on a rig, follow it, and align the keyframes."""

from dataclasses import dataclass

import numpy as np

from rigd.models.arrays import wrap
from rigd.models.observation import Progress
from rigd.models.vision.features.corners import Features
from rigd.models.vision.geometry.rig import Rig
from rigd.models.vision.mapping.keyframes import halved
from rigd.models.vision.mapping.matcher import Matcher
from rigd.models.vision.mapping.rig_prior import RigPrior
from rigd.models.vision.mapping.settings import YAWS
from rigd.models.vision.mapping.walks.first_look import FirstLook
from rigd.models.vision.mapping.walks.frames import quick, usable_sets
from rigd.models.vision.mapping.walks.odometry import follow
from rigd.models.vision.mapping.walks.pilot import calibrated
from rigd.models.vision.mapping.walks.reconstruction import Stages, WalkReconstruction
from rigd.models.vision.mapping.walks.settings import ODOMETRY, PATH
from rigd.models.vision.mapping.walks.stops import stop_rows

_ALIGNMENT: Stages = ((50, (20, 8, 5, 3, 2)),)


@dataclass(frozen=True)
class Start:
    work: WalkReconstruction
    stop_rows: dict[int, int]  # by stop, its row of the path


def start(look: FirstLook, progress: Progress) -> Start | None:
    """An earlier map's rig is tried first, as a brisk walk's first look may doubt it wrongly."""
    known, tried = look.frames.nominal, None
    if look.calibrated:
        tried = _followed(look, RigPrior(known), known, progress)
        if (tried and _bears_out_its_rig(tried.work)) or len(look.rigs) == 1:
            return tried
    ((prior, rig),) = map(calibrated, progress([look], "calibrating the rig"))
    return tried if look.calibrated and rig is known else _followed(look, prior, rig, progress)


def _bears_out_its_rig(work: WalkReconstruction) -> bool:
    turned = np.abs(wrap(work.rig.yaw - work.rig_prior.nominal.yaw)).max() > YAWS.named_rad
    return bool(not turned and work.fitting_shares().min() >= PATH.sound_share)


def _followed(look: FirstLook, rig_prior: RigPrior, rig: Rig, progress: Progress) -> Start | None:
    frames, walk, seen = look.frames, look.frames.walk, dict[int, Features]()

    def read(index: int) -> Features:
        seen[index] = halved(found := frames.features(index))
        return quick(found)

    sets = progress(usable_sets(walk.times_s).tolist(), "following the walk")
    path = follow(frames, read, sets, rig, ODOMETRY.calibrated_noise_rad)
    if not len(path := path.without_scraps()):
        return None
    stood = stop_rows(path, walk.stops)
    rows = np.union1d(path.keyframes(), np.array(list(stood.values()), np.intp))
    matcher = Matcher(map(seen.pop, path.frame_set[rows].tolist()), frames.nominal)
    seen.clear()
    work = WalkReconstruction(frames, path, rows, matcher, rig_prior, rig)
    for stage in progress(_ALIGNMENT, "matching the keyframes"):
        work.align(*stage)
    return Start(work, stood)
