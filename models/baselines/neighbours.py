"""Weighted k nearest neighbours, with k chosen on the reference takes."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

_MAX_K = 8


class Neighbours:
    """Places a fingerprint among the reference takes, given its distance to each."""

    def __init__(self, distances: Array, takes_xy: Array) -> None:
        """`distances` is among the takes themselves. Each is left out in turn to choose k."""
        self._takes_xy = takes_xy
        others = np.where(np.eye(len(distances), dtype=np.bool_), np.inf, distances)
        errors_m = {
            k: float(np.linalg.norm(self._mean(others, k) - takes_xy, axis=1).mean())
            for k in range(1, min(_MAX_K, len(distances) - 1) + 1)
        }
        self._k = min(errors_m, key=errors_m.__getitem__)
        self.left_out_error_m = errors_m[self._k]

    def position(self, distances: Array) -> tuple[float, float]:
        x, y = self._mean(distances[None], self._k)[0]
        return float(x), float(y)

    def _mean(self, distances: Array, k: int) -> Array:
        nearest = np.argpartition(distances, k - 1, axis=1)[:, :k, None]
        weights = 1 / (np.take_along_axis(distances[..., None], nearest, axis=1) + 1e-9) + 1e-30
        return np.asarray((weights * self._takes_xy[nearest[..., 0]]).sum(1) / weights.sum(1))
