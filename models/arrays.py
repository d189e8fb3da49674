"""Array types and small operations that the package shares."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Table:
    """A dataclass whose fields are arrays with one row for each item."""

    __match_args__: ClassVar[tuple[str, ...]]  # the fields' names, which `dataclass` sets

    def __len__(self) -> int:
        return len(getattr(self, self.__match_args__[0]))

    def __getitem__(self, rows: Ints | Mask | slice) -> Self:
        columns = [getattr(self, name) for name in self.__match_args__]
        if isinstance(rows, slice):
            return type(self)(*[column[rows] for column in columns])
        # Several times as fast as indexing, for arrays of short rows.
        at = rows.nonzero()[0] if rows.dtype == bool else rows
        return type(self)(*[column.take(at, 0) for column in columns])

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        names: tuple[str, ...] = cls.__match_args__
        return cls(*[np.concatenate([getattr(part, name) for part in parts]) for name in names])


def dot(a: Floats, b: Floats) -> Floats:
    """Scalar products along the last axis."""
    products: Floats = np.einsum("...i,...i->...", a, b)
    return products


def norm(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(norm(vectors), 1e-12)[..., None]


def cross(a: Floats, b: Floats) -> Floats:
    """Vector products along the last axis, with less overhead than numpy's."""
    ax, ay, az, bx, by, bz = a[..., 0], a[..., 1], a[..., 2], b[..., 0], b[..., 1], b[..., 2]
    return np.stack([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx], axis=-1)


def tangents(directions: Floats) -> Floats:
    """(n, 2, 3): a level and an upward unit vector, at right angles to each direction."""
    x, y, z = directions.T
    level = np.maximum(np.hypot(x, y), 1e-9)
    cos, sin = x / level, y / level
    rows = [-sin, cos, np.zeros_like(x), -z * cos, -z * sin, level]
    return np.stack(rows, axis=-1).reshape(-1, 2, 3)


def wrap(angles: Any) -> Any:
    """Radians, brought between -pi and pi."""
    return (angles + np.pi) % (2 * np.pi) - np.pi


def best_by(group: Ints, score: Floats) -> Ints:
    """The row with the highest score in each group that occurs, in the groups' order."""
    top = np.full(group.max(initial=0) + 1, -np.inf, score.dtype)
    np.maximum.at(top, group, score)
    rows = np.flatnonzero(score == top[group])
    winner = np.full(len(top), -1)
    winner[group[rows]] = rows
    return winner[winner >= 0]


def rank_by(group: Ints, score: Floats) -> Ints:
    """Each row's place in its group, from 0 for the highest score."""
    # One key sorts several times as fast as two.
    order = np.argsort(group - score.astype(float) / (3 * np.abs(score).max(initial=1e-30)))
    ordered = group[order]
    rank = np.empty(len(group), np.intp)
    rank[order] = np.arange(len(group)) - np.searchsorted(ordered, ordered)
    return rank
