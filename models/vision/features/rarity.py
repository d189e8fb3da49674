"""Tell the corners that could be anywhere, such as a ceiling's, from those that name a place."""

from itertools import pairwise

import numpy as np

from rigd.models.arrays import Floats, Ints

# Commoner corners, such as those of tiles, fit any move by whole tiles and drag the true one aside.
MAX_COMMONNESS = 0.8
RARE = 0.7  # below it, a corner is unlikely to be matched by chance

_DRAWS, _MOST_A_DRAW = 3, 1000
# So small a draw seldom holds another observation of the corner itself.
_LARGEST_SHARE = 0.04


def commonness(descriptors: Floats, starts: Ints) -> Floats:
    """How like each descriptor the best of a random draw from other keyframes is, on average.

    `starts` holds each keyframe's first row, and then the number of rows.
    """
    size = min(_MOST_A_DRAW, int(np.ceil(_LARGEST_SHARE * len(descriptors))))
    rows = np.random.default_rng(0).integers(len(descriptors), size=_DRAWS * size)
    drawn, parts = descriptors[rows], []
    for low, high in pairwise(starts):
        others = drawn * ((rows < low) | (rows >= high))[:, None]
        table = (others @ descriptors[low:high].T).reshape(_DRAWS, size, high - low)
        parts.append(table.max(1).mean(0))
    return np.concatenate(parts, dtype=np.float32)
