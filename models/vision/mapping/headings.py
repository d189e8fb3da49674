"""Choose the moves between keyframes that can be trusted, and set the headings by them.

Two rooms with the same lockers and tiles give a convincing move that never happened. Such a move
is weaker than a keyframe's real ones, and seldom points where the typed positions say it should.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from rigd.models.arrays import Floats, Ints, Mask, norm, rank_by, wrap
from rigd.models.vision.geometry.settings import TWO_VIEW
from rigd.models.vision.mapping.settings import ALIGNMENT


def strongest(pairs: Ints, strength: Floats) -> Mask:
    """The pairs that are among the best few of one of their keyframes."""
    ends, both = pairs.ravel(), np.repeat(strength, 2)
    best = np.zeros(ends.max() + 1)
    np.maximum.at(best, ends, both)
    leading = (rank_by(ends, both) < ALIGNMENT.moves_per_keyframe).reshape(-1, 2).any(1)
    chosen: Mask = leading & (strength >= ALIGNMENT.min_share_of_best * best[pairs].min(1))
    return chosen


def fit_headings(xy: Floats, heading: Floats, pairs: Ints, seen: Floats) -> tuple[Floats, Mask]:
    """Corrections to the headings, and the pairs that agree with them.

    `seen` holds the bearing of the second keyframe from the first, in the frame of each.
    """
    a, b = pairs.T
    baseline = xy[b] - xy[a]
    bearing, length = np.arctan2(baseline[:, 1], baseline[:, 0]), norm(baseline)
    each = sparse.eye_array(len(heading), format="csr")
    design = sparse.vstack([each[b] - each[a], each[a], each]).tocsr()
    turn = seen[:, 0] - seen[:, 1] - heading[b] + heading[a]
    wanted = wrap(np.concatenate([turn, bearing - seen[:, 0] - heading[a], 0 * heading]))
    apart = length > TWO_VIEW.min_baseline_m
    blur = np.where(apart, 0.02 + 0.05 / np.maximum(length, TWO_VIEW.min_baseline_m), 10.0)
    sigma = np.concatenate([np.full(len(a), 0.02), blur, np.full(len(heading), 0.2)])
    weights = sigma**-2
    for softness in (8, 4, 2, 1, 1, 1):
        weighted = design.T * weights
        corrections: Floats = spsolve((weighted @ design).tocsc(), weighted @ wanted)
        errors = np.abs(design @ corrections - wanted)
        weights = 1 / (sigma**2 + (errors / softness) ** 2)
    turn_error, bearing_error = errors[: 2 * len(a)].reshape(2, -1)
    sidestep = bearing_error * length
    usual = max(float(np.median(sidestep[apart])), 0.02) if apart.any() else 0.0
    aimed = sidestep < ALIGNMENT.max_sidestep_medians * usual + ALIGNMENT.bearing_slack_rad * length
    return corrections, (turn_error < ALIGNMENT.max_turn_error_rad) & (aimed | ~apart)
