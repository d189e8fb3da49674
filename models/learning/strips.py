"""Short descriptors of a picture's upright strips, fitted to what a site looks like."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from rigd.models.fingerprinting.lite import Floats
from rigd.models.learning.descent import Tensor
from rigd.models.learning.framework import tf
from rigd.models.learning.mobilenet import STRIPS

LENGTH = 64

_PER_DEPTH = 32
# How much of a change is taken to be unlike any of those shown.
_UNSEEN_CHANGE = 10


class StripProjection:
    """Two dense layers that keep what tells strips apart, and drop what a small move changes."""

    def __init__(self, depths: Sequence[NDArray[np.float16]]) -> None:
        """For each depth, (pictures, variants, STRIPS, ROWS, channels). Variant 0 is unchanged."""
        # numpy widens half precision several times as slowly.
        cells = [tf.cast(depth.reshape(-1, *depth.shape[2:]), tf.float32) for depth in depths]
        self._whitening = [_whitening(np.asarray(one).reshape(-1, one.shape[-1])) for one in cells]
        joined = self._joined(cells).numpy()
        strips = joined.reshape(*depths[0].shape[:2], STRIPS, -1)
        self._centre = strips.mean((0, 1, 2))
        across, within = (
            _covariance(strips - self._centre),
            _covariance(strips[:, 1:] - strips[:, :1]),
        )
        within += (_UNSEEN_CHANGE * np.diag(within).mean() + 1e-9) * np.eye(len(within))
        gains, axes = eigh(across, within, subset_by_index=(len(within) - LENGTH, len(within) - 1))
        self._axes = (axes / (np.abs(gains) + 0.01 * gains.mean() + 1e-9) ** 0.15).astype(
            np.float32
        )

    def __call__(self, depths: Sequence[Tensor]) -> Tensor:
        """(pictures, 1, STRIPS, LENGTH), of unit length."""
        strips = _unit((self._joined(depths) - self._centre) @ self._axes)
        return tf.reshape(strips, (-1, 1, STRIPS, LENGTH))

    def _joined(self, depths: Sequence[Tensor]) -> Tensor:
        strips = depths[0].shape[0] * STRIPS
        cells = [
            _unit((tf.reshape(depth, (-1, len(centre))) - centre) @ axes)
            for depth, (centre, axes) in zip(depths, self._whitening, strict=True)
        ]
        return _unit(tf.concat([tf.reshape(cell, (strips, -1)) for cell in cells], axis=1))


def _whitening(cells: Floats) -> tuple[Floats, Floats]:
    """The centre and the main axes, half whitened."""
    centre = cells.mean(0)
    covariance = _covariance(cells - centre)
    deviation = np.sqrt(np.diag(covariance))
    deviation += 0.1 * deviation.mean() + 1e-6
    strongest = max(len(centre) - _PER_DEPTH, 0), len(centre) - 1
    variances, axes = eigh(covariance / np.outer(deviation, deviation), subset_by_index=strongest)
    variances = np.abs(variances)
    scale = deviation[:, None] * (variances + 0.01 * variances.mean() + 1e-9) ** 0.25
    return centre, (axes / scale).astype(np.float32)


def _covariance(centred: Floats) -> NDArray[np.float64]:
    rows = centred.reshape(-1, centred.shape[-1])
    return (rows.T @ rows).astype(np.float64) / len(rows)


def _unit(rows: Tensor) -> Tensor:
    return rows * tf.math.rsqrt(tf.reduce_sum(rows * rows, axis=1, keepdims=True) + 1e-6)
