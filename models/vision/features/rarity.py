"""Tell the corners that could be anywhere, such as a ceiling's, from those that name a place."""

from itertools import pairwise

import numpy as np

from rigd.models.arrays import Floats, Ints
from rigd.models.vision.features.descriptors import unpack
from rigd.models.vision.features.settings import RARITY


def commonness(packed: Ints, starts: Ints) -> Floats:
    """How like each descriptor the best of a random draw from other keyframes is, on average.

    `starts` holds each keyframe's first row, and then the number of rows.
    """
    size = min(RARITY.max_draw, int(np.ceil(RARITY.max_draw_share * len(packed))))
    rows = np.random.default_rng(0).integers(len(packed), size=RARITY.draws * size)
    drawn, parts = unpack(packed[rows]), []
    for low, high in pairwise(starts):
        others = drawn * ((rows < low) | (rows >= high))[:, None]
        table = (others @ unpack(packed[low:high]).T).reshape(RARITY.draws, size, high - low)
        parts.append(table.max(1).mean(0))
    return np.concatenate(parts, dtype=np.float32)
