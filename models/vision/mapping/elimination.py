"""The sums over observations that make up the normal equations, and their Schur complement."""

from typing import Any

import numpy as np
from scipy import sparse

from rigd.models.arrays import Floats, Ints
from rigd.models.compiled import Indices, Stack, compiled, inner_loop


@compiled
def summed_products(group: Indices, a: Stack, b: Stack, groups: int) -> Floats:
    """For each group, the sum of its observations' `a.T @ b`. Each has two rows."""
    sums = np.zeros((groups, a.shape[2], b.shape[2]))
    for row in range(len(group)):
        _add_product(sums[group[row]], a[row], b[row], 2, a.shape[2], b.shape[2])
    return sums


@compiled
def whitening(information: Stack) -> Floats:
    """For each positive definite 3x3 matrix, a `w` for which `w @ w.T` is its inverse."""
    found = np.zeros(information.shape)
    for row in range(len(information)):
        given, w = information[row], found[row]
        w[0, 0] = 1 / np.sqrt(given[0, 0])
        l10, l20 = given[1, 0] * w[0, 0], given[2, 0] * w[0, 0]  # of its Cholesky factor
        w[1, 1] = 1 / np.sqrt(given[1, 1] - l10**2)
        l21 = (given[2, 1] - l20 * l10) * w[1, 1]
        w[2, 2] = 1 / np.sqrt(given[2, 2] - l20**2 - l21**2)
        w[0, 1], w[1, 2] = -l10 * w[0, 0] * w[1, 1], -l21 * w[1, 1] * w[2, 2]
        w[0, 2] = -(l20 * w[0, 0] + l21 * w[0, 1]) * w[2, 2]
    return found


class Coupling:
    """The blocks that tie a keyframe's pose to a whitened landmark, landmark by landmark."""

    def __init__(
        self, keyframe: Ints, point: Ints, by_pose: Floats, by_point: Floats, keyframes: int
    ) -> None:
        ties, tie = np.unique(point.astype(np.int64) * keyframes + keyframe, return_inverse=True)
        self._point, self._keyframe = np.divmod(ties, keyframes)
        self._blocks = summed_products(tie, by_point, by_pose, len(ties))
        self._order = np.argsort(self._keyframe, kind="stable")
        self._ends = np.cumsum(np.bincount(self._keyframe, minlength=keyframes))

    def between_poses(self) -> Any:
        """The coupling's product with itself, which is sparse."""
        ties = sparse.csr_array((np.ones(len(self._point)), (self._keyframe, self._point)))
        ties.resize(len(self._ends), ties.shape[1])
        pattern = sparse.triu(ties @ ties.T, format="csr")
        layout = pattern.indices, pattern.indptr
        blocks = _shared(self._blocks, self._keyframe, self._point, self._order, *layout)
        blocks[pattern.indices == pattern.tocoo().row] /= 2
        size = len(self._ends) * blocks.shape[1]
        upper = sparse.bsr_array((blocks, *layout), shape=(size, size)).tocsr()
        return upper + upper.T

    def onto_poses(self, by_point: Floats) -> Floats:
        """From (landmarks, 3, columns) to (the poses' unknowns, columns)."""
        columns = by_point.shape[2]
        return np.vstack(
            [
                self._blocks.take(own, 0).reshape(-1, 6).T
                @ by_point.take(self._point[own], 0).reshape(-1, columns)
                for own in np.split(self._order, self._ends[:-1])
            ]
        )

    def onto_points(self, poses: Floats, points: int) -> Floats:
        """From a row for each keyframe to one for each landmark."""
        pulls = np.einsum("nij,nj->in", self._blocks, poses[self._keyframe])
        return np.column_stack([np.bincount(self._point, pull, points) for pull in pulls])


@compiled
def _shared(
    blocks: Stack,
    keyframe: Indices,
    point: Indices,
    order: Indices,
    columns: Indices,
    starts: Indices,
) -> Floats:
    """The blocks on and above the diagonal."""
    sums, slot, row = np.zeros((len(columns), 6, 6)), np.zeros(len(starts), np.int64), -1
    for tie in order:
        if keyframe[tie] != row:
            row = keyframe[tie]
            for at in range(starts[row], starts[row + 1]):
                slot[columns[at]] = at
        other = tie
        while other < len(point) and point[other] == point[tie]:
            _add_product(sums[slot[keyframe[other]]], blocks[tie], blocks[other], 3, 6, 6)
            other += 1
    return sums


@inner_loop
def _add_product(sums: Floats, a: Floats, b: Floats, inner: int, rows: int, columns: int) -> None:
    """Adds `a.T @ b`. Sizes that are constants let the compiler unroll it."""
    for row in range(rows):
        for column in range(columns):
            product = 0.0
            for k in range(inner):
                product += a[k, row] * b[k, column]
            sums[row, column] += product
