"""Find how one camera is turned, from its picture alone and the rig's position."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from rigd.models.arrays import Floats, Mask, dot, unit
from rigd.models.compiled import IndexMatrix, Matrix, compiled, inner_loop
from rigd.models.triples import (
    Triple,
    crossed,
    inner,
    plus,
    rotated,
    rotated_back,
    store,
    times,
    triple,
)
from rigd.models.vision.calibrating.faults import scatter_covariance
from rigd.models.vision.calibrating.settings import CROSS_CHECK
from rigd.models.vision.features.descriptors import unpack
from rigd.models.vision.features.settings import RARITY
from rigd.models.vision.geometry.rig import level_rotation
from rigd.models.vision.geometry.state import TWIST, State, by_camera
from rigd.models.vision.landmark_map import Landmarks
from rigd.models.vision.localizing.search import Registration

_HALF_ROLL = np.diag([-1.0, -1.0, 1.0])
_PAIRS = np.random.default_rng(0).random((CROSS_CHECK.samples, 2))


def find_mount(landmarks: Landmarks, registration: Registration, camera: int) -> Floats | None:
    """Its rotation into the rig's frame, if another than the believed one explains far more."""
    query, nearby = registration.query, registration.nearby
    nearby = nearby[landmarks.commonness[nearby.landmark] < RARITY.common]
    if len(nearby) < CROSS_CHECK.min_matches:
        return None
    described = unpack(landmarks.descriptor.take(nearby.landmark, 0))
    towards = nearby.towards(registration.pose)
    mapped = unit(towards - nearby.inverse_depth[:, None] * query.rig.offset[camera])
    own = np.flatnonzero((query.features.view == camera) & ~query.attached[query.cells])
    own = own[np.argsort(-query.features.strength[own])[: CROSS_CHECK.max_corners]]
    seen = query.rays.direction[own]
    mount: Floats = query.rig.rotation[camera]
    table = query.features.descriptor[own] @ described.T
    # A knock first: near where they are due, far more corners find their landmark.
    due = seen.astype(np.float32) @ mapped.T.astype(np.float32) > np.cos(
        CROSS_CHECK.knock_reach_rad
    )
    for knock in (True, False):
        rays, found = _likest(table * due if knock else table, seen, mapped)
        as_believed = np.sum(dot(rays, found) > np.cos(CROSS_CHECK.tolerance_rad / 2))
        # So near their places, a share of the matches agree by chance.
        needed = CROSS_CHECK.min_matches + 1.5 * as_believed + knock * len(rays) / 8
        if (turn := _commonest_turn(rays, found, needed)) is not None:
            return turn @ mount
        if as_believed >= CROSS_CHECK.min_matches:
            return None
    rolled = mount @ _HALF_ROLL
    table = query.turned_over(own) @ described.T
    rays, found = _likest(table, seen @ mount @ rolled.T, mapped)
    turn = _commonest_turn(rays, found, CROSS_CHECK.min_matches)
    return None if turn is None else turn @ rolled


def _likest(table: Floats, seen: Floats, mapped: Floats) -> tuple[Floats, Floats]:
    """The directions of the best matches, as seen and as mapped."""
    best = table.argmax(1)
    similarity = table[np.arange(len(table)), best]
    rows = np.argsort(-similarity)[: CROSS_CHECK.max_matches]
    rows = rows[similarity[rows] > CROSS_CHECK.min_similarity]
    return seen[rows], mapped[best[rows]]


def set_free(state: State, mounts: dict[int, Floats]) -> State:
    """With these new mounts, and every camera only loosely held."""
    rig = state.rig
    rotation = rig.rotation.copy()
    for camera, mount in mounts.items():
        rotation[camera] = mount
    base = replace(rig, rotation=rotation)
    # A picture that looks another way most likely comes from that side of the rig.
    turns = level_rotation(base.yaw - rig.yaw)
    base = replace(base, offset=np.einsum("nij,nj->ni", turns, rig.offset))
    mean, covariance = state.mean.copy(), scatter_covariance(len(rig), CROSS_CHECK.free).copy()
    by_camera(mean)[:] = 0
    covariance[TWIST, TWIST] = state.covariance[TWIST, TWIST]
    return State(base, state.wiring, mean, covariance).anywhere_near(state.pose).at(state.pose)


def _commonest_turn(seen: Floats, mapped: Floats, needed: float) -> Floats | None:
    """The roughly level rotation that takes most of `seen` to `mapped`, if so many agree."""
    if len(seen) < needed:
        return None
    pairs = (_PAIRS * len(seen)).astype(np.intp)
    upright = np.cos(CROSS_CHECK.max_tilt_rad)
    agree = _agreeing(seen, mapped, pairs, CROSS_CHECK.tolerance_rad, upright)
    if agree.sum() < needed:
        return None
    turn: Floats = Rotation.align_vectors(mapped[agree], seen[agree])[0].as_matrix()
    return turn


@compiled
def _agreeing(
    seen: Matrix, mapped: Matrix, pairs: IndexMatrix, tolerance: float, upright: float
) -> Mask:
    """The most matches that agree with the rotation which one of these pairs gives."""
    best, agree = np.zeros(len(seen), np.bool_), np.empty(len(seen), np.bool_)
    before, after, most, close = np.empty((3, 3)), np.empty((3, 3)), 0, np.cos(tolerance)
    for a, b in pairs:
        span = _triad(triple(seen, a), triple(seen, b), before)
        rigid = abs(span - _triad(triple(mapped, a), triple(mapped, b), after)) < tolerance
        level = rotated_back(after, rotated(before, (0.0, 0.0, 1.0)))[2] > upright
        if rigid and level and span > 4 * tolerance:
            count = 0
            for row in range(len(seen)):
                along = rotated(before, triple(seen, row)), rotated(after, triple(mapped, row))
                agree[row] = inner(*along) > close
                count += agree[row]
            if count > most:
                best, agree, most = agree, best, count
    return best


@inner_loop
def _triad(a: Triple, b: Triple, axes: Floats) -> float:
    """Write the axes that two directions give, and return how far apart they are."""
    middle, across = plus(a, b, 1.0), plus(a, b, -1.0)
    span: float = np.sqrt(inner(across, across))
    middle, across = times(middle, inner(middle, middle) ** -0.5), times(across, 1 / span)
    store(axes, 0, middle)
    store(axes, 1, across)
    store(axes, 2, crossed(middle, across))
    return span
