"""How far off a pose may be, if its place is right."""

import numpy as np

from rigd.models.arrays import Floats, norm
from rigd.models.vision.geometry.state import PLANAR_BLOCK
from rigd.models.vision.landmark_map import LandmarkMap
from rigd.models.vision.localizing.search import Registration
from rigd.models.vision.localizing.settings import POSE_FIT


def covariance_of(landmark_map: LandmarkMap, registration: Registration) -> Floats:
    """Of x, y and heading: from the fit, the keyframes under it, and the rig's centre."""
    pose, keyframes = registration.pose, landmark_map.keyframes
    under = landmark_map.landmarks.keyframe[registration.inliers.landmark]
    if not len(under):
        return np.eye(3) * 1e6
    mapped = keyframes.variance[under].mean() * POSE_FIT.map_inflation**2
    away_m = norm(keyframes.position - pose.position).min()
    # Where the rig's centre lies among its cameras matters once it faces elsewhere.
    turned = abs(np.exp(1j * pose.heading) - np.exp(1j * keyframes.heading[under]).mean())
    centre = landmark_map.constants.centre_variance * turned**2
    place = mapped * (1 + (away_m / POSE_FIT.map_lever_m) ** 2) + centre + POSE_FIT.least_error_m**2
    heading = mapped / POSE_FIT.map_lever_m**2
    fitted = registration.fit.covariance[PLANAR_BLOCK]
    covariance: Floats = fitted + np.diag([place / 2, place / 2, heading])
    return covariance


def radius95_m(covariance: Floats) -> float:
    """Exact for a round spread and for one along a line, and within 3 % between them."""
    (xx, xy), (_, yy) = covariance[:2, :2].tolist()
    mean, half_gap = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    return float(np.sqrt(3.84 * (mean + half_gap) + 2.15 * (mean - half_gap)))
