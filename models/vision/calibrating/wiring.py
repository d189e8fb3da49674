"""Explain where the pictures look: by the rig's heading, swapped cables and turned cameras."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.transform import Rotation

from rigd.models.arrays import Floats, Ints, norm, wrap
from rigd.models.vision.calibrating.settings import CROSS_CHECK, FAULTS
from rigd.models.vision.geometry.pose import Pose
from rigd.models.vision.geometry.state import (
    MOTION_SIZE,
    MOUNT_TURN,
    TWIST,
    State,
    by_camera,
)


@dataclass(frozen=True)
class Explanation:
    prior: State
    about: State  # where the pictures put it
    cost: float  # the log-odds against it, before they are seen


def explanations(
    prior: State, pose: Pose, mounts: Mapping[int, Floats], hazard: float
) -> list[Explanation]:
    """The likeliest first. `mounts` has the rotation, in the frame of `pose`, of some pictures."""
    if not mounts:
        return [Explanation(prior, prior.at(pose), 0.0)]
    rig, known = prior.rig, list(mounts)
    looks = np.array([np.arctan2(mount[1, 2], mount[0, 2]) for mount in mounts.values()])
    found: dict[tuple[tuple[int, ...], tuple[int, ...]], tuple[float, float, Ints]] = {}
    for look, yaw in product(looks, rig.yaw):
        turn = float(wrap(look - yaw))
        misses = np.zeros((len(rig), len(rig)))
        misses[known] = np.abs(wrap(looks[:, None] - turn - rig.yaw)) > CROSS_CHECK.same_mount_rad
        swapped = np.arange(len(rig))[:, None] != prior.wiring
        costs = CROSS_CHECK.remount_cost * misses + CROSS_CHECK.swap_cost * swapped
        chosen = linear_sum_assignment(costs)
        cost = CROSS_CHECK.remount_cost * misses[chosen].sum()
        cost += min(CROSS_CHECK.swap_cost * swapped[chosen].sum(), CROSS_CHECK.max_swap_cost)
        # Cables are seldom changed on the move; but a wrong guess may be undone.
        if swapped[chosen].any() and (chosen[0] != chosen[1]).any():
            cost -= np.log(hazard)
        key = tuple(chosen[1].tolist()), tuple(np.flatnonzero(misses[chosen]).tolist())
        if key not in found or abs(turn) < abs(found[key][1]):
            found[key] = cost, turn, chosen[1]
    ranked = sorted(found.values(), key=lambda each: (each[0], abs(each[1])))
    return [
        _explanation(_rewired(prior, order), prior, pose, mounts, turn, cost)
        for cost, turn, order in ranked
        if cost < ranked[0][0] + CROSS_CHECK.wiring_reach
    ]


def rigged_as(belief: State, found: State) -> State:
    """The belief, with the cables and new mounts that were found, but none of the fine detail."""
    if found.base is belief.base:
        return belief
    prior = _rewired(belief, _order(belief, found))
    variance = np.zeros(len(prior.mean))
    by_camera(variance)[remounted(belief, found), MOUNT_TURN] = FAULTS.knock_rad**2
    return replace(prior, base=found.base, covariance=prior.covariance + np.diag(variance))


def remounted(belief: State, found: State) -> Ints:
    """The pictures whose cameras have turned further than a knock would turn them."""
    before = belief.base.rotation[_order(belief, found)]
    return np.flatnonzero((before != found.base.rotation).any((1, 2)))


def swivelled(belief: State, found: State) -> Ints:
    """Those of them that are still the same way up."""
    moved, before = remounted(belief, found), belief.base.upside_down[_order(belief, found)]
    return np.intersect1d(moved, np.flatnonzero(before == found.base.upside_down))


def _order(belief: State, found: State) -> Ints:
    """For each picture as found, the one that its camera was believed to give."""
    return np.argsort(belief.wiring)[list(found.wiring)]


def _rewired(state: State, order: Ints) -> State:
    """Each picture gets the camera that `order` names by its present picture."""
    rows = np.arange(len(state.mean))
    rows = np.r_[rows[:MOTION_SIZE], rows[MOTION_SIZE:].reshape(len(order), -1)[order].ravel()]
    wiring = tuple(state.wiring[picture] for picture in order)
    # A picture keeps its size and its corners, whichever camera took it.
    base = replace(state.base[order], size=state.base.size, fov_deg=state.base.fov_deg)
    return State(base, wiring, state.mean[rows], state.covariance[np.ix_(rows, rows)])


def _explanation(
    prior: State, before: State, pose: Pose, mounts: Mapping[int, Floats], turn: float, cost: float
) -> Explanation:
    """With the rig turned on the spot, and each mount as its picture then has it."""
    spin, pictures = Pose.level(0, 0, turn).rotation, list(mounts)
    # The pose came from the pictures that matched as they were; their cameras stay where they are.
    held = [k for k in pictures if np.trace(mounts[k].T @ before.rig.rotation[k]) > 2.9] or pictures
    shift = (before.rig.offset[held] - prior.rig.offset[held] @ spin.T).mean(0)
    pose = Pose(pose.rotation @ spin, pose.position + pose.rotation @ shift)
    wanted = spin.T @ np.array(list(mounts.values()))
    turns = Rotation.from_matrix(wanted @ prior.rig.rotation[pictures].mT).as_rotvec()
    mean, variance = prior.mean.copy(), np.zeros(len(prior.mean))
    mean[TWIST] = mean[TWIST] @ spin
    rotation, departures = prior.base.rotation.copy(), np.zeros(len(mean))
    for picture, mount, step in zip(pictures, wanted, turns, strict=True):
        if norm(step) > CROSS_CHECK.knock_reach_rad:
            rotation[picture], by_camera(mean)[picture, MOUNT_TURN] = mount, 0
            by_camera(variance)[picture, MOUNT_TURN] = FAULTS.knock_rad**2
        else:
            by_camera(departures)[picture, MOUNT_TURN] = step
    base = replace(prior.base, rotation=rotation)
    prior = State(base, prior.wiring, mean, prior.covariance + np.diag(variance))
    if prior.wiring != before.wiring or abs(turn) > CROSS_CHECK.same_mount_rad:
        prior = prior.anywhere_near(pose)  # where it was heading was misjudged too
    return Explanation(prior, replace(prior, mean=prior.mean + departures).at(pose), cost)
