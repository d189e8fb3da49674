"""Carry a pose's matches into the next pictures by optical flow, which costs less than matching."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from rigd.models.arrays import Floats, Ints, Mask, rank_by, wrap
from rigd.models.observation import View, Views
from rigd.models.vision.features.corners import Features
from rigd.models.vision.features.cylinder import working_size
from rigd.models.vision.landmark_map import LandmarkMap
from rigd.models.vision.localizing.pose import Fit, Pose, refine
from rigd.models.vision.localizing.search import Registration

_WIDTH = 304  # the scale that tracking decodes anyway
_MOST_A_VIEW = 40
_LEAST_KEPT, _LEAST_KEPT_SHARE = 30, 0.5
_WINDOW, _LEVELS = (11, 11), 3
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)
_FROM_GUESS = cv2.OPTFLOW_USE_INITIAL_FLOW


@dataclass(frozen=True)
class Carried:
    """Landmarks, and where they lie in these views."""

    views: Views
    heading: float
    features: Features
    landmark: Ints
    steps: int = 0  # since they were matched to the map; each adds a little drift

    @classmethod
    def of(cls, landmark_map: LandmarkMap, views: Views, registration: Registration) -> "Carried":
        inliers = registration.inliers[
            np.isfinite(landmark_map.landmarks.sigma[registration.inliers.landmark])
        ]
        features = registration.query.features[inliers.feature]
        best = rank_by(features.view, inliers.similarity) < _MOST_A_VIEW
        return cls(views, registration.pose.heading, features[best], inliers.landmark[best])


def carry(
    landmark_map: LandmarkMap, carried: Carried, views: Views, guess: Pose
) -> tuple[Carried, Fit] | None:
    """None unless the same cameras see most of the landmarks again, all from one pose."""
    if [view and view.size for view in views] != [view and view.size for view in carried.views]:
        return None
    features = carried.features
    pixel, found = features.pixel.copy(), np.zeros(len(features), bool)
    for index, (before, after) in enumerate(zip(carried.views, views, strict=True)):
        rows = features.view == index
        if before and after and rows.any():
            turn_px = landmark_map.rig.lens[index, 0] * wrap(guess.heading - carried.heading)
            pixel[rows], found[rows] = _flow(before, after, features.pixel[rows], float(turn_px))
    needed = max(_LEAST_KEPT, _LEAST_KEPT_SHARE * len(features))
    if found.sum() < needed:
        return None
    features, landmark = replace(features, pixel=pixel)[found], carried.landmark[found]
    fit = refine(
        guess, landmark_map.rig.rays(features), landmark_map.landmarks[landmark], (8, 4, 2)
    )
    if fit.inliers.sum() < needed:
        return None
    kept = features[fit.inliers], landmark[fit.inliers]
    return Carried(views, fit.pose.heading, *kept, carried.steps + 1), fit


def _flow(before: View, after: View, pixel: Floats, turn_px: float) -> tuple[Floats, Mask]:
    first, second = before.grey(_WIDTH), after.grey(_WIDTH)
    shrink = round(before.size[0] / first.shape[1])
    scale = before.size[0] / shrink / working_size(before.size)[0]
    centre = np.array(before.size) / shrink / 2 - 0.5
    start = (pixel * scale + centre).astype(np.float32)
    expected = start + np.array([turn_px * scale, 0], np.float32)
    end, found, _ = cv2.calcOpticalFlowPyrLK(
        first, second, start, expected, None, None, _WINDOW, _LEVELS, _STOP, _FROM_GUESS
    )
    return (end - centre) / scale, found.ravel() > 0
