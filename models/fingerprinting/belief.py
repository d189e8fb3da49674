"""From a belief over the marks to a position and how unsure it is."""

import numpy as np
from numpy.typing import NDArray

from rigd.models.fingerprinting.lite import Floats

Metres = NDArray[np.float64]


# A mark this many spacings from the position counts half.
_REACH = 2
_ROUNDS = 8
# Marks nearer than this are there to be told apart, so the likeliest counts ever more.
_DENSE_M = 0.6
_MAX_SHARPENING = 9
# How far the floor that a mark stands for reaches, in spacings: to the corners of its cell.
_AROUND_MARK = 0.75


def position_and_spread(
    belief: Floats, marks_xy: Metres, spacing_m: float
) -> tuple[Metres, Metres]:
    """The marks' probability-weighted mean, and their mean distance from it, for (..., marks).

    Distant marks count less in the mean, so that a doubt about another room widens the spread
    and does not drag the position there. Even a sure belief only names the nearest mark, so the
    floor around a mark counts as spread too.
    """
    chances = belief / belief.sum(-1, keepdims=True, dtype=np.float64)
    weights = sharpened = chances ** np.clip((_DENSE_M / spacing_m) ** 2, 1, _MAX_SHARPENING)
    for _ in range(_ROUNDS):
        xy = weights @ marks_xy / weights.sum(-1, keepdims=True)
        squares = (marks_xy[:, 0] - xy[..., :1]) ** 2 + (marks_xy[:, 1] - xy[..., 1:]) ** 2
        weights = sharpened / (squares + (_REACH * spacing_m) ** 2)
    return xy, (chances * np.sqrt(squares + (_AROUND_MARK * spacing_m) ** 2)).sum(-1)
