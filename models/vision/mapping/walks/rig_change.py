"""Tell whether a later walk was made with the rig of the map so far."""

import numpy as np

from rigd.models.arrays import Floats, Mask, norm, unit, wrap
from rigd.models.vision.geometry.rig import Rig, level_rotation
from rigd.models.vision.mapping.settings import RIG

_PIXELS = np.array([[-240.0, -140], [240, -140], [-240, 140], [240, 140]])  # towards the corners


def changed_cameras(before: Rig, after: Rig) -> Mask:
    """Those that see elsewhere by more than two calibrations of one rig differ.

    A turn that all cameras share changes only what is called ahead.
    """
    shared = level_rotation(np.median(wrap(after.yaw - before.yaw), keepdims=True))[0]
    apart_rad = norm(_directions(after) @ shared - _directions(before)).max(1)
    changed: Mask = (apart_rad > RIG.changed_rad) | (after.size != before.size).any(1)
    return changed


def _directions(rig: Rig) -> Floats:
    """(cameras, pixels, 3), in the rig's frame."""
    camera = np.repeat(np.arange(len(rig)), len(_PIXELS))
    centred, _, focal = rig.centred(camera, np.tile(_PIXELS, (len(rig), 1)))
    local = unit(np.column_stack([centred, focal])).reshape(len(rig), -1, 3)
    directions: Floats = local @ rig.rotation.mT
    return directions
