"""Each transmitter's levels, smoothed over the floor by a Gaussian process."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve, eigh
from scipy.optimize import minimize

from rigd.models.coarse.settings import RADIO_MAP
from rigd.models.fingerprinting.lite import Floats
from rigd.models.learning.floor import Floor
from rigd.models.learning.settings import TRIALS

Array = NDArray[np.float64]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class RadioMap:
    """What each blend of each transmitter's levels should be at each mark."""

    blend: Floats  # (levels, blends)
    mean: Floats  # (transmitters, blends, marks)
    deviation: Floats  # the same shape
    mean_without: Floats  # (asked marks, transmitters, blends, marks): had that mark been skipped

    def moved(
        self,
        levels_dbm: Floats,
        mark: Indices,
        to: Indices,
        share: Floats,
        rng: np.random.Generator,
    ) -> Floats:
        """(samples, transmitters, levels) as they might be a `share` of the way to mark `to`."""
        mean = self.mean[..., mark] + share * (self.mean[..., to] - self.mean[..., mark])
        drawn = rng.normal(mean, self.deviation[..., mark]).transpose(2, 0, 1)
        moved, mapped = levels_dbm.copy(), slice(len(self.blend))
        # What the blends do not hold comes from a stranger, so that it tells nothing.
        strangers = rng.permutation(levels_dbm[..., mapped])
        start = np.where(np.isnan(strangers + moved[..., mapped]), moved[..., mapped], strangers)
        moved[..., mapped] = start + (drawn - start @ self.blend) @ np.linalg.pinv(self.blend)
        return moved


def fit_radio_map(levels_dbm: Floats, floor: Floor, asked: Indices | None = None) -> RadioMap:
    """From (marks, transmitters, levels), NaN where a transmitter was not heard."""
    asked = np.empty(0, np.intp) if asked is None else asked
    heard = np.isfinite(levels_dbm[..., 0]).T
    mapped = np.flatnonzero(heard.any(1))
    blend = _steadiest_blends(levels_dbm[:, mapped], floor)
    blended = (levels_dbm @ blend).T
    mean = np.zeros((len(heard), blend.shape[1], floor.marks), np.float32)
    deviation = np.ones_like(mean)
    mean_without = np.zeros((len(asked), *mean.shape), np.float32)
    for which in range(blend.shape[1]):
        shape = _likeliest_kernel(blended[which, mapped], floor)
        kernel, noise = _kernel(shape, floor.distances, floor.same_room)
        drift = (TRIALS.drift_db * blend[:, which].sum()) ** 2
        for at in mapped:
            smooth, variance, shifts = _smoothed(blended[which, at], kernel, noise, asked)
            maps = np.vstack([smooth, smooth + shifts])
            # Beyond a transmitter's range, its edge says more than its average does.
            maps[:, ~heard[at]] = maps @ floor.neighbours(1, heard[at])[~heard[at]].T
            mean[at, which], mean_without[:, at, which] = maps[0], maps[1:]
            deviation[at, which] = np.sqrt(variance + noise + drift)
    return RadioMap(blend.astype(np.float32), mean, deviation, mean_without)


def _steadiest_blends(levels_dbm: Floats, floor: Floor) -> Array:
    """The sums of levels that differ most over the floor and least between neighbouring marks."""
    across, between = [], []
    for levels in levels_dbm.transpose(1, 0, 2).astype(np.float64):
        heard = np.isfinite(levels[:, 0])
        near = floor.neighbours(0.6, heard)[heard][:, heard]
        first, second = np.nonzero(near > 0.5 * near.max(1, keepdims=True))
        across.append(levels[heard] - levels[heard].mean(0))
        between.append((levels[heard][first] - levels[heard][second]) / np.sqrt(2))
    spread, steps = np.concatenate(across), np.concatenate(between)
    # The fewer the marks, the more each level is just taken to be noisy by itself.
    unexplained = TRIALS.drift_db**2 + (1 + 20 / len(spread)) * np.eye(spread.shape[1])
    _, blends = eigh(spread.T @ spread / len(spread), steps.T @ steps / len(steps) + unexplained)
    return np.asarray(blends[:, ::-1][:, : RADIO_MAP.blends])


def _kernel(shape: Array, distances: Array, same_room: NDArray[np.bool_]) -> tuple[Array, float]:
    """The covariance between marks (Matérn 3/2, loosened by walls) and the noise's variance."""
    size, length, noise, room_step, wall = np.exp(shape)
    scaled = np.sqrt(3) * distances / length
    smooth = size**2 * (1 + scaled) * np.exp(-scaled)
    return np.where(same_room, smooth + room_step**2, smooth / (1 + wall)) + 25, noise**2


def _likeliest_kernel(values: Array, floor: Floor) -> Array:
    """One kernel for all (transmitters, marks), judged on a patch round each one's median mark."""
    usual, patches = np.log(RADIO_MAP.usual_kernel), []
    for row in values:
        heard = np.flatnonzero(np.isfinite(row))
        middle = heard[np.argsort(row[heard])[len(heard) // 2]]
        patch = heard[np.argsort(floor.distances[middle, heard])[: RADIO_MAP.max_marks_for_kernel]]
        pairs = np.ix_(patch, patch)
        patches.append(
            (row[patch] - row[patch].mean(), floor.distances[pairs], floor.same_room[pairs])
        )

    def surprise(shape: Array) -> float:
        total = ((shape - usual) ** 2).sum()
        for centred, distances, same_room in patches:
            kernel, noise = _kernel(shape, distances, same_room)
            factor = cho_factor(kernel + noise * np.eye(len(kernel)))
            total += centred @ cho_solve(factor, centred) / 2 + np.log(np.diag(factor[0])).sum()
        return float(total)

    bounds = np.stack([usual - 2, usual + 2], axis=1)
    return np.asarray(minimize(surprise, usual, bounds=bounds, tol=1e-4).x)


def _smoothed(
    values: Array, kernel: Array, noise: float, asked: Indices
) -> tuple[Array, Array, Array]:
    """The map, its variance, and how it shifts without each of the asked marks."""
    heard = np.isfinite(values)
    centre = values[heard].mean()
    precision = np.linalg.inv(kernel[heard][:, heard] + noise * np.eye(heard.sum()))
    influence = precision @ kernel[heard]
    centred = values[heard] - centre
    shifts = np.zeros_like(kernel)
    shifts[heard] = -influence * (precision @ centred / np.diag(precision))[:, None]
    variance = np.diag(kernel) - (influence * kernel[heard]).sum(0)
    return centre + centred @ influence, variance, shifts[asked]
