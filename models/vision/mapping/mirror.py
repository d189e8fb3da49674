"""Notice a floor plan whose y runs the wrong way, as it does in a drawing's pixels.

Each row of marks would still fit in itself, and give fine fixes on its wrong side. It takes more
than one row to tell.
"""

from itertools import combinations

import numpy as np

from rigd.models.arrays import wrap
from rigd.models.vision.geometry.settings import TWO_VIEW
from rigd.models.vision.mapping.settings import MIRROR
from rigd.models.vision.mapping.standing import StandingReconstruction


def is_mirrored(work: StandingReconstruction) -> bool:
    """Whether, seen from a keyframe, its neighbours mostly lie the other way round than typed."""
    keyframes, votes = work.prior.typed, np.zeros(2)
    if len(np.unique(keyframes.mark)) < MIRROR.min_marks:
        return False
    for keyframe in range(0, len(keyframes), -(-len(keyframes) // MIRROR.keyframes)):
        offsets = (keyframes.xy - keyframes.xy[keyframe]) @ [1, 1j]
        nearest = np.argsort(np.abs(offsets), kind="stable")
        nearest = nearest[np.abs(offsets[nearest]) > TWO_VIEW.min_baseline_m][: MIRROR.neighbours]
        neighbours = [
            (offsets[other], seen)
            for other in nearest.tolist()
            if (seen := work.bearing_seen(keyframe, other)) is not None
        ]
        for (a, seen_a), (b, seen_b) in combinations(neighbours, 2):
            between = b * a.conjugate()
            if abs(between.imag) > MIRROR.min_off_line_m * max(abs(a), abs(b), abs(b - a)):
                typed = np.angle(between) * np.array([1, -1])
                votes += np.abs(wrap(seen_b - seen_a - typed)) < MIRROR.slack_rad
    as_typed, mirrored = votes
    return bool(mirrored >= max(MIRROR.min_votes, MIRROR.min_lead * as_typed))
