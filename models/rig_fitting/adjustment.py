"""Adjust the cameras to many placed views at once.

Each view is matched again and updates a wide prior by itself. What the views add to that prior is
summed, with less weight for those that ask for another rig than the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from rigd.models.arrays import Floats, Ints
from rigd.models.rig_fitting.matching import Matcher
from rigd.models.rig_fitting.settings import ACCEPTANCE, FIT
from rigd.models.rig_fitting.views import PlacedView
from rigd.models.vision.calibrating.faults import scatter_covariance
from rigd.models.vision.calibrating.linearization import Linearization
from rigd.models.vision.calibrating.update import update
from rigd.models.vision.geometry.rig import Rig
from rigd.models.vision.geometry.state import (
    DELAY,
    FOCAL,
    LENS,
    MOTION_SIZE,
    MOUNT_SHIFT,
    MOUNT_TURN,
    RADIAL,
    READOUT,
    TWIST,
    XY,
    State,
    by_camera,
    state_size,
)
from rigd.models.vision.localizing.cells import cells_of
from rigd.models.vision.localizing.settings import Window

_CAMERAS = slice(MOTION_SIZE, None)


@dataclass(frozen=True)
class Adjusted:
    rig: Rig
    views: Sequence[PlacedView]
    matches: Ints  # (views, cameras): close ones
    due: Ints  # (views, cameras): landmarks that lay in the picture, clear of the pusher
    error_m: float  # what the doubt that is left adds to a fix


def adjust(
    matcher: Matcher,
    expected: Rig,
    start: Rig,
    views: Sequence[PlacedView],
    windows: Sequence[Window],
) -> Adjusted:
    """One pass for each window. The prior lies round `expected`; the passes begin at `start`."""
    wide = _wide_covariance(expected)
    prior_information = np.linalg.inv(wide[_CAMERAS, _CAMERAS])
    base = replace(expected, fov_deg=start.fov_deg)
    cameras = State(base, tuple(range(len(base))), departures(start, base), wide)
    for window in windows:
        alone = [_alone(matcher, view, cameras, window) for view in views]
        states = [each.state for each in alone]
        posterior = np.linalg.inv([state.covariance[_CAMERAS, _CAMERAS] for state in states])
        wishes = np.array([(state.mean - cameras.mean)[_CAMERAS] for state in states])
        pulls = np.einsum("vij,vj->vi", posterior, wishes)
        misfits = (pulls * wishes).sum(1)
        weights = 1 / (1 + (misfits / (FIT.odd_misfit * np.median(misfits) + 1e-9)) ** 2)
        information = np.tensordot(weights, posterior - prior_information, 1) + prior_information
        pull = weights @ pulls - prior_information @ cameras.mean[_CAMERAS]
        step = np.linalg.solve(information, pull)
        cameras = replace(cameras, mean=cameras.mean + np.r_[np.zeros(MOTION_SIZE), step])
        # How each view's motion follows the cameras.
        gains = np.array([state.covariance[:MOTION_SIZE, _CAMERAS] for state in states]) @ posterior
        motions = [s.mean[:MOTION_SIZE] for s in states] + (gains @ (step - wishes)[..., None])[
            ..., 0
        ]
        views = [
            replace(view, state=replace(cameras, mean=np.r_[motion, cameras.mean[_CAMERAS]]))
            for view, motion in zip(views, motions, strict=True)
        ]
    return Adjusted(
        cameras.rig,
        views,
        np.array([each.matches for each in alone]),
        np.array([each.due for each in alone]),
        _error_m(gains[:, XY], np.linalg.inv(information)),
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


@dataclass(frozen=True)
class _Alone:
    """What one view makes of its motion and of the cameras."""

    state: State
    matches: Ints  # by camera
    due: Ints


def _alone(matcher: Matcher, view: PlacedView, cameras: State, window: Window) -> _Alone:
    about = view.state.with_rig_of(cameras)
    registration = matcher.register(view, about, window)
    query, matches, expected = registration.query, registration.matches, registration.expected
    prior = about.anywhere_near(about.pose).forgetting(TWIST, view.twist_sigma)
    prior.mean[TWIST] = view.twist
    features, landmarks = query.features[matches.feature], matcher.landmarks[matches.landmark]
    linear = Linearization(about, features, query.made_from.pictures.offsets_s, landmarks)
    found = update(prior, about, linear, (*window.scales, window.scales[-1]), hazard=0)
    close = found.fit.inliers & (matches.similarity > ACCEPTANCE.min_similarity)
    cameras_of = features.view[close], expected.camera[~view.attached[cells_of(expected.direction)]]
    return _Alone(
        found.state, *(np.bincount(each, minlength=len(about.base)) for each in cameras_of)
    )


def _wide_covariance(rig: Rig) -> Floats:
    rows = np.zeros((3, state_size(len(rig))))
    first, second, ring = by_camera(rows)
    first[:, RADIAL.start], second[:, RADIAL.start + 1] = FIT.shared_radial
    outwards = np.column_stack([np.cos(rig.yaw), np.sin(rig.yaw), np.zeros(len(rig))])
    ring[:, MOUNT_SHIFT] = FIT.shared_outwards_m * (outwards - outwards.mean(0))
    return scatter_covariance(len(rig), FIT.scatter) + rows.T @ rows


def _error_m(gains: Floats, covariance: Floats) -> float:
    """Less that of where the rig's centre is, which is a matter of definition."""
    rows = np.concatenate([np.zeros((*gains.shape[:2], MOTION_SIZE)), gains], axis=2)
    shifts = by_camera(rows)[..., MOUNT_SHIFT][..., :2]
    shifts -= shifts.mean(-2, keepdims=True)
    gains = rows[..., _CAMERAS]
    return float(np.sqrt(np.median(np.einsum("vai,ij,vaj->v", gains, covariance, gains))))
