"""How large `radius95_m` must be, going by the trials."""

import numpy as np

from rigd.models.fingerprinting.belief import position_and_spread
from rigd.models.learning.floor import Floor
from rigd.models.learning.trials import Trained, Trials

_COVERAGE = 0.95
# A small survey has few trials, and their luck must not promise less than this.
_MIN_FACTOR = 1.4
# For a network that no trial had the sensors for, such as MI-FRM when they were surveyed apart.
_UNTRIED_FACTOR = 2.5


def radius_factor(network: Trained, trials: Trials, floor: Floor) -> float:
    """The multiple of a belief's spread that holds the truth, wherever the rig may stand."""
    if not network.answered.any():
        return _UNTRIED_FACTOR
    xy, spread_m = position_and_spread(np.exp(network.features), floor.marks_xy, floor.spacing_m)
    needed = np.linalg.norm(xy - floor.marks_xy[trials.mark], axis=1) / spread_m
    weights = np.where(trials.off_mark, floor.openness, 1 - floor.openness) * network.answered
    factor = np.quantile(needed, _COVERAGE, weights=weights, method="inverted_cdf")
    return max(float(factor), _MIN_FACTOR)
