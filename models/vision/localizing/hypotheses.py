"""Rough poses from matches, most of them wrong.

On a level floor a landmark's height gives its range, so two matches give x, y and heading. Places
on the floor are complex numbers here, and a heading is a complex number of length 1.
"""

from math import log

import numpy as np

from rigd.models.arrays import Floats, Ints
from rigd.models.compiled import Matrix32, Stack32, Vector32, compiled, inner_loop
from rigd.models.vision.geometry.pose import Pose
from rigd.models.vision.geometry.rig import Rays
from rigd.models.vision.landmark_map import Landmarks
from rigd.models.vision.localizing.settings import PROPOSING

_DRAWS = np.random.default_rng(0).random((2, PROPOSING.samples))


def propose(rays: Rays, landmarks: Landmarks, weight: Floats) -> list[Pose]:
    """Different poses, the best supported first."""
    inverse_depth = np.maximum(landmarks.inverse_depth, PROPOSING.min_inverse_depth)
    points = landmarks.origin + landmarks.direction / inverse_depth[:, None]
    turns, places = _sample(rays, points, landmarks.keyframe)
    if not len(turns):
        return []
    support = _support(rays, points, weight, turns, places)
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
    a = (_DRAWS[0] * len(rows)).astype(np.intp)
    b = (a + np.exp(_DRAWS[1] * log(len(rows) / 2 + 1)).astype(np.intp)) % len(rows)
    span = seen[b] - seen[a]
    turns = (mapped[b] - mapped[a]) / np.where(np.abs(span) > PROPOSING.min_span_m, span, np.inf)
    fits = np.flatnonzero(np.abs(np.abs(turns) - 1) < PROPOSING.max_stretch)[: PROPOSING.max_scored]
    a, b, turns = a[fits], b[fits], turns[fits]
    return turns / np.abs(turns), (mapped[a] + mapped[b] - turns * (seen[a] + seen[b])) / 2


def _support(rays: Rays, points: Floats, weight: Floats, turns: Floats, places: Floats) -> Floats:
    """For each pose, the weight of the matches that fit. Errors are linear in a pose's terms."""
    centre = places.mean()
    back = turns.conj()
    shift = -back * (places - centre)
    terms = np.column_stack([back.real, back.imag, shift.real, shift.imag])
    level = _flat(rays.direction)
    unturn, point = level.conj() / np.abs(level), _flat(points) - centre
    ones = np.ones(len(point))
    along_ray = np.array([point, 1j * point, ones, 1j * ones, -_flat(rays.origin)]) * unturn
    vertical = along_ray.real * rays.direction[:, 2]
    vertical[4] -= (points[:, 2] - rays.origin[:, 2]) * np.abs(level)
    parts = np.array([along_ray.real * PROPOSING.tolerance_rad, along_ray.imag, vertical])
    return _fitting(terms, parts, weight)


@compiled
def _fitting(terms: Matrix32, parts: Stack32, weight: Vector32) -> Floats:
    support = np.empty(len(terms), np.float32)
    for pose in range(len(terms)):
        support[pose] = _fit(terms[pose], parts, weight)
    return support


@inner_loop
def _fit(terms: Floats, parts: Floats, weight: Floats) -> np.float32:
    """A match counts in full if it fits perfectly, and not at all beyond the tolerance."""
    total, one = np.float32(0), np.float32(1)
    for match in range(len(weight)):
        reach, side, up = parts[0, 4, match], parts[1, 4, match], parts[2, 4, match]
        for term in range(4):
            reach += terms[term] * parts[0, term, match]
            side += terms[term] * parts[1, term, match]
            up += terms[term] * parts[2, term, match]
        miss = (side * side + up * up) / (reach * reach)
        total += weight[match] * (one - miss if reach > 0 and miss < one else np.float32(0))
    return total
