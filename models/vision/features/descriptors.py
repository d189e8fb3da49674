"""Shorten descriptors with a projection that is learned from the survey."""

from dataclasses import dataclass, replace

import numpy as np

from rigd.models.arrays import Floats, Ints, unit
from rigd.models.compiled import Indices, Matrix32, Packed, compiled, inner_loop
from rigd.models.vision.features.corners import Features

SHORT_SIZE = 64
_PACKED_LENGTH = 160


@dataclass(frozen=True)
class Projection:
    mean: Floats
    axes: Floats  # (full size, short size)

    @classmethod
    def fit(cls, sample: Floats) -> "Projection":
        """Principal axes, partly whitened, so that a corner's shape does not drown its detail."""
        mean = sample.mean(0)
        variances, axes = np.linalg.eigh(np.cov(sample.T))
        variances, axes = variances[::-1][:SHORT_SIZE], axes[:, ::-1][:, :SHORT_SIZE]
        weights = (np.maximum(variances, 0) + 1e-4) ** -0.33
        return cls(mean.astype(np.float32), (axes * weights).astype(np.float32))

    def __call__(self, features: Features) -> Features:
        short = features.descriptor @ self.axes
        short -= self.mean @ self.axes
        return replace(features, descriptor=unit(short))


def pack(descriptors: Floats) -> Ints:
    """Unit descriptors as bytes."""
    scaled = descriptors * _PACKED_LENGTH
    packed: Ints = np.clip(np.rint(scaled, out=scaled), -127, 127, out=scaled).astype(np.int8)
    return packed


def unpack(packed: Ints) -> Floats:
    return packed * np.float32(1 / _PACKED_LENGTH)


@compiled
def similarities(descriptors: Matrix32, rows: Indices, packed: Packed, others: Indices) -> Floats:
    """Of pairs: a row of the descriptors, and one of those that are packed."""
    assert descriptors.shape[1] == packed.shape[1] == SHORT_SIZE
    products = np.empty(len(rows), np.float32)
    for pair in range(len(rows)):
        products[pair] = _product(descriptors[rows[pair]], packed[others[pair]]) / _PACKED_LENGTH
    return products


@inner_loop
def _product(descriptor: Floats, packed: Ints) -> np.float32:
    total = np.float32(0)
    for at in range(SHORT_SIZE):
        total += descriptor[at] * np.float32(packed[at])
    return total
