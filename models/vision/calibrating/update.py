"""The filter's update by matched landmarks, over a sound rig and every fault at once.

Each fault is a Gaussian jump of the state, so the matches give its likelihood and its posterior in
closed form. Their mixture, as one Gaussian, is the new state: where the matches can't tell two
faults apart, it spans both.
"""

from dataclasses import dataclass, replace

import numpy as np

from rigd.models.arrays import Floats, Ints
from rigd.models.vision.calibrating.faults import Jumps, jumps, scatter_covariance
from rigd.models.vision.calibrating.linearization import Linearization
from rigd.models.vision.calibrating.settings import UPDATE
from rigd.models.vision.geometry.state import POSE, State
from rigd.models.vision.localizing.refinement import Fit


@dataclass(frozen=True)
class Update:
    state: State
    fit: Fit
    log_likelihood: float  # to compare wirings on the same matches
    fault_chance: float
    rays_moved: float  # by the twist and the cameras: the most, in standard deviations


def update(
    prior: State, about: State, linear: Linearization, scales: tuple[float, ...], hazard: float
) -> Update:
    """One step for each scale of the Cauchy loss. `hazard` scales the faults' chances."""
    cameras, start = len(prior.base), about.mean - prior.mean
    # Shaking and the map's own errors move each picture as a whole.
    total = prior.covariance + scatter_covariance(cameras, UPDATE.each_picture)
    at_prior, step = linear.errors - linear.change(start), start
    # Matches close together share their errors.
    crowd = np.bincount(linear.cells)[linear.cells]
    trust = 1 / (UPDATE.inflation**2 * (1 + UPDATE.cell_correlation * (crowd - 1)))
    squared = (linear.errors**2).sum(0)
    trust /= 1 + UPDATE.lone_inflation * loneness(
        np.bincount(linear.camera[squared < scales[0] ** 2], minlength=1)
    )
    for scale in scales:
        weights = trust / (1 + squared / scale**2)
        information, pull = linear.normal_equations(at_prior, weights)
        system = np.eye(len(total)) + information @ total
        solved = np.linalg.solve(system, np.column_stack([information, pull]))
        mixture = _Mixture(solved[:, :-1], solved[:, -1], jumps(cameras) if hazard else (), hazard)
        step = total @ mixture.residual + mixture.jump
        squared = ((at_prior + linear.change(step)) ** 2).sum(0)
    shift, covariance = mixture.posterior(prior.covariance)
    state = replace(prior, mean=prior.mean + shift, covariance=covariance)
    misfit = weights @ (at_prior**2).sum(0) - pull @ total @ solved[:, -1]
    likelihood = mixture.log_gain - (misfit + np.linalg.slogdet(system)[1]) / 2
    moved = linear.change(np.r_[np.zeros(POSE.stop), (shift - start)[POSE.stop :]])
    fit = Fit(state.pose, squared, covariance[POSE, POSE])
    return Update(state, fit, likelihood, mixture.fault_chance, np.abs(moved).max(initial=0))


def loneness(counts: Ints) -> float:
    """From 1 where one camera has all the matches, down to 0 where another has enough."""
    return max(1 - float(counts.sum() - counts.max()) / UPDATE.company, 0)


class _Mixture:
    """`information` and `pull` are the matches', on a jump that the prior does not allow for."""

    def __init__(
        self, information: Floats, pull: Floats, faults: tuple[Jumps, ...], hazard: float
    ) -> None:
        self._information, self._faults = information, faults
        self._spreads, self._jumps, gains = [], [], [np.zeros(1)]
        for group in faults:
            rows = group.rows
            precision = np.eye(rows.shape[1]) + rows @ information @ rows.mT
            spread, drawn = np.linalg.inv(precision), rows @ pull
            size = (spread @ drawn[..., None])[..., 0]
            evidence = ((size * drawn).sum(1) - np.linalg.slogdet(precision)[1]) / 2
            gains.append(evidence + np.log(group.chance * hazard**group.order))
            self._spreads.append(spread)
            self._jumps.append((size[:, None] @ rows)[:, 0])
        every = np.concatenate(gains)
        self.log_gain = float(np.logaddexp.reduce(every))
        self._chances = [np.exp(gain - self.log_gain) for gain in gains[1:]]
        self.fault_chance = 1 - float(np.exp(-self.log_gain))
        self.jump = np.zeros(len(pull))
        for chance, jump in zip(self._chances, self._jumps, strict=True):
            self.jump += chance @ jump
        self._pull, self.residual = pull, pull - information @ self.jump

    def posterior(self, prior: Floats) -> tuple[Floats, Floats]:
        """The shift of the mean, and the covariance, of what outlasts this frame set."""
        absorbed = self._information @ prior
        covariance, shift = prior - prior @ absorbed, np.zeros(len(prior))
        parts = zip(self._faults, self._chances, self._jumps, self._spreads, strict=True)
        for group, chance, jump, spread in parts:
            if len(live := np.flatnonzero(chance > UPDATE.negligible_chance)):
                lasts, rows, chance = group.lasts[live, None], group.rows[live], chance[live]
                shifts = lasts * jump[live] - jump[live] @ absorbed
                rows = lasts[..., None] * rows - rows @ absorbed
                within = (chance[:, None, None] * spread[live] @ rows).reshape(-1, len(prior))
                covariance += rows.reshape(within.shape).T @ within + shifts.T * chance @ shifts
                shift += chance @ shifts
        covariance -= np.outer(shift, shift)
        return prior @ self._pull + shift, (covariance + covariance.T) / 2
