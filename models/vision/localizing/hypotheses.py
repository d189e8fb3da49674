"""Rough poses from matches, most of them wrong.

On a level floor a landmark's height gives its range, so two matches give x, y and heading. Places
on the floor are complex numbers here, and a heading is a complex number of length 1.
"""

import numpy as np

from rigd.models.arrays import Floats, Ints
from rigd.models.vision.geometry.pose import Pose
from rigd.models.vision.geometry.rig import Rays
from rigd.models.vision.landmark_map import Landmarks
from rigd.models.vision.localizing.settings import PROPOSING


def propose(rays: Rays, landmarks: Landmarks, weight: Floats) -> list[Pose]:
    """Different poses, the best supported first."""
    inverse_depth = np.maximum(landmarks.inverse_depth, PROPOSING.min_inverse_depth)
    points = landmarks.origin + landmarks.direction / inverse_depth[:, None]
    turns, places = _sample(rays, points, landmarks.keyframe)
    if not len(turns):
        return []
    support = _agreement(rays, points, turns, places) @ weight.astype(np.float32)
    poses: list[Pose] = []
    needed = max(PROPOSING.min_support * weight.mean(), PROPOSING.min_share_of_best * support.max())
    while len(poses) < PROPOSING.max_poses and support.max() >= needed:
        best = support.argmax()
        poses.append(Pose.level(places[best].real, places[best].imag, np.angle(turns[best])))
        near = np.abs(places - places[best]) < PROPOSING.same_place_m
        support[near & (np.abs(turns - turns[best]) < PROPOSING.same_heading_rad)] = 0
    return poses


def _flat(vectors: Floats) -> Floats:
    return vectors[:, 0] + 1j * vectors[:, 1]


def _sample(rays: Rays, points: Floats, keyframe: Ints) -> tuple[Floats, Floats]:
    """Headings and places from pairs of matches whose distance apart is the same as on the map."""
    rise = rays.direction[:, 2]
    steep = np.abs(rise) > PROPOSING.min_slope
    ranges = (points[:, 2] - rays.origin[:, 2]) / np.where(steep, rise, np.inf)
    rows = np.flatnonzero((ranges > 0) & (ranges < PROPOSING.max_range_m))
    rows = rows[np.argsort(keyframe[rows], kind="stable")]
    seen = (_flat(rays.origin) + _flat(rays.direction) * ranges)[rows]
    mapped = _flat(points)[rows]
    if len(rows) < 2:
        return seen[:0], seen[:0]
    # Right matches gather at a few keyframes, so partners mostly come from the same one.
    random = np.random.default_rng(0)
    a = random.integers(len(rows), size=PROPOSING.samples)
    ahead = np.exp(random.random(PROPOSING.samples) * np.log(len(rows) / 2 + 1))
    b = (a + ahead.astype(int)) % len(rows)
    span = seen[b] - seen[a]
    turns = (mapped[b] - mapped[a]) / np.where(np.abs(span) > PROPOSING.min_span_m, span, np.inf)
    fits = np.flatnonzero(np.abs(np.abs(turns) - 1) < PROPOSING.max_stretch)[: PROPOSING.max_scored]
    a, b, turns = a[fits], b[fits], turns[fits]
    return turns / np.abs(turns), (mapped[a] + mapped[b] - turns * (seen[a] + seen[b])) / 2


def _agreement(rays: Rays, points: Floats, turns: Floats, places: Floats) -> Floats:
    """(poses, matches): 1 for a perfect fit, down to 0. Errors are linear in a pose's terms."""
    centre = places.mean()
    back = turns.conj()
    shift = -back * (places - centre)
    terms = np.column_stack([back.real, back.imag, shift.real, shift.imag, np.ones(len(turns))])
    level = _flat(rays.direction)
    unturn, point = level.conj() / np.abs(level), _flat(points) - centre
    ones = np.ones(len(point))
    along_ray = np.array([point, 1j * point, ones, 1j * ones, -_flat(rays.origin)]) * unturn
    vertical = along_ray.real * rays.direction[:, 2]
    vertical[4] -= (points[:, 2] - rays.origin[:, 2]) * np.abs(level)
    reach, side, up = (
        terms.astype(np.float32) @ part.astype(np.float32)
        for part in (along_ray.real * PROPOSING.tolerance_rad, along_ray.imag, vertical)
    )
    fit: Floats = np.maximum(1 - (side * side + up * up) / np.maximum(reach, 1e-6) ** 2, 0)
    return fit
