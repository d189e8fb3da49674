"""Vectors of three numbers for kernels, as tuples, which stay in the processor's registers.

Code that was compiled with these outlasts a change to this file. To change one, rename it.
"""

from rigd.models.arrays import Floats
from rigd.models.compiled import inner_loop

Triple = tuple[float, float, float]


@inner_loop
def triple(vectors: Floats, row: int) -> Triple:
    return float(vectors[row, 0]), float(vectors[row, 1]), float(vectors[row, 2])


@inner_loop
def store(vectors: Floats, row: int, a: Triple) -> None:
    vectors[row, 0], vectors[row, 1], vectors[row, 2] = a


@inner_loop
def times(a: Triple, factor: float) -> Triple:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inner_loop
def plus(a: Triple, b: Triple, factor: float) -> Triple:
    """`a`, and `factor` times `b`."""
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


@inner_loop
def inner(a: Triple, b: Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inner_loop
def crossed(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inner_loop
def rotated(rotation: Floats, a: Triple) -> Triple:
    x, y, z = triple(rotation, 0), triple(rotation, 1), triple(rotation, 2)
    return inner(x, a), inner(y, a), inner(z, a)


@inner_loop
def rotated_back(rotation: Floats, a: Triple) -> Triple:
    x, y, z = triple(rotation, 0), triple(rotation, 1), triple(rotation, 2)
    return plus(plus(times(x, a[0]), y, a[1]), z, a[2])
