"""Find how a camera that sees little is turned and zoomed, from all placed views together.

Half hidden by whoever pushes, it has too few matches in any one view to tell right from wrong.
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from rigd.models.arrays import Floats, Ints, unit
from rigd.models.rig_fitting.guesses import zoomed
from rigd.models.rig_fitting.matching import Matcher
from rigd.models.rig_fitting.settings import AIMING
from rigd.models.rig_fitting.views import PlacedView
from rigd.models.vision.calibrating.faults import believed_rig
from rigd.models.vision.features.descriptors import unpack
from rigd.models.vision.geometry.rig import Rig
from rigd.models.vision.localizing.settings import SEARCH


def aimed(matcher: Matcher, rig: Rig, views: Sequence[PlacedView], cameras: Sequence[int]) -> Rig:
    """A camera stays as it is unless enough of its matches agree on a change."""
    if not cameras:
        return rig
    found = [_pairs(matcher, rig, view) for view in views]
    taken_by, pairs = (np.concatenate(column) for column in zip(*found, strict=True))
    rotation, zooms = rig.rotation.copy(), np.ones(len(rig))
    for camera in cameras:
        own = pairs[taken_by == camera] @ rig.rotation[camera]
        own = own[(own[..., 2] > np.cos(AIMING.max_off_axis_rad)).all(1)]
        if len(own) < AIMING.min_agreeing:
            continue
        seen, mapped = np.ascontiguousarray((own[..., :2] / own[..., 2:]).swapaxes(0, 1))
        similarity, agree = cv2.estimateAffinePartial2D(
            seen, mapped, ransacReprojThreshold=AIMING.tolerance_rad, maxIters=AIMING.samples
        )
        if agree.sum() < AIMING.min_agreeing:
            continue
        scale = np.hypot(*similarity[:, 0])
        if 1 / AIMING.max_zoom < scale < AIMING.max_zoom:
            agreeing = own[agree.ravel() > 0]
            turn = Rotation.align_vectors(agreeing[:, 1], unit(agreeing[:, 0] / (1, 1, scale)))[0]
            rotation[camera], zooms[camera] = rotation[camera] @ turn.as_matrix(), 1 / scale
    return replace(zoomed(rig, zooms), rotation=rotation)


def _pairs(matcher: Matcher, rig: Rig, view: PlacedView) -> tuple[Ints, Floats]:
    """Corners and landmarks that are each other's likest: the camera, and both directions."""
    state, landmarks = view.state.with_rig_of(believed_rig(rig, False)), matcher.landmarks
    registration = matcher.register(view, state, SEARCH.exact)
    query, nearby = registration.query, registration.nearby
    table = query.features.descriptor @ unpack(landmarks.descriptor[nearby.landmark]).T
    if not table.size:
        return np.zeros(0, np.intp), np.zeros((0, 2, 3))
    best, rows = table.argmax(1), np.arange(len(table))
    rows = rows[(table.argmax(0)[best] == rows) & (table[rows, best] > AIMING.min_similarity)]
    found, seen = nearby[best[rows]], query.rays[rows]
    mapped = found.towards(state.pose)
    mapped -= landmarks.inverse_depth[found.landmark, None] * seen.origin
    return query.features.view[rows], np.stack([seen.direction, unit(mapped)], axis=1)
