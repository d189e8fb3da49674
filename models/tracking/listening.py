"""What each moment's Wi-Fi adds to the belief over a level map's places."""

import numpy as np

from rigd.models.arrays import Floats
from rigd.models.coarse.level_map import LevelMap
from rigd.models.coarse.settings import LEVEL_MAP
from rigd.models.tracking.settings import LISTENING


class Listener:
    """It learns how far each transmitter's power has drifted, and how well the map still fits."""

    def __init__(self, level_map: LevelMap) -> None:
        self._map = level_map
        self._last_dbm = np.full(level_map.mean_dbm.shape[1:], np.nan)
        self._drift_db = np.zeros((len(self._last_dbm), 1))
        self._misfit: float | None = None

    @property
    def doubt(self) -> float:
        """By how much the readings stray more than the survey's did, as they do off its path."""
        return float(max((self._misfit or 0) / LISTENING.usual_misfit, 1) ** LISTENING.doubt_power)

    def is_news(self, levels_dbm: Floats) -> bool:
        """A standing rig hears the same fading over and over, which must count only once."""
        change = self._map.misfit(levels_dbm - self._last_dbm)
        change = change[np.isfinite(change)]
        return not len(change) or bool(change.mean() > LISTENING.least_change)

    def log_likelihood(self, levels_dbm: Floats, step_s: float) -> Floats:
        """By place. Readings that overlap share their worth."""
        worth = min(step_s, LEVEL_MAP.window_s) / LISTENING.independent_s
        return worth * self._map.log_likelihood(levels_dbm - self._drift_db)

    def learn(self, levels_dbm: Floats, belief: Floats, step_s: float) -> None:
        """From a reading, and the belief that it has led to."""
        self._last_dbm, heard = levels_dbm, np.isfinite(levels_dbm[:, 0])
        errors_db = (levels_dbm - self._drift_db)[heard] - self._map.mean_dbm[:, heard]
        misfit = float(
            belief @ np.minimum(self._map.misfit(errors_db), LISTENING.most_misfit).mean(1)
        )
        step_s = min(step_s, LEVEL_MAP.window_s)
        before = misfit if self._misfit is None else self._misfit
        self._misfit = before + (misfit - before) * step_s / LISTENING.misfit_s
        gain_db = self._map.gain_db(errors_db).clip(
            -LISTENING.most_drift_db, LISTENING.most_drift_db
        )
        self._drift_db[heard, 0] += belief @ gain_db * step_s / LISTENING.drift_s
