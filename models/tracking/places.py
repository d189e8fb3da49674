"""The filter's coarse part: a belief over places and the rig's way of going, along the ways."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from rigd.models.arrays import Floats
from rigd.models.coarse.level_map import LevelMap, latest_levels
from rigd.models.coarse.settings import LEVEL_MAP
from rigd.models.estimate import Estimate
from rigd.models.fingerprinting.belief import position_and_spread
from rigd.models.observation import Radio
from rigd.models.tracking.listening import Listener
from rigd.models.tracking.settings import LISTENING, PLACES
from rigd.models.tracking.ways import Ways, with_trails

_LONGEST_STEP_S = 10.0  # after it, the belief starts anew


class PlaceFilter:
    """A hidden Markov model. The rig is at a place, and stands or has one of a few velocities.

    The places are the marks and, where the survey was walked, those of the level map.
    """

    def __init__(self, marks_xy: Floats, ways: Ways, level_map: LevelMap | None = None) -> None:
        self._marks_xy, self._spacing_m = marks_xy.astype(float), ways.spacing_m
        self._level_map, self._listener = level_map, level_map and Listener(level_map)
        self._xy = (level_map.xy if level_map else marks_xy).astype(np.float64)
        self._mark = np.r_[: len(marks_xy), KDTree(marks_xy).query(self._xy[len(marks_xy) :])[1]]
        self._rates = _rates(self._xy, with_trails(ways, self._xy) if level_map else ways)
        self._fastest = float(-self._rates.diagonal().min())
        going = self._rates.shape[0] // len(self._xy) - 1
        shares = [(1 - PLACES.standing_share) / going] * going + [PLACES.standing_share]
        self._anywhere: Floats = np.outer(shares, np.full(len(self._xy), 1 / len(self._xy)))
        self._belief, self._time_s = self._anywhere, -np.inf

    def place(self, time_s: float, belief: Floats) -> None:
        """Where a fine fix has found the rig, by mark."""
        self._belief = self._anywhere * belief[self._mark] / belief[self._mark].mean()
        self._time_s = time_s

    def update(self, time_s: float, measured: Estimate, radio: Radio | None = None) -> Estimate:
        """A coarse estimate and its packets, joined with all before them."""
        if measured.belief is None or measured.radius95_m is None:
            return measured
        step_s, self._time_s = max(time_s - self._time_s, 0), time_s
        by_mark = np.log(measured.belief + 1e-6 / len(measured.belief))[self._mark]
        levels_dbm = latest_levels(radio, self._level_map.layout) if self._level_map else None
        if self._listener and levels_dbm is not None and np.isfinite(levels_dbm).any():
            # The networks have heard the same packets, and make less of them.
            seen = by_mark * bool(measured.used_cameras)
            return self._listening(self._listener, levels_dbm, seen, step_s, measured)
        self._advance(step_s, PLACES.memory_s, by_mark, 0 * by_mark)
        belief = self._by_mark()
        beliefs = np.stack([belief, measured.belief])
        places, spreads = position_and_spread(beliefs, self._marks_xy, self._spacing_m)
        share = max(spreads[0] / spreads[1], PLACES.least_radius_share)
        x, y = places[0].tolist()
        return replace(measured, xy=(x, y), radius95_m=measured.radius95_m * share, belief=belief)

    def _listening(
        self,
        listener: Listener,
        levels_dbm: Floats,
        seen: Floats,
        step_s: float,
        measured: Estimate,
    ) -> Estimate:
        if listener.is_news(levels_dbm) or step_s > _LONGEST_STEP_S:
            heard = listener.log_likelihood(levels_dbm, step_s)
            self._advance(step_s, LISTENING.memory_s, seen, heard)
            listener.learn(levels_dbm, self._belief.sum(0), step_s)
        # A reading is of where the rig was in the middle of its window.
        now = self._predicted(LEVEL_MAP.window_s / 2).sum(0).astype(np.float32)
        place, spread_m = position_and_spread(now, self._xy, LISTENING.reach_m)
        x, y = place.tolist()
        radius_m = float(spread_m) * LISTENING.radius_factor
        radius_m = max(radius_m, min(radius_m * listener.doubt, LISTENING.unknown_m))
        return replace(measured, xy=(x, y), radius95_m=radius_m, belief=self._by_mark())

    def _advance(self, step_s: float, memory_s: float, believed: Floats, heard: Floats) -> None:
        """By the logarithms of the networks' belief, and of the levels' likelihood."""
        # A belief's error lasts, so old ones fade: together they never count as more than a few.
        kept = np.exp(-step_s / memory_s)
        evidence = min((1 - kept) * PLACES.beliefs_worth, 1) * believed + heard
        predicted = self._predicted(step_s)
        fading = np.maximum(predicted.sum(0), 1e-30) ** (kept - 1)
        belief = predicted * fading * np.exp(np.maximum(evidence - evidence.max(), -100))
        self._belief = belief / belief.sum()

    def _by_mark(self) -> Floats:
        return np.bincount(self._mark, self._belief.sum(0)).astype(np.float32)

    def _predicted(self, step_s: float) -> Floats:
        if step_s > _LONGEST_STEP_S:
            return self._anywhere
        belief, steps = self._belief.ravel(), int(step_s * self._fastest) + 1
        for _ in range(steps):
            belief = belief + step_s / steps * (self._rates @ belief)
        carried_off = PLACES.carried_off_rate * step_s
        stayed: Floats = (1 - carried_off) * belief.reshape(self._anywhere.shape)
        return stayed + carried_off * self._anywhere


def _rates(xy: Floats, ways: Ways) -> sparse.csr_array:
    """(to, from), a second. States go by speed and heading, with standing last, then by place."""
    places, headings, speeds = len(xy), PLACES.headings, len(PLACES.speeds_m_s)
    step = (xy[ways.end] - xy[ways.start]) @ [1, 1j]
    moves = []  # at 1 m/s
    for heading in np.arange(headings) * 2 * np.pi / headings:
        along = np.maximum(np.cos(np.angle(step) - heading), 0) ** 4 * ways.weight
        share = along / np.maximum(np.bincount(ways.start, along, places), 0.3)[ways.start]
        rate = share / np.maximum(np.abs(step), PLACES.least_step_m)
        moves.append(sparse.coo_array((rate, (ways.end, ways.start)), (places, places)))
    turns = np.roll(np.eye(headings), 1, 0) * PLACES.turn_rate / 2
    changes = np.kron(np.eye(speeds), turns)
    changes += np.kron(np.eye(speeds, k=1), np.eye(headings)) * PLACES.speed_rate
    changes = np.pad(changes + changes.T, (0, 1))
    changes[-1, :headings], changes[:headings, -1] = PLACES.speed_rate, PLACES.speed_rate / headings
    going = sparse.kron(np.diag(PLACES.speeds_m_s), sparse.block_diag(moves), "coo")
    rates = sparse.block_diag([going, sparse.coo_array((places, places))], "csr")
    rates = rates + sparse.kron(changes, sparse.eye_array(places), "csr")
    return sparse.csr_array(rates - sparse.diags_array(np.asarray(rates.sum(0)).ravel()))
