"""How large `radius95_m` must be, going by the trials."""

import numpy as np
from numpy.typing import NDArray

from rigd.models.fingerprinting.belief import position_and_spread
from rigd.models.fingerprinting.description import Position
from rigd.models.learning.floor import Floor
from rigd.models.learning.settings import RADIUS
from rigd.models.learning.trials import Answers, Trials


def errors_and_spreads_m(
    answers: Answers, trials: Trials, floor: Floor, position: Position = "mean"
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Of each trial."""
    belief = np.exp(answers.log_beliefs)
    xy, spreads_m = position_and_spread(belief, floor.marks_xy, floor.spacing_m, position)
    return np.linalg.norm(xy - floor.marks_xy[trials.mark], axis=1), spreads_m


def trial_weights(answers: Answers, trials: Trials, off_mark: float) -> NDArray[np.float64]:
    """The answered trials off the marks have the share `off_mark`, and those on them the rest."""
    weights = np.zeros(len(trials.mark))
    for side, share in ((trials.off_mark, off_mark), (~trials.off_mark, 1 - off_mark)):
        asked = side & answers.answered
        weights[asked] = (share + 1e-6) / max(asked.sum(), 1)
    return weights


def radius_factor(
    answers: Answers, trials: Trials, floor: Floor, position: Position = "mean"
) -> float:
    """The multiple of a belief's spread that holds the truth, wherever the rig may stand."""
    if not answers.answered.any():
        return RADIUS.untried_factor
    errors_m, spreads_m = errors_and_spreads_m(answers, trials, floor, position)
    weights = trial_weights(answers, trials, floor.openness)
    factor = np.quantile(
        errors_m / spreads_m, RADIUS.coverage, weights=weights, method="inverted_cdf"
    )
    return max(float(factor), RADIUS.min_factor)
