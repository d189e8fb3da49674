"""Describe the patch round a corner: gradients in eight directions, pooled in 4x4 cells."""

import numpy as np

from rigd.models.arrays import Floats
from rigd.models.compiled import Indices, Matrix32, Stack32, Vector, Vector32, compiled, inner_loop

DESCRIPTOR_SIZE = 128

_CELL_OFFSETS = 5.0 * (np.arange(4) - 1.5)
_CELL_WEIGHTS = np.exp(-(_CELL_OFFSETS**2) / 300).astype(np.float32)
_TAPS = np.exp(-0.5 * np.arange(-2, 3) ** 2)
_OUTER, _INNER, _MIDDLE = (_TAPS / _TAPS.sum()).astype(np.float32)[:3]
# Four absolute and two signed gradients give the positive part in each of eight directions.
_ANGLES = np.radians([0, 45, 90, 135, 0, 90])
_MIXES = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]).astype(np.float32)
_CHANNELS = len(_ANGLES)


@compiled
def describe(stack: Stack32, layer: Indices, x: Vector, y: Vector) -> Floats:
    """Unit descriptors of corners that are ordered by layer."""
    rows, columns = stack.shape[1] // 2, stack.shape[2] // 2
    descriptors = np.empty((len(x), DESCRIPTOR_SIZE), np.float32)
    # Half size. In each row the channels follow each other, too far apart to be blurred together.
    pooled = np.empty((rows, _CHANNELS * (columns + 2)), np.float32)
    cell = np.empty(_CHANNELS, np.float32)
    for corner in range(len(x)):
        if corner == 0 or layer[corner] != layer[corner - 1]:
            _pool(stack[layer[corner]], pooled)
        for down in range(4):
            row = min(max((y[corner] + _CELL_OFFSETS[down]) / 2 - 0.25, 1), rows - 2)
            for across in range(4):
                column = min(max((x[corner] + _CELL_OFFSETS[across]) / 2 - 0.25, 0), columns - 1)
                _sample(pooled, row, column, _CELL_WEIGHTS[down] * _CELL_WEIGHTS[across], cell)
                _rectify(cell, descriptors, corner, 8 * (4 * down + across))
        _take_roots(descriptors[corner])
    return descriptors


@inner_loop
def _pool(picture: Matrix32, pooled: Matrix32) -> None:
    rows, width = pooled.shape
    recent, full = np.zeros((5, width), np.float32), np.zeros(2 * width, np.float32)
    blurred = np.zeros(width + 4, np.float32)
    for row in range(rows + 2):
        if row < rows:
            _gradients(picture, 2 * row, full)
        half = recent[row % 5]
        for at in range(width):
            half[at] = full[2 * at] + full[2 * at + 1]
        if row >= 2:
            _blur(recent, row, blurred, pooled[row - 2])


@inner_loop
def _gradients(picture: Matrix32, row: int, full: Vector32) -> None:
    """Each channel, summed over this row and the next."""
    rows, columns = picture.shape
    above, upper = picture[max(row - 1, 0), 1:], picture[row]
    lower, below = picture[row + 1], picture[min(row + 2, rows - 1), 1:]
    for channel in range(_CHANNELS):
        out = full[channel * (columns + 4) + 1 :]
        of_dx, of_dy = _MIXES[channel, 0], _MIXES[channel, 1]
        for at in range(columns - 2):
            a = of_dx * (upper[at + 2] - upper[at]) + of_dy * (lower[at + 1] - above[at])
            b = of_dx * (lower[at + 2] - lower[at]) + of_dy * (below[at] - upper[at + 1])
            out[at] = abs(a) + abs(b) if channel < 4 else a + b


@inner_loop
def _blur(recent: Matrix32, newest: int, down: Vector32, out: Vector32) -> None:
    a, b, c = recent[newest % 5], recent[(newest + 4) % 5], recent[(newest + 3) % 5]
    d, e = recent[(newest + 2) % 5], recent[(newest + 1) % 5]
    for at in range(len(out)):
        down[at + 2] = _OUTER * (a[at] + e[at]) + _INNER * (b[at] + d[at]) + _MIDDLE * c[at]
    for at in range(len(out)):
        outer, inner = down[at] + down[at + 4], down[at + 1] + down[at + 3]
        out[at] = _OUTER * outer + _INNER * inner + _MIDDLE * down[at + 2]


@inner_loop
def _sample(pooled: Matrix32, row: float, column: float, weight: float, cell: Vector32) -> None:
    top, left, step = np.uint64(row), np.uint64(column), np.uint64(pooled.shape[1] // _CHANNELS)
    down, across, one = np.float32(row - top), np.float32(column - left), np.uint64(1)
    for channel in range(_CHANNELS):
        upper, lower = pooled[top, left], pooled[top + one, left]
        upper += across * (pooled[top, left + one] - upper)
        lower += across * (pooled[top + one, left + one] - lower)
        cell[channel] = weight * (upper + down * (lower - upper))
        left += step


@inner_loop
def _rectify(cell: Vector32, descriptors: Matrix32, corner: int, start: int) -> None:
    for direction in range(4):
        signed = _MIXES[direction, 0] * cell[4] + _MIXES[direction, 1] * cell[5]
        descriptors[corner, start + direction] = cell[direction] + signed
        descriptors[corner, start + direction + 4] = cell[direction] - signed


@inner_loop
def _take_roots(descriptor: Vector32) -> None:
    total = np.float32(1e-20)
    for at in range(len(descriptor)):
        total += abs(descriptor[at])
    for at in range(len(descriptor)):
        descriptor[at] = np.sqrt(abs(descriptor[at]) / total)
