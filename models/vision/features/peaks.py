"""Find corners in a stack of pictures, as the peaks of Shi and Tomasi's response."""

from itertools import pairwise

import numpy as np

from rigd.models.arrays import Floats, Ints, Mask
from rigd.models.compiled import MaskMatrix, Matrix32, Stack32, Vector32, compiled, inner_loop
from rigd.models.vision.features.settings import CORNERS

_TAPS = np.exp(-0.5 * (np.arange(-2, 3) / 1.3) ** 2)
_OUTER, _INNER, _MIDDLE = (_TAPS / _TAPS.sum()).astype(np.float32)[:3]
_RIM = 3  # pixels along each edge, that have no response


def find_peaks(stack: Floats, inside: Mask, count: int) -> tuple[Ints, Floats, Floats, Floats]:
    """Up to `count` in each layer, above its noise: their layers, columns, rows and strengths."""
    response = _response(stack)
    sample = response[:, _RIM:-_RIM:8, _RIM:-_RIM:8].reshape(len(stack), -1)
    noise = np.partition(sample, sample.shape[1] // 5)[:, sample.shape[1] // 5]
    floor = np.maximum(CORNERS.noise_factor * noise, CORNERS.min_response)
    peaks = _peaks(response, floor, inside, CORNERS.bucket_px)
    starts, kept = (
        np.searchsorted(peaks[:, 0], np.arange(len(stack) + 1)),
        np.ones(len(peaks), bool),
    )
    for low, high in pairwise(starts.tolist()):
        if (spare := high - low - count) > 0:
            kept[low + np.argpartition(peaks[low:high, 4], spare)[:spare]] = False
    layer, x, y, strength, _ = peaks.compress(kept, 0).T
    return layer.astype(np.intp), x, y, strength


@compiled
def _response(stack: Stack32) -> Floats:
    """Twice the structure tensor's smaller eigenvalue. Row by row, it stays in the cache."""
    layers, rows, columns = stack.shape
    response = np.zeros(stack.shape, np.float32)
    # Each row holds the tensor's three terms, one after the other.
    recent, scratch = np.zeros((5, 3 * columns), np.float32), np.zeros((2, 3 * columns), np.float32)
    for layer in range(layers):
        for row in range(1, rows - 1):
            _products(stack, layer, row, recent)
            if row >= 5:
                _blur(recent, row, scratch)
                _smaller_eigenvalue(scratch, response, layer, row - 2)
    return response


@inner_loop
def _products(stack: Stack32, layer: int, row: int, recent: Matrix32) -> None:
    columns, slot = stack.shape[2], row % 5
    above, here, below = stack[layer, row - 1, 1:], stack[layer, row], stack[layer, row + 1, 1:]
    xx, yy, xy = recent[slot, 1:], recent[slot, columns + 1 :], recent[slot, 2 * columns + 1 :]
    for at in range(columns - 2):
        dx, dy = here[at + 2] - here[at], below[at] - above[at]
        xx[at], yy[at], xy[at] = dx * dx, dy * dy, dx * dy


@inner_loop
def _blur(recent: Matrix32, newest: int, scratch: Matrix32) -> None:
    """Down into `scratch[0]`, then across into `scratch[1]`."""
    a, b, c = recent[newest % 5], recent[(newest + 4) % 5], recent[(newest + 3) % 5]
    d, e, down, both = recent[(newest + 2) % 5], recent[(newest + 1) % 5], scratch[0], scratch[1]
    for at in range(len(down)):
        down[at] = _OUTER * (a[at] + e[at]) + _INNER * (b[at] + d[at]) + _MIDDLE * c[at]
    for at in range(len(down) - 4):
        outer, inner = down[at] + down[at + 4], down[at + 1] + down[at + 3]
        both[at + 2] = _OUTER * outer + _INNER * inner + _MIDDLE * down[at + 2]


@inner_loop
def _smaller_eigenvalue(scratch: Matrix32, response: Stack32, layer: int, row: int) -> None:
    columns, out = response.shape[2], response[layer, row, _RIM:]
    xx, yy, xy = scratch[1, _RIM:], scratch[1, columns + _RIM :], scratch[1, 2 * columns + _RIM :]
    for at in range(columns - 2 * _RIM):
        gap, cross = xx[at] - yy[at], xy[at] + xy[at]
        out[at] = xx[at] + yy[at] - np.sqrt(gap * gap + cross * cross)


@compiled
def _peaks(response: Stack32, floor: Vector32, inside: MaskMatrix, bucket_px: int) -> Floats:
    """Rows of layer, x, y, strength and merit: strong corners win, but no one object takes all."""
    layers, rows, columns = response.shape
    peaks = np.empty((response.size // 9 + 1, 5))
    # Each bucket is a chain from its latest peak to its first.
    earlier, count = np.empty(len(peaks), np.int64), 0
    highest, found = np.empty(columns, np.float32), np.empty(columns, np.int64)
    for layer in range(layers):
        latest = np.full((rows // bucket_px + 1, columns // bucket_px + 1), -1)
        for row in range(_RIM, rows - _RIM):
            for at in range(_highest_around(response[layer], row, floor[layer], highest, found)):
                column = found[at]
                if not inside[row, column] or count == len(peaks):
                    continue
                peak = response[layer, row, column]
                x = _vertex(
                    response[layer, row, column - 1], peak, response[layer, row, column + 1]
                )
                y = _vertex(
                    response[layer, row - 1, column], peak, response[layer, row + 1, column]
                )
                peaks[count, 0], peaks[count, 1], peaks[count, 2] = layer, column + x, row + y
                peaks[count, 3], peaks[count, 4] = peak / floor[layer], 1
                other = earlier[count] = latest[row // bucket_px, column // bucket_px]
                while other >= 0:
                    peaks[other if peaks[other, 3] < peaks[count, 3] else count, 4] += 1
                    other = earlier[other]
                latest[row // bucket_px, column // bucket_px] = count
                count += 1
    for at in range(count):
        peaks[at, 4] = peaks[at, 3] / peaks[at, 4] ** 2
    return peaks[:count]


@inner_loop
def _highest_around(layer: Matrix32, row: int, floor: float, highest: Vector32, found: Ints) -> int:
    """How many in this row top their 5x5 neighbours and the floor. `found` gets their columns."""
    a, b, here, d, e = layer[row - 2], layer[row - 1], layer[row], layer[row + 1], layer[row + 2]
    for at in range(len(here)):
        highest[at] = max(a[at], b[at], here[at], d[at], e[at], floor)
    for at in range(len(here) - 4):
        around = max(
            highest[at], highest[at + 1], highest[at + 2], highest[at + 3], highest[at + 4]
        )
        found[at] = here[at + 2] >= around
    count = 0
    for at in range(len(here) - 4):
        if found[at]:
            found[count] = at + 2
            count += 1
    return count


@inner_loop
def _vertex(before: float, peak: float, after: float) -> float:
    """Of the parabola through three neighbours, from the middle one."""
    return 0.5 * (after - before) / max(2 * peak - before - after, 1e-9)
