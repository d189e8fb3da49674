"""Smooth the survey's readings along its walks."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from rigd.models.arrays import Floats
from rigd.models.coarse.level_map import LevelMap, latest_levels
from rigd.models.coarse.settings import LEVEL_MAP
from rigd.models.fingerprinting.description import RadioLayout
from rigd.models.learning.settings import TRIALS
from rigd.models.observation import Radio, Survey
from rigd.models.pooling import spaced


def fit_level_map(survey: Survey, layout: RadioLayout) -> LevelMap:
    """The scatter is that of each reading about what the others say of its place."""
    at, radios = zip(
        *((xy, latest_levels(one, layout)) for xy, one in _moments(survey)), strict=True
    )
    readings = _Readings(np.array(at), np.array(radios))
    walked = np.vstack([survey.marks_xy, *(trail.xy for trail in survey.trails)])
    kept = spaced(walked, LEVEL_MAP.step_m)
    kept[: len(survey.marks_xy)] = True
    mean_dbm, heard = readings.smoothed(walked[kept])
    covariance = LEVEL_MAP.inflation**2 * readings.scatter() + TRIALS.drift_db**2
    covariance += LEVEL_MAP.least_noise_db**2 * np.eye(LEVEL_MAP.levels)
    heard = heard.clip(LEVEL_MAP.least_chance, 1 - LEVEL_MAP.least_chance)
    return LevelMap(layout, walked[kept], mean_dbm, heard, covariance)


def _moments(survey: Survey) -> Iterator[tuple[Floats, Radio | None]]:
    """Along the walks; and the latest take of each mark that none of them passed."""
    window_s = LEVEL_MAP.window_s
    for trail in survey.trails:
        for start_s in np.arange(trail.times_s[0], trail.times_s[-1], window_s).tolist():
            middle = np.searchsorted(trail.times_s[:-1], start_s + window_s / 2)
            yield trail.xy[middle], trail.radio(start_s, start_s + window_s)
    apart_m = KDTree(np.vstack([trail.xy for trail in survey.trails])).query(survey.marks_xy)[0]
    for visit in reversed(survey.visits):
        if apart_m[visit.mark] > LEVEL_MAP.step_m:
            yield survey.marks_xy[visit.mark], visit.radio()


class _Readings:
    def __init__(self, xy: Floats, levels_dbm: Floats) -> None:
        """However long the rig stood somewhere, one reading is kept of it."""
        kept = spaced(xy, LEVEL_MAP.same_fading_m / 2)
        self._tree, self._levels_dbm = KDTree(xy[kept]), np.nan_to_num(levels_dbm[kept])
        self._heard = np.isfinite(levels_dbm[kept, :, 0])

    def smoothed(self, xy: Floats, beyond_m: float = -1) -> tuple[Floats, Floats]:
        """By place and transmitter, the mean levels and how often it was heard."""
        count = min(LEVEL_MAP.neighbours, self._tree.n)
        apart_m, nearest = self._tree.query(xy, list(range(1, count + 1)))
        # With these tails, a place without a reading of its own takes the nearest.
        weights = (1 + (apart_m / LEVEL_MAP.smoothing_m) ** 2 / 6) ** -4 * (apart_m > beyond_m)
        heard = np.einsum("pn,pnt->pt", weights, self._heard[nearest])
        sums = np.einsum("pn,pntl->ptl", weights, self._levels_dbm[nearest])
        # Out of a transmitter's range, any stray packet is as weak as the weakest.
        weakest = self._levels_dbm.min((0, 1))
        mean_dbm = (sums + 1e-30 * weakest) / (heard[..., None] + 1e-30)
        return mean_dbm, heard / (weights.sum(1, keepdims=True) + 1e-30)

    def scatter(self) -> Floats:
        expected, heard = self.smoothed(self._tree.data, LEVEL_MAP.same_fading_m)
        errors = (self._levels_dbm - expected)[self._heard & (heard > 0)]
        scatter: Floats = errors.T @ errors / max(len(errors), 1)
        return scatter
