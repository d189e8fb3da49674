"""Pool rows by group or by nearness. These need SciPy, which the networks alone do not load."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from rigd.models.arrays import Floats, Ints, Mask


def sum_by(group: Ints, values: Floats, groups: int) -> Floats:
    """The sum of the rows of `values` in each group."""
    rows = len(group)
    member = sparse.csc_array((np.ones(rows), group, np.arange(rows + 1)), shape=(groups, rows))
    sums: Floats = member @ values.reshape(rows, int(np.prod(values.shape[1:])))
    return sums.reshape(groups, *values.shape[1:])


def spaced(points: Floats, apart: float) -> Mask:
    """The points that are left when each in turn removes the later ones within `apart`."""
    kept, tree = np.ones(len(points), bool), KDTree(points)
    for row, point in enumerate(points):
        if kept[row]:
            kept[[other for other in tree.query_ball_point(point, apart) if other > row]] = False
    return kept
