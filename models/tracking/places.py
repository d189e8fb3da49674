"""The filter's coarse part: a belief over the marks and the rig's way of going, along the ways."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from rigd.models.arrays import Floats
from rigd.models.estimate import Estimate
from rigd.models.fingerprinting.belief import position_and_spread
from rigd.models.tracking.settings import PLACES
from rigd.models.tracking.ways import Ways

_LONGEST_STEP_S = 10.0  # after it, the belief starts anew
_STANDING_SHARE = 0.5


class PlaceFilter:
    """A hidden Markov model. The rig is at a mark, and stands or heads one of a few ways."""

    def __init__(self, marks_xy: Floats, ways: Ways) -> None:
        self._marks_xy, self._spacing_m = marks_xy.astype(float), ways.spacing_m
        self._rates = _rates(marks_xy, ways)
        self._fastest = float(-self._rates.diagonal().min())
        going = np.full(PLACES.headings, (1 - _STANDING_SHARE) / PLACES.headings)
        self._anywhere = np.outer(
            [*going, _STANDING_SHARE], np.full(len(marks_xy), 1 / len(marks_xy))
        )
        self._belief, self._time_s = self._anywhere, -np.inf

    def place(self, time_s: float, belief: Floats) -> None:
        """Where a fine fix has found the rig."""
        self._belief, self._time_s = self._anywhere * belief * len(belief), time_s

    def update(self, time_s: float, measured: Estimate) -> Estimate:
        """A coarse estimate, joined with all before it."""
        if measured.belief is None or measured.radius95_m is None:
            return measured
        step_s = max(time_s - self._time_s, 0)
        # A belief's error lasts, so old ones fade: together they never count as more than a few.
        kept = np.exp(-step_s / PLACES.memory_s)
        worth = min((1 - kept) * PLACES.beliefs_worth, 1)
        predicted = self._predicted(step_s)
        before = predicted.sum(0)
        likelihood = (measured.belief + 1e-6 / len(before)) ** worth
        belief = predicted * np.maximum(before, 1e-30) ** (kept - 1) * likelihood
        self._belief, self._time_s = belief / belief.sum(), time_s
        by_mark = self._belief.sum(0).astype(np.float32)
        beliefs = np.stack([by_mark, measured.belief])
        places, spreads = position_and_spread(beliefs, self._marks_xy, self._spacing_m)
        share = max(spreads[0] / spreads[1], PLACES.least_radius_share)
        x, y = places[0].tolist()
        return replace(measured, xy=(x, y), radius95_m=measured.radius95_m * share, belief=by_mark)

    def _predicted(self, step_s: float) -> Floats:
        if step_s > _LONGEST_STEP_S:
            return self._anywhere
        belief, steps = self._belief.ravel(), int(step_s * self._fastest) + 1
        for _ in range(steps):
            belief = belief + step_s / steps * (self._rates @ belief)
        carried_off = PLACES.carried_off_rate * step_s
        return (1 - carried_off) * belief.reshape(
            self._anywhere.shape
        ) + carried_off * self._anywhere


def _rates(marks_xy: Floats, ways: Ways) -> sparse.csr_array:
    """(to, from), a second. States go by way of going, with standing last, then by mark."""
    marks, count = len(marks_xy), PLACES.headings
    step = (marks_xy[ways.end] - marks_xy[ways.start]) @ [1, 1j]
    moves = []
    for heading in np.arange(count) * 2 * np.pi / count:
        along = np.maximum(np.cos(np.angle(step) - heading), 0) ** 4 * ways.weight
        share = along / np.maximum(np.bincount(ways.start, along, marks), 0.3)[ways.start]
        rate = share * PLACES.speed_m_s / np.maximum(np.abs(step), PLACES.least_step_m)
        moves.append(sparse.coo_array((rate, (ways.end, ways.start)), (marks, marks)))
    changes = np.zeros((count + 1, count + 1))
    for side in (-1, 1):
        changes[:count, :count] += np.roll(np.eye(count), side, 0) * PLACES.turn_rate / 2
    changes[count, :count], changes[:count, count] = PLACES.stop_rate, PLACES.stop_rate / count
    rates = sparse.block_diag([*moves, sparse.coo_array((marks, marks))])
    rates = rates + sparse.kron(changes, sparse.eye_array(marks))
    return sparse.csr_array(rates - sparse.diags_array(np.asarray(rates.sum(0)).ravel()))
