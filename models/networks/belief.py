"""From a belief over the marks to a position and how unsure it is."""

import numpy as np
from numpy.typing import NDArray

from rigd.models.networks.lite import Floats

Metres = NDArray[np.float64]


def position_and_spread(
    belief: Floats, marks_xy: Metres, spacing_m: float
) -> tuple[Metres, Metres]:
    """The marks' probability-weighted mean, and their RMS distance from it, for (..., marks).

    Even a sure belief only names the nearest mark, so half the spacing counts as spread too.
    """
    weights = belief / belief.sum(-1, keepdims=True, dtype=np.float64)
    xy = weights @ marks_xy
    squares = ((marks_xy - xy[..., None, :]) ** 2).sum(-1)
    return xy, np.sqrt((weights * squares).sum(-1) + (spacing_m / 2) ** 2)
