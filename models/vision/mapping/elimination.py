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
