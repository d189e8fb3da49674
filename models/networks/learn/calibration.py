"""How large `radius95_m` must be, going by the trials."""

import numpy as np

from rigd.models.networks.belief import position_and_spread
from rigd.models.networks.learn.floor import Floor
from rigd.models.networks.learn.trials import Trained, Trials

_COVERAGE = 0.95
# A small survey has few trials, and their luck must not promise less than this.
_MIN_FACTOR = 1.3


def radius_factor(network: Trained, trials: Trials, floor: Floor) -> float:
    """The multiple of a belief's spread that holds the truth, both on the marks and off them."""
    xy, spread_m = position_and_spread(np.exp(network.features), floor.marks_xy, floor.spacing_m)
    needed = np.linalg.norm(xy - floor.marks_xy[trials.mark], axis=1) / spread_m
    kinds = (network.answered & trials.off_mark, network.answered & ~trials.off_mark)
    factors = [np.quantile(needed[kind], _COVERAGE) for kind in kinds if kind.any()]
    return float(max([_MIN_FACTOR, *factors]))
