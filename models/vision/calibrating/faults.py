"""The ways in which a rig may differ from what is believed of it, each as a jump of its state."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from rigd.models.arrays import Floats
from rigd.models.vision.calibrating.settings import FAULTS, RigScatter
from rigd.models.vision.geometry.rig import Rig
from rigd.models.vision.geometry.state import (
    CAMERA_SIZE,
    CENTRE,
    DELAY,
    FOCAL,
    MOUNT_SHIFT,
    MOUNT_TURN,
    RADIAL,
    READOUT,
    TWIST,
    State,
    by_camera,
    state_size,
)


@dataclass(frozen=True)
class Jumps:
    """Faults of one rank. Each moves the state by its rows, times standard normal numbers."""

    rows: Floats  # (faults, rank, state size)
    chance: Floats  # before anything is seen
    lasts: Floats  # 1 if the rig stays so, 0 if only this frame set is
    order: int = 1  # how many mishaps it takes to get there between two frame sets


@cache
def jumps(cameras: int) -> tuple[Jumps, Jumps]:
    """The faults of one or a few cameras, and that of being another rig altogether."""
    faults: list[tuple[Floats, float, bool]] = []

    def add(members: tuple[int, ...], sigmas: dict[int, float], chance: float, lasts: bool) -> None:
        rows = np.zeros((3, state_size(cameras)))
        for row, (column, sigma) in zip(by_camera(rows), sigmas.items(), strict=False):
            row[list(members), column] = sigma
        faults.append((rows, chance, lasts))

    turn, shift = MOUNT_TURN.start, MOUNT_SHIFT.start
    knock = {turn + axis: FAULTS.knock_rad for axis in range(3)}
    lag = {turn + 2: FAULTS.stale_rad, shift: FAULTS.stale_m, shift + 1: FAULTS.stale_m}
    for camera in range(cameras):
        add((camera,), knock, FAULTS.knock_chance, True)
        add((camera,), {FOCAL: FAULTS.refocus}, FAULTS.refocus_chance, True)
    add(tuple(range(cameras)), {FOCAL: FAULTS.refocus}, FAULTS.all_refocused_chance, True)
    for count in range(1, min(2, cameras - 1) + 1):
        for members in combinations(range(cameras), count):
            add(members, lag, FAULTS.stale_chance / count**2, False)
    jolt = np.zeros((3, state_size(cameras)))
    jolt[:, TWIST] = np.diag(FAULTS.any_twist)
    faults.append((jolt, FAULTS.jolt_chance, True))
    rows, chance, lasts = (np.array(column, float) for column in zip(*faults, strict=True))
    other = scatter_rows(cameras, FAULTS.another_rig)
    return (
        Jumps(rows, chance, lasts),
        Jumps(other[None], np.array([FAULTS.another_rig_chance]), np.ones(1), order=4),
    )


def believed_rig(rig: Rig, moving: bool, scatter: RigScatter = FAULTS.timing) -> State:
    """Before anything has been seen of it. Its pose is yet to be set."""
    size = state_size(len(rig))
    state = State(
        rig, tuple(range(len(rig))), np.zeros(size), scatter_covariance(len(rig), scatter)
    )
    return state.forgetting(TWIST, np.multiply(FAULTS.any_twist, moving))


def scatter_rows(cameras: int, scatter: RigScatter) -> Floats:
    """Rows whose products are the covariance of such a scatter."""
    own = np.zeros(CAMERA_SIZE)
    own[FOCAL], own[CENTRE], own[RADIAL] = scatter.focal, scatter.centre_px, scatter.radial
    own[MOUNT_TURN], own[MOUNT_SHIFT] = scatter.turn_rad, scatter.shift_m
    own[DELAY], own[READOUT] = scatter.delay_s, scatter.readout_s
    rows = np.zeros((cameras * CAMERA_SIZE + 3, state_size(cameras)))
    by_camera(rows)[:-3] = np.diag(np.tile(own, cameras)).reshape(-1, cameras, CAMERA_SIZE)
    focal, height, readout = by_camera(rows)[-3:]
    focal[:, FOCAL], readout[:, READOUT] = scatter.shared_focal, scatter.shared_readout_s
    height[:, MOUNT_SHIFT.stop - 1] = scatter.height_m
    used: Floats = rows[rows.any(1)]
    return used


@cache
def scatter_covariance(cameras: int, scatter: RigScatter) -> Floats:
    rows = scatter_rows(cameras, scatter)
    return rows.T @ rows
