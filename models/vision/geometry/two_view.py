"""Match the features of two keyframes, and find how the rig moved between them."""

from dataclasses import dataclass, replace

import numpy as np

from rigd.models.arrays import Floats, Ints, Table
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
        support = move_support(first, second, centre[:, None] + offsets, slack)
        votes = support.sum(-1)
        if expected is not None:
            votes *= _preference(centre - expected + offsets[:, None])
        i, j = np.unravel_index(votes.argmax(), votes.shape)
        centre, reach = centre + offsets[[i, j]], 2 * step
    agreeing = np.flatnonzero(support[i, j])
    # Chance has many moves to choose from, but few near the expected one.
    surprising = (
        expected is not None and np.abs(centre - expected).max() > TWO_VIEW.expected_within_rad
    )
    if len(agreeing) < TWO_VIEW.min_agreeing + len(first) * tolerance * (
        5.5 if surprising else 2.2
    ):
        return None
    return Motion(centre, agreeing)


def move_support(first: Floats, second: Floats, bearings: Floats, slack: float) -> Floats:
    """(first's bearings, second's, matches): from 1 for a match that fits a move, down to 0."""
    misses = _misses(first, second, bearings[0], bearings[1])
    return np.maximum(1 - misses / np.float32(slack**2), 0)


def _preference(departures: Floats) -> Floats:
    """A narrow view allows many moves: of those, take the one most like what was expected."""
    likeness = np.exp(-0.5 * (departures / TWO_VIEW.expected_within_rad) ** 2)
    preference: Floats = 1 + 0.6 * np.outer(*likeness.T)
    return preference


def _misses(first: Floats, second: Floats, bearings_a: Floats, bearings_b: Floats) -> Floats:
    """(bearings_a, bearings_b, matches): squared angles by which each match breaks each move.

    A point stays in one plane through the baseline, and falls behind as the rig goes on.
    """
    a_side, a_up, a_off, a_angle = (part[:, None] for part in _about_baseline(first, bearings_a))
    b_side, b_up, b_off, b_angle = (part[None] for part in _about_baseline(second, bearings_b))
    apart = (2 - 2 * (a_side * b_side + a_up * b_up)) * (a_off * b_off)
    misses: Floats = apart + np.maximum(a_angle - b_angle, 0) ** 2
    return misses


def _about_baseline(directions: Floats, bearings: Floats) -> tuple[Floats, ...]:
    x, y, z = directions.T.astype(np.float32)
    cos, sin = (f(bearings).astype(np.float32)[:, None] for f in (np.cos, np.sin))
    ahead, side = x * cos + y * sin, y * cos - x * sin
    off = np.maximum(np.hypot(side, z), 1e-6)
    return side / off, z / off, off, np.arctan2(off, ahead)
