"""From a belief over the marks to a position and how unsure it is."""

import numpy as np
from numpy.typing import NDArray

from rigd.models.fingerprinting.description import Position
from rigd.models.fingerprinting.lite import Floats
from rigd.models.fingerprinting.settings import BELIEF

Metres = NDArray[np.float64]


def position_and_spread(
    belief: Floats, marks_xy: Metres, spacing_m: float, position: Position = "mean"
) -> tuple[Metres, Metres]:
    """The marks' probability-weighted mean, and their mean distance from it, for (..., marks).

    Distant marks count less in the mean, so that a doubt about another room widens the spread
    and does not drag the position there. Even a sure belief only names the nearest mark, so the
    floor around a mark counts as spread too. The position "class" is the likeliest mark.
    """
    chances = belief / belief.sum(-1, keepdims=True, dtype=np.float64)
    if position == "class":
        belief = (np.arange(len(marks_xy)) == belief.argmax(-1)[..., None]).astype(np.float32)
    weights = sharpened = belief.astype(np.float64) ** np.clip(
        (BELIEF.dense_m / spacing_m) ** 2, 1, BELIEF.max_sharpening
    )
    for _ in range(BELIEF.rounds):
        xy = weights @ marks_xy / weights.sum(-1, keepdims=True)
        squares = (marks_xy[:, 0] - xy[..., :1]) ** 2 + (marks_xy[:, 1] - xy[..., 1:]) ** 2
        weights = sharpened / (squares + (BELIEF.reach * spacing_m) ** 2)
    return xy, (chances * np.sqrt(squares + (BELIEF.around_mark * spacing_m) ** 2)).sum(-1)
