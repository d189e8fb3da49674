"""Notice a floor plan whose y runs the wrong way, as it does in a drawing's pixels.

Each row of marks would still fit in itself, and give fine fixes on its wrong side. It takes more
than one row to tell.
"""

from itertools import combinations

import numpy as np

from rigd.models.arrays import wrap
from rigd.models.vision.geometry.triangulation import MIN_BASELINE_M
from rigd.models.vision.mapping.reconstruction import Reconstruction

_KEYFRAMES, _NEIGHBOURS = 12, 4
_ANGLE_SLACK = np.radians(12.0)
_LEAST_OFF_LINE_M = 0.4  # in a nearly straight row, the tape's errors would decide
_LEAST_MARKS = 6  # among fewer, two swapped names look the same
_LEAST_VOTES, _LEAST_LEAD = 4, 3.0


def is_mirrored(work: Reconstruction) -> bool:
    """Whether, seen from a keyframe, its neighbours mostly lie the other way round than typed."""
    keyframes, votes = work.priors.typed, np.zeros(2)
    if len(np.unique(keyframes.mark)) < _LEAST_MARKS:
        return False
    for keyframe in range(0, len(keyframes), -(-len(keyframes) // _KEYFRAMES)):
        offsets = (keyframes.xy - keyframes.xy[keyframe]) @ [1, 1j]
        nearest = np.argsort(np.abs(offsets), kind="stable")
        nearest = nearest[np.abs(offsets[nearest]) > MIN_BASELINE_M][:_NEIGHBOURS]
        neighbours = [
            (offsets[other], seen)
            for other in nearest.tolist()
            if (seen := work.bearing_seen(keyframe, other)) is not None
        ]
        for (a, seen_a), (b, seen_b) in combinations(neighbours, 2):
            between = b * a.conjugate()
            if abs(between.imag) > _LEAST_OFF_LINE_M * max(abs(a), abs(b), abs(b - a)):
                typed = np.angle(between) * np.array([1, -1])
                votes += np.abs(wrap(seen_b - seen_a - typed)) < _ANGLE_SLACK
    as_typed, mirrored = votes
    return bool(mirrored >= max(_LEAST_VOTES, _LEAST_LEAD * as_typed))
