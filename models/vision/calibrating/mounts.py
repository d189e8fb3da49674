"""Find how one camera is turned, from its picture alone and the rig's position."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from rigd.models.arrays import Floats, cross, dot, unit
from rigd.models.vision.calibrating.faults import scatter_covariance
from rigd.models.vision.calibrating.settings import CROSS_CHECK
from rigd.models.vision.features.descriptors import unpack
from rigd.models.vision.features.settings import RARITY
from rigd.models.vision.geometry.rig import level_rotation
from rigd.models.vision.geometry.state import TWIST, State, by_camera
from rigd.models.vision.landmark_map import Landmarks
from rigd.models.vision.localizing.search import Registration

_HALF_ROLL = np.diag([-1.0, -1.0, 1.0])


def find_mount(landmarks: Landmarks, registration: Registration, camera: int) -> Floats | None:
    """Its rotation into the rig's frame, if another than the believed one explains far more."""
    query, nearby = registration.query, registration.nearby
    nearby = nearby[landmarks.commonness[nearby.landmark] < RARITY.common]
    if len(nearby) < CROSS_CHECK.min_matches:
        return None
    described = unpack(landmarks.descriptor.take(nearby.landmark, 0))
    state = query.made_from.state
    rolled = state.base.rotation.copy()
    rolled[camera] = rolled[camera] @ _HALF_ROLL
    towards = nearby.towards(registration.pose)
    mapped = unit(towards - nearby.inverse_depth[:, None] * query.rig.offset[camera])
    upside_down = replace(state, base=replace(state.base, rotation=rolled))
    # A knock first: near where they are due, far more corners find their landmark.
    for believed, reach in (
        (state, CROSS_CHECK.knock_reach_rad),
        (state, np.pi),
        (upside_down, np.pi),
    ):
        query = query if believed is state else query.under(believed)
        own = np.flatnonzero((query.features.view == camera) & ~query.attached[query.cells])
        seen, table = query.rays.direction[own], query.features.descriptor[own] @ described.T
        if knock := reach < np.pi:
            table *= seen.astype(np.float32) @ mapped.T.astype(np.float32) > np.cos(reach)
        best = table.argmax(1)
        similarity = table[np.arange(len(own)), best]
        rows = np.argsort(-similarity)[: CROSS_CHECK.max_matches]
        rows = rows[similarity[rows] > CROSS_CHECK.min_similarity]
        seen, found = seen[rows], mapped[best[rows]]
        as_believed = np.sum(dot(seen, found) > np.cos(CROSS_CHECK.tolerance_rad / 2))
        as_believed *= believed is state
        turn, agreeing = _commonest_turn(seen, found)
        # So near their places, a share of the matches agree by chance.
        if agreeing >= CROSS_CHECK.min_matches + 1.5 * as_believed + knock * len(rows) / 8:
            mount: Floats = turn @ query.rig.rotation[camera]
            return mount
        if as_believed >= CROSS_CHECK.min_matches:
            break
    return None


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


def _commonest_turn(seen: Floats, mapped: Floats) -> tuple[Floats, int]:
    """The roughly level rotation that takes most of `seen` to `mapped`, and how many."""
    if len(seen) < CROSS_CHECK.min_matches:
        return np.eye(3), 0
    a, b = np.random.default_rng(0).integers(len(seen), size=(2, CROSS_CHECK.samples))
    spans = [np.linalg.norm(rays[a] - rays[b], axis=1) for rays in (seen, mapped)]
    tolerance = CROSS_CHECK.tolerance_rad
    rigid = (np.abs(spans[0] - spans[1]) < tolerance) & (spans[0] > 4 * tolerance)
    a, b = a[rigid], b[rigid]
    turns = _triad(mapped[a], mapped[b]).mT @ _triad(seen[a], seen[b])
    turns = turns[turns[:, 2, 2] > np.cos(CROSS_CHECK.max_tilt_rad)]
    if not len(turns):
        return np.eye(3), 0
    products = (mapped[:, :, None] * seen[:, None]).reshape(-1, 9)
    agree = turns.reshape(-1, 9) @ products.T > np.cos(tolerance)
    best = agree[agree.sum(1).argmax()]
    return Rotation.align_vectors(mapped[best], seen[best])[0].as_matrix(), int(best.sum())


def _triad(a: Floats, b: Floats) -> Floats:
    middle, across = unit(a + b), unit(a - b)
    return np.stack([middle, across, cross(middle, across)], axis=1)
