"""Match the features of two keyframes, and find how the rig moved between them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rigd.models.arrays import Floats, Ints, Table
from rigd.models.compiled import Stack32, compiled, inner_loop
from rigd.models.vision.features.settings import RARITY
from rigd.models.vision.geometry.rig import Rays
from rigd.models.vision.geometry.settings import TWO_VIEW


@dataclass(frozen=True)
class Candidates(Table):
    """Features of two keyframes that look alike. A feature may occur many times."""

    first: Ints
    second: Ints
    similarity: Floats
    ratio: Floats  # descriptor distance over the runner-up's; 1 unless each is the other's best

    def doubting(self, commonness: Floats) -> "Candidates":
        """With what chance alone would match, for each candidate, as another runner-up."""
        by_chance = np.sqrt(
            (TWO_VIEW.never_alike - self.similarity) / (TWO_VIEW.never_alike - commonness)
        )
        ratio = np.where(commonness < RARITY.common, np.maximum(self.ratio, by_chance), 1)
        return replace(self, ratio=ratio.astype(self.ratio.dtype))

    def distinct(self) -> "Candidates":
        """The matches that can be trusted most without any geometry."""
        rows = np.flatnonzero(self.ratio < TWO_VIEW.max_distance_ratio)
        return self[rows[np.argsort(self.ratio[rows], kind="stable")[: TWO_VIEW.max_distinct]]]


def find_candidates(a: Floats, a_rays: Rays, b: Floats, b_rays: Rays) -> Candidates:
    """From descriptors. What is above one keyframe's horizon is above the other's too."""
    a_up, b_up = a_rays.direction[:, 2], b_rays.direction[:, 2]
    halves = [
        (a_up >= 0, b_up > -TWO_VIEW.horizon_overlap),
        (a_up < 0, b_up < TWO_VIEW.horizon_overlap),
    ]
    return Candidates.join(
        [_alike(a, np.flatnonzero(rows), b, np.flatnonzero(columns)) for rows, columns in halves]
    )


def _alike(a: Floats, rows: Ints, b: Floats, columns: Ints) -> Candidates:
    if not len(rows) or not len(columns):
        return Candidates(rows[:0], rows[:0], np.zeros(0), np.zeros(0))
    table = a[rows] @ b[columns].T
    best = table.max(1)
    at = np.flatnonzero(
        table >= np.maximum(best - TWO_VIEW.near_best, TWO_VIEW.min_similarity)[:, None]
    )
    row, column = np.divmod(at, len(columns))
    similarity = table.ravel()[at]
    is_best = similarity == best[row]
    runner_up = best - TWO_VIEW.near_best
    np.maximum.at(runner_up, row[~is_best], similarity[~is_best])
    ratio = np.sqrt(np.maximum(1 - similarity, 0) / np.maximum(1 - runner_up[row], 1e-6))
    ratio[~is_best | (similarity < table.max(0)[column])] = 1
    keep = np.argsort(best[row] - similarity, kind="stable")[: TWO_VIEW.max_candidates // 2]
    first, second = rows[row[keep]].astype(np.int32), columns[column[keep]].astype(np.int32)
    return Candidates(first, second, similarity[keep], ratio[keep].astype(np.float16))


@dataclass(frozen=True)
class Motion:
    """The direction from the first keyframe to the second, as each of them sees it."""

    bearings: Floats  # (2,)
    agreeing: Ints  # rows of the matches


def find_motion(
    first: Floats, second: Floats, expected: Floats | None, tolerance: float
) -> Motion | None:
    """The level move that most matched directions agree with, near any expected bearings."""
    if len(first) < TWO_VIEW.min_agreeing:
        return None
    centre, reach = (np.zeros(2), np.pi) if expected is None else (expected, TWO_VIEW.search_rad)
    for step in (np.radians(4.0), np.radians(1.0)):
        offsets = np.arange(-reach, reach + step / 2, step)
        slack = max(tolerance, step * 0.6)
        votes = move_votes(first, second, centre[:, None] + offsets, slack)
        if expected is not None:
            votes *= _preference(centre - expected + offsets[:, None])
        i, j = np.unravel_index(votes.argmax(), votes.shape)
        centre, reach = centre + offsets[[i, j]], 2 * step
    a, b = _about_baseline(first, centre[:1])[0], _about_baseline(second, centre[1:])[0]
    agreeing = np.flatnonzero(_miss(a, b, slice(None)) < slack**2)
    # Chance has many moves to choose from, but few near the expected one.
    surprising = (
        expected is not None and np.abs(centre - expected).max() > TWO_VIEW.expected_within_rad
    )
    if len(agreeing) < TWO_VIEW.min_agreeing + len(first) * tolerance * (
        5.5 if surprising else 2.2
    ):
        return None
    return Motion(centre, agreeing)


def move_votes(first: Floats, second: Floats, bearings: Floats, slack: float) -> Floats:
    """(first's bearings, second's). A match gives 1 to a move that it fits, down to 0."""
    return _votes(_about_baseline(first, bearings[0]), _about_baseline(second, bearings[1]), slack)


def _preference(departures: Floats) -> Floats:
    """A narrow view allows many moves: of those, take the one most like what was expected."""
    likeness = np.exp(-0.5 * (departures / TWO_VIEW.expected_within_rad) ** 2)
    preference: Floats = 1 + 0.6 * np.outer(*likeness.T)
    return preference


@compiled
def _votes(first: Stack32, second: Stack32, slack: float) -> Floats:
    votes = np.empty((len(first), len(second)), np.float32)
    for i in range(len(first)):
        for j in range(len(second)):
            votes[i, j] = _support(first[i], second[j], np.float32(slack**2))
    return votes


@inner_loop
def _support(a: Floats, b: Floats, most: np.float32) -> np.float32:
    total = np.float32(0)
    for match in range(a.shape[1]):
        total += np.maximum(most - _miss(a, b, match), np.float32(0))
    return total / most


@inner_loop
def _miss(a: Floats, b: Floats, match: int | slice) -> Any:
    """The squared angle by which a match breaks a move.

    A point stays in one plane through the baseline, and falls behind as the rig goes on.
    """
    apart = a[2, match] * b[2, match] - a[0, match] * b[0, match] - a[1, match] * b[1, match]
    ahead = np.maximum(a[3, match] - b[3, match], np.float32(0))
    return apart + apart + ahead * ahead


def _about_baseline(directions: Floats, bearings: Floats) -> Floats:
    """(bearings, 4, directions): to the side of it, above it, off it, and the angle from it."""
    x, y, z = np.ascontiguousarray(directions.T, np.float32)
    cos, sin = (f(bearings).astype(np.float32)[:, None] for f in (np.cos, np.sin))
    ahead, side = x * cos + y * sin, y * cos - x * sin
    off = np.sqrt(side * side + z * z)
    return np.stack([side, np.broadcast_to(z, side.shape), off, np.arctan2(off, ahead)], axis=1)
