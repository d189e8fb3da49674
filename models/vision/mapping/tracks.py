"""Join matches between keyframes into landmarks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from rigd.models.arrays import Floats, Ints, Mask, Table, best_by, norm, rank_by
from rigd.models.compiled import Indices, Matrix, Stack32, Vector, compiled, inner_loop
from rigd.models.triples import crossed, inner, plus, triple
from rigd.models.vision.geometry.rig import Rays
from rigd.models.vision.geometry.settings import TWO_VIEW
from rigd.models.vision.geometry.triangulation import triangulate
from rigd.models.vision.geometry.two_view import Candidates
from rigd.models.vision.mapping.settings import TRACKS

Matches = Mapping[tuple[int, int], Candidates]


@dataclass(frozen=True)
class Points(Table):
    """Landmarks, each as a direction and a inverse depth from a fixed origin."""

    origin: Floats
    direction: Floats
    inverse_depth: Floats


@dataclass(frozen=True)
class Tracks:
    """Landmarks and their observations. Features are numbered through all keyframes in turn."""

    points: Points
    point: Ints  # of each observation
    feature: Ints

    @classmethod
    def none(cls) -> "Tracks":
        vectors, rows = np.zeros((0, 3)), np.zeros(0, np.intp)
        return cls(Points(vectors, vectors, np.zeros(0)), rows, rows)

    def only(self, points: Mask) -> "Tracks":
        rows = points[self.point]
        return Tracks(
            self.points[points], (np.cumsum(points) - 1)[self.point[rows]], self.feature[rows]
        )

    def keep(self, observations: Mask, seen_from: Floats) -> "Tracks":
        """These observations, less the landmarks that they leave seen from one spot alone."""
        point, feature = self.point[observations], self.feature[observations]
        spot = seen_from[observations]
        any_spot = np.zeros((len(self.points), 3))
        any_spot[point] = spot
        alive = np.zeros(len(self.points), bool)
        alive[point[norm(spot - any_spot[point]) > TWO_VIEW.min_baseline_m]] = True
        return Tracks(self.points, point, feature).only(alive)


@dataclass(frozen=True)
class _Links(Table):
    feature: Ints  # (n, 2): the two ends
    inverse_depth: Floats  # (n, 2), from each end
    sigma: Floats  # (n, 2)
    weight: Floats


def pair_tracks(rays: Rays, starts: Ints, matches: Matches) -> Tracks:
    """One landmark for each match, however badly its rays meet."""
    first = np.concatenate([starts[a] + found.first for (a, _), found in matches.items()])
    second = np.concatenate([starts[b] + found.second for (_, b), found in matches.items()])
    inverse_depth = np.minimum(triangulate(rays[first], rays[second]).inverse_depth, 0.7)
    points = Points(rays.origin[first], rays.direction[first], inverse_depth)
    return Tracks(points, np.tile(np.arange(len(first)), 2), np.concatenate([first, second]))


def link_tracks(rays: Rays, starts: Ints, matches: Matches, band: float) -> Tracks:
    """Landmarks from the matches whose rays meet within `band` standard deviations.

    Along the line on which rays meet, repeated patterns still match wrongly. So each feature
    takes the distance that most of its matches agree on, and drops the others.
    """
    parts = [_in_band(rays, starts[a], starts[b], m, band) for (a, b), m in matches.items()]
    parts = [part for part in parts if len(part) >= TRACKS.min_links_per_pair]
    if not parts:
        return Tracks.none()
    links = _Links.join(parts)
    agrees, support = _vote(links, band)
    keep = agrees.all(1) & (support.max(1) >= TRACKS.min_support)
    links, support = links[keep], support[keep]
    if not len(links):
        return Tracks.none()
    feature, ends = _renumbered(links.feature)
    graph = sparse.coo_array((links.weight, tuple(ends.T)), shape=(len(feature),) * 2)
    point = connected_components(graph, directed=False)[1]
    seeds = links[best_by(point[ends[:, 0]], support.sum(1) / np.sqrt(links.sigma[:, 0]))]
    anchor = seeds.feature[:, 0]
    points = Points(rays.origin[anchor], rays.direction[anchor], seeds.inverse_depth[:, 0])
    return Tracks(points, point, feature)


def _in_band(rays: Rays, start_a: int, start_b: int, found: Candidates, band: float) -> _Links:
    first, second = start_a + found.first, start_b + found.second
    near = _near_one_plane(first, second, rays.origin, rays.direction, rays.noise, band)
    found, first, second = found[near], first[near], second[near]
    met = triangulate(rays[first], rays[second])
    rows = np.flatnonzero((met.miss < band) & (met.misfit < TRACKS.max_misfit))
    merit = found.similarity[rows] - 0.05 * (met.miss[rows] / band) ** 2
    best = best_by(found.first[rows], merit), best_by(found.second[rows], merit)
    rows = rows[np.intersect1d(*best, assume_unique=True)]
    first, second, met = first[rows], second[rows], met[rows]
    back = triangulate(rays[second], rays[first])
    return _Links(
        np.column_stack([first, second]),
        np.column_stack([met.inverse_depth, back.inverse_depth]),
        np.column_stack([met.sigma, back.sigma]),
        found.similarity[rows] - TWO_VIEW.min_similarity + 1e-3,
    )


@compiled
def _near_one_plane(
    first: Indices, second: Indices, origin: Matrix, direction: Matrix, noise: Vector, band: float
) -> Ints:
    """The few pairs of rays that could meet at all, however `triangulate` weighs their noise."""
    near, count = np.empty(len(first), np.int64), 0
    for row in range(len(first)):
        a, b = first[row], second[row]
        normal = crossed(plus(triple(origin, a), triple(origin, b), -1.0), triple(direction, a))
        allowed = band**2 * (10 * noise[a] ** 2 + noise[b] ** 2) * inner(normal, normal)
        near[count] = row
        count += inner(normal, triple(direction, b)) ** 2 <= allowed
    return near[:count]


def _vote(links: _Links, band: float) -> tuple[Mask, Floats]:
    """For both ends of each link: if it agrees with the feature's winner, and that one's vote."""
    group = _renumbered(links.feature.ravel())[1]
    inverse_depth, sigma = links.inverse_depth.ravel(), links.sigma.ravel()
    weight = np.repeat(links.weight, 2)
    slot = rank_by(group, weight)
    counted = slot < TRACKS.max_links_per_feature
    rivals = np.zeros((group.max() + 1, TRACKS.max_links_per_feature, 3), np.float32)
    rivals[group[counted], slot[counted]] = np.column_stack([inverse_depth, sigma, weight])[counted]
    support = _support(group, inverse_depth, sigma, rivals, band)
    # A vague match agrees with everything, so it must not outvote a sharp one.
    winner = best_by(group, support / (1 + 5 * np.minimum(sigma, 1)))[group]
    agrees = _agree(inverse_depth - inverse_depth[winner], sigma, sigma[winner], band)
    return agrees.reshape(-1, 2), support[winner].reshape(-1, 2)


@compiled
def _support(
    group: Indices, inverse_depth: Vector, sigma: Vector, rivals: Stack32, band: float
) -> Floats:
    """The weight of the rivals that agree. Each is an inverse depth, a sigma and a weight."""
    support = np.zeros(len(group))
    for row in range(len(group)):
        for slot in range(rivals.shape[1]):
            other, other_sigma, weight = triple(rivals[group[row]], slot)
            support[row] += weight * _agree(
                inverse_depth[row] - other, sigma[row], other_sigma, band
            )
    return support


@inner_loop
def _agree(gap: Any, sigma: Any, other_sigma: Any, band: float) -> Any:
    return gap**2 < band**2 * (sigma**2 + other_sigma**2)


def _renumbered(features: Ints) -> tuple[Ints, Ints]:
    """As `np.unique` with its inverse, but without sorting millions."""
    occurs = np.bincount(features.ravel()) > 0
    return np.flatnonzero(occurs), (np.cumsum(occurs) - 1)[features]
