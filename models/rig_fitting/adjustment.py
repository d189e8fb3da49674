"""Adjust the cameras to many placed views at once: a bundle adjustment that holds the map fixed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from rigd.models.arrays import Floats, Ints
from rigd.models.rig_fitting.matching import Matcher
from rigd.models.rig_fitting.prior import Prior
from rigd.models.rig_fitting.settings import FIT
from rigd.models.rig_fitting.view_equations import ViewEquations
from rigd.models.rig_fitting.views import PlacedView
from rigd.models.vision.calibrating.faults import believed_rig
from rigd.models.vision.geometry.rig import Rig
from rigd.models.vision.geometry.state import (
    CAMERA_SIZE,
    DELAY,
    FOCAL,
    LENS,
    MOTION_SIZE,
    MOUNT_SHIFT,
    MOUNT_TURN,
    READOUT,
    XY,
    by_camera,
    state_size,
)
from rigd.models.vision.localizing.settings import Window


@dataclass(frozen=True)
class Adjusted:
    rig: Rig
    views: Sequence[PlacedView]
    matches: Ints  # (views, cameras): close ones
    due: Ints  # (views, cameras): landmarks that lay in the picture, clear of the pusher
    error_m: float  # what the doubt that is left adds to a fix, as a root mean square


def adjust(
    matcher: Matcher,
    expected: Rig,
    start: Rig,
    views: Sequence[PlacedView],
    windows: Sequence[Window],
) -> Adjusted:
    """One pass for each window. The prior lies round `expected`; the passes begin at `start`."""
    base, prior = replace(expected, fov_deg=start.fov_deg), Prior(expected)
    cameras = replace(believed_rig(base, moving=False), mean=departures(start, base))
    for window in windows:
        equations = [ViewEquations(matcher, view, cameras, window) for view in views]
        for scale in np.repeat(window.scales, FIT.steps_per_scale):
            parts = zip(*(each.reduced(scale) for each in equations), strict=True)
            information, pull = (np.sum(part, axis=0) for part in parts)
            step, covariance = prior.step(cameras.mean[MOTION_SIZE:], information, pull)
            for each in equations:
                each.follow(step)
        mean = cameras.mean + np.r_[np.zeros(MOTION_SIZE), step[: len(base) * CAMERA_SIZE]]
        cameras = replace(cameras, mean=mean)
        views = [
            replace(view, state=replace(cameras, mean=np.r_[each.motion, mean[MOTION_SIZE:]]))
            for view, each in zip(views, equations, strict=True)
        ]
    return Adjusted(
        cameras.rig,
        views,
        np.array([each.close_matches() for each in equations]),
        np.array([each.due for each in equations]),
        _error_m(np.array([each.gain[XY] for each in equations]), covariance, len(base)),
    )


def departures(rig: Rig, base: Rig) -> Floats:
    """The mean of a state on `base` whose cameras are `rig`."""
    mean = np.zeros(state_size(len(rig)))
    own = by_camera(mean)
    own[:, LENS], own[:, MOUNT_SHIFT] = rig.lens - base.lens, rig.offset - base.offset
    own[:, FOCAL] /= base.lens[:, 0]
    own[:, MOUNT_TURN] = Rotation.from_matrix(rig.rotation @ base.rotation.mT).as_rotvec()
    own[:, DELAY], own[:, READOUT] = rig.delay_s - base.delay_s, rig.readout_s - base.readout_s
    return mean


def _error_m(gains: Floats, covariance: Floats, cameras: int) -> float:
    """Less that of where the rig's centre is, which is a matter of definition."""
    shifts = np.add.outer(CAMERA_SIZE * np.arange(cameras), MOUNT_SHIFT.start + np.arange(2))
    gains[..., shifts] -= gains[..., shifts].mean(-2, keepdims=True)
    return float(np.sqrt(np.median(np.einsum("vai,ij,vaj->v", gains, covariance, gains))))
