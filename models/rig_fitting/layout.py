"""Which camera sits where, and what pictures can't show: the rig's own centre and heading."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.transform import Rotation

from rigd.models.arrays import Floats, Ints, wrap
from rigd.models.rig_fitting.guesses import resized, zoomed
from rigd.models.rig_fitting.settings import FIT
from rigd.models.rig_fitting.views import PlacedView
from rigd.models.vision.geometry.rig import Rig, level_rotation


def voted(views: Sequence[PlacedView]) -> tuple[Rig, list[PlacedView]]:
    """The rig as most views have it, and the views that share its wiring, and so its heading."""
    wirings = [view.state.wiring for view in views]
    views = [view for view in views if view.state.wiring == max(wirings, key=wirings.count)]
    rows = []
    for camera in range(len(views[0].state.base)):
        voters = [view for view in views if camera in view.supporters] or views
        own = Rig.join([view.state.rig[np.array([camera])] for view in voters])
        turns = Rotation.from_matrix(own.rotation).as_quat()
        apart = 2 * np.arccos(np.minimum(np.abs(turns @ turns.T), 1))
        rows.append(own[np.minimum(apart, FIT.same_mount_rad).sum(1).argmin(keepdims=True)])
    return Rig.join(rows), views


def places_of(rig: Rig, nominal: Rig) -> Ints:
    """For each picture, the nominal camera that looks most nearly its way."""
    apart = np.minimum(np.abs(wrap(rig.yaw[:, None] - nominal.yaw)), np.pi / 4)
    # Cameras that look the same way stay who they are.
    places: Ints = linear_sum_assignment(apart - FIT.same_mount_rad * np.eye(len(rig)))[1]
    return places


def expected_like(rig: Rig, nominal: Rig) -> Rig:
    """The nominal rig, but for what any view shows plainly: mounts, focal lengths and height."""
    known = resized(nominal[places_of(rig, nominal)], rig.size)
    known = zoomed(known, rig.lens[:, 0] / known.lens[:, 0])
    rise = np.array([0, 0, np.mean(rig.offset[:, 2] - known.offset[:, 2])])
    return replace(known, rotation=rig.rotation, offset=known.offset + rise)


def centred(rig: Rig, nominal: Rig) -> Rig:
    """Its cameras sit round the same point, and face the same way, as the nominal ones do."""
    known = nominal[places_of(rig, nominal)]
    rig = spun(rig, -_shared_turn(wrap(rig.yaw - known.yaw)))
    return replace(rig, offset=rig.offset - (rig.offset - known.offset).mean(0) * (1, 1, 0))


def spun(rig: Rig, angles: Floats | float) -> Rig:
    """With its cameras carried round its centre: all by one angle, or each by its own."""
    spin = level_rotation(np.asarray(angles))
    return replace(rig, rotation=spin @ rig.rotation, offset=np.matvec(spin, rig.offset))


def _shared_turn(turns: Floats) -> float:
    """One knocked camera does not turn the rig; if all differ, their mean does not."""
    for tolerance in FIT.kept_yaw_rad:
        if (kept := np.abs(turns - np.median(turns)) < tolerance).sum() > len(turns) / 2:
            return float(turns[kept].mean())
    return float(turns[np.abs(turns).argmin()])
