"""Where training's samples lie on the floor, and their labels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from rigd.models.arrays import Table
from rigd.models.fingerprinting.lite import Floats
from rigd.models.learning.floor import Floor
from rigd.models.networks.recipe import Recipe
from rigd.models.networks.settings import SAMPLES

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Places(Table):
    """Each lies a `share` of the way from its mark to a neighbour: at most half, and 0 on it."""

    mark: Indices
    neighbour: Indices
    share: Floats


class PlaceSampler:
    """Draws places at and around the marks that have readings."""

    def __init__(self, floor: Floor, surveyed: NDArray[np.bool_], recipe: Recipe) -> None:
        self._marks = np.flatnonzero(surveyed)
        self._off_mark = SAMPLES.off_mark * floor.openness * (recipe.augment or recipe.teacher)
        among = surveyed if len(self._marks) > 1 else None
        chances = floor.neighbours(SAMPLES.neighbour_reach, among).astype(np.float64)
        # Mark m's chances add up from m to m + 1, so that one search serves all marks.
        self._cumulative = (chances / chances.sum(1, keepdims=True)).cumsum()
        self._labels = np.eye(floor.marks, dtype=np.float32)
        if recipe.label_spread:
            spread = softmax(-0.5 * (floor.walks / recipe.label_spread) ** 2, axis=1)
            # Denormal numbers would slow every product down.
            self._labels = np.where(spread < 1e-6, 0, spread).astype(np.float32)

    def draw(self, count: int, rng: np.random.Generator) -> Places:
        mark = rng.choice(self._marks, count)
        within = rng.uniform(1e-6, 1 - 1e-6, count)
        neighbour = np.searchsorted(self._cumulative, mark + within) % len(self._labels)
        share = rng.uniform(0, 0.5, count) * (rng.random(count) < self._off_mark)
        return Places(mark, neighbour, share.astype(np.float32))

    def labels(self, places: Places) -> Floats:
        """(places, marks); each row sums to 1."""
        own, other = self._labels[places.mark], self._labels[places.neighbour]
        return own + places.share[:, None] * (other - own)


class RowsByMark:
    """Picks among the usable rows of a table, by their mark."""

    def __init__(self, marks: Indices, usable: NDArray[np.bool_], count: int) -> None:
        rows = np.flatnonzero(usable)
        self._rows = rows[np.argsort(marks[rows], kind="stable")]
        self._counts = np.bincount(marks[rows], minlength=count)
        self._starts = np.cumsum(self._counts) - self._counts
        self.surveyed: NDArray[np.bool_] = self._counts > 0

    def pick(self, marks: Indices, rng: np.random.Generator) -> Indices:
        """A row for each mark. That for a mark which is not `surveyed` means nothing."""
        offsets = (rng.random(marks.shape) * self._counts[marks]).astype(np.intp)
        return self._rows.take(self._starts[marks] + offsets, mode="clip")

    def any(self, shape: tuple[int, ...], rng: np.random.Generator) -> Indices:
        return rng.choice(self._rows, shape)
