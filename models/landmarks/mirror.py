"""Notice a floor plan whose y runs the wrong way, as it does in a drawing's pixels.

Marks in one row would still fit each other, and give fine fixes on the wrong side of that row.
"""

from itertools import combinations

import numpy as np

from rigd.models.landmarks.arrays import norm, wrap
from rigd.models.landmarks.reconstruction import Reconstruction
from rigd.models.landmarks.triangulation import MIN_BASELINE_M

_STATIONS, _NEIGHBOURS = 12, 4
_ANGLE_SLACK = np.radians(12.0)
_LEAST_VOTES, _LEAST_LEAD = 4, 3.0


def is_mirrored(work: Reconstruction) -> bool:
    """Whether, seen from a station, its neighbours mostly lie the other way round than typed."""
    xy, votes = work.priors.stations.xy, np.zeros(2)
    for station in range(0, len(xy), -(-len(xy) // _STATIONS)):
        offsets = xy - xy[station]
        nearest = np.argsort(norm(offsets), kind="stable")
        nearest = nearest[norm(offsets[nearest]) > MIN_BASELINE_M][:_NEIGHBOURS]
        bearings = [
            (seen, np.arctan2(offsets[other, 1], offsets[other, 0]))
            for other in nearest.tolist()
            if (seen := work.bearing_seen(station, other)) is not None
        ]
        for first, second in combinations(np.array(bearings), 2):
            seen, typed = second - first
            fits = np.abs(wrap(seen + np.array([-typed, typed]))) < _ANGLE_SLACK
            votes += fits & ~fits[::-1]
    as_typed, mirrored = votes
    return bool(mirrored >= max(_LEAST_VOTES, _LEAST_LEAD * as_typed))
