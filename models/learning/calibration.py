"""How large `radius95_m` must be, going by the trials."""

import numpy as np

from rigd.models.fingerprinting.belief import position_and_spread
from rigd.models.learning.floor import Floor
from rigd.models.learning.settings import RADIUS
from rigd.models.learning.trials import Trained, Trials


def radius_factor(network: Trained, trials: Trials, floor: Floor) -> float:
    """The multiple of a belief's spread that holds the truth, wherever the rig may stand."""
    if not network.answered.any():
        return RADIUS.untried_factor
    xy, spread_m = position_and_spread(np.exp(network.features), floor.marks_xy, floor.spacing_m)
    needed = np.linalg.norm(xy - floor.marks_xy[trials.mark], axis=1) / spread_m
    weights = np.where(trials.off_mark, floor.openness, 1 - floor.openness) * network.answered
    factor = np.quantile(needed, RADIUS.coverage, weights=weights, method="inverted_cdf")
    return max(float(factor), RADIUS.min_factor)
