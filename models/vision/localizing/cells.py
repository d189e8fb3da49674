"""The view round the rig as a grid of cells, 10 degrees each way."""

from math import radians

import numpy as np

from rigd.models.arrays import Floats, Ints

_SIDE = radians(10.0)
ROWS, COLUMNS = 20, 37
CELLS = COLUMNS * ROWS
# Within 20 degrees of the horizon. Above and below, ceilings and floors match in every room.
EYE_LEVEL = np.abs(np.arange(CELLS) % ROWS - (ROWS - 1) / 2) < 2


def cells_of(directions: Floats) -> Ints:
    x, y, z = np.ascontiguousarray(directions.T, np.float32)
    column = (np.arctan2(y, x) + np.pi) / _SIDE
    row = np.arcsin(z.clip(-1, 1)) / _SIDE + ROWS // 2
    cells: Ints = column.astype(np.intp) * ROWS + row.astype(np.intp)
    return cells


def cell_centres() -> Floats:
    """(CELLS, 3): the direction of each."""
    column, row = np.divmod(np.arange(CELLS), ROWS)
    azimuth, rise = (column + 0.5) * _SIDE - np.pi, (row + 0.5 - ROWS // 2) * _SIDE
    level = np.cos(rise)
    return np.column_stack([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(rise)])
