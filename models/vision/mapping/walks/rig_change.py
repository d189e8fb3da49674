"""Tell whether a later walk was made with the rig of the map so far."""

import numpy as np

from rigd.models.arrays import Floats, Mask, norm, unit, wrap
from rigd.models.vision.geometry.rig import Rig, level_rotation
from rigd.models.vision.mapping.reconstruction import Reconstruction
from rigd.models.vision.mapping.settings import RIG

_DRAWS = 32
_PIXELS = np.array([[-240.0, -140], [240, -140], [-240, 140], [240, 140]])  # towards the corners


def changed_cameras(before: Rig, after: Rig, doubt_rad: Floats) -> Mask:
    """Those that see elsewhere by more than two calibrations of one rig differ."""
    allowed_rad = np.maximum(RIG.changed_rad, RIG.changed_sigmas * doubt_rad)
    changed: Mask = (_apart_rad(before, after) > allowed_rad) | (after.size != before.size).any(1)
    return changed


def calibration_doubt(work: Reconstruction) -> Floats:
    """By camera, how far from the fitted rig others see that fit as well. A short walk has many."""
    covariance, scene = work.equations().camera_covariance(), work.scene
    random, mean = np.random.default_rng(0), np.zeros(len(covariance))
    steps = random.multivariate_normal(mean, covariance, _DRAWS, check_valid="ignore")
    others = (scene.moved_rig(step.reshape(len(scene.rig), -1)) for step in steps)
    doubt_rad: Floats = np.mean([_apart_rad(scene.rig, other) for other in others], axis=0)
    return doubt_rad


def _apart_rad(before: Rig, after: Rig) -> Floats:
    """A turn that all cameras share changes only what is called ahead."""
    shared = level_rotation(np.median(wrap(after.yaw - before.yaw), keepdims=True))[0]
    apart_rad: Floats = norm(_directions(after) @ shared - _directions(before)).max(1)
    return apart_rad


def _directions(rig: Rig) -> Floats:
    """(cameras, pixels, 3), in the rig's frame."""
    camera = np.repeat(np.arange(len(rig)), len(_PIXELS))
    centred, _, focal = rig.centred(camera, np.tile(_PIXELS, (len(rig), 1)))
    local = unit(np.column_stack([centred, focal])).reshape(len(rig), -1, 3)
    directions: Floats = local @ rig.rotation.mT
    return directions
