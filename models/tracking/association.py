"""Find the pose near a prediction, when a sudden turn may have swept the view far from it.

One match says how far the rig has turned, and the prediction's covariance what else must then have
changed. So each of the best matches gives a state, and the others vote (1-point RANSAC).
"""

from dataclasses import replace

import numpy as np

from rigd.models.arrays import Floats
from rigd.models.tracking.settings import ASSOCIATION
from rigd.models.vision.calibrating.linearization import Linearization
from rigd.models.vision.geometry.state import HEADING, MOTION_SIZE, State
from rigd.models.vision.localizing.guided import Nearby
from rigd.models.vision.localizing.query import Query
from rigd.models.vision.localizing.search import Searcher


def associate(searcher: Searcher, query: Query, nearby: Nearby, predicted: State) -> State:
    """The prediction, with its mean moved to where most matches agree."""
    window, landmarks = ASSOCIATION.window, searcher.map.landmarks
    reach_rad = ASSOCIATION.reach_sigmas * predicted.covariance[HEADING, HEADING] ** 0.5
    sweep = np.clip(reach_rad, window.radius_rad, ASSOCIATION.max_reach_rad) / window.radius_rad
    expected = searcher.guide.expect(predicted.pose, query, nearby)
    matches = searcher.guide.match(query, expected, replace(window, sweep=sweep))
    surprise = matches.similarity - landmarks.commonness[matches.landmark]
    best = np.argsort(-surprise)[: ASSOCIATION.max_matches]
    matches, worth = matches[best], np.maximum(surprise[best], 0) + ASSOCIATION.least_worth
    linear = Linearization.of(predicted, query, matches, landmarks)
    # In standard deviations of the prediction.
    root = np.linalg.cholesky(predicted.covariance[:MOTION_SIZE, :MOTION_SIZE] + 1e-12 * _ONE)
    jacobian, errors = linear.jacobian[:MOTION_SIZE].T @ root, linear.errors.T
    seeds = np.eye(len(errors))[: ASSOCIATION.seeds]
    steps = _solve(jacobian, errors, np.vstack([np.zeros(len(errors)), seeds]))
    for scale in ASSOCIATION.scales:
        steps = _solve(jacobian, errors, _agreement(jacobian, errors, steps, scale))
    votes = _agreement(jacobian, errors, steps, ASSOCIATION.scales[-1]) @ worth
    step = steps[(votes - ASSOCIATION.least_worth * (steps**2).sum(1) / 2).argmax()]
    mean = predicted.mean.copy()
    mean[:MOTION_SIZE] += root @ step
    return replace(predicted, mean=mean)


_ONE = np.eye(MOTION_SIZE)


def _solve(jacobian: Floats, errors: Floats, weights: Floats) -> Floats:
    """One step from the prediction for each row of the matches' weights."""
    weights = weights / ASSOCIATION.inflation**2
    information = np.tensordot(weights, jacobian.mT @ jacobian, 1) + _ONE
    pull = weights @ np.einsum("nij,ni->nj", jacobian, errors)
    steps: Floats = -np.linalg.solve(information, pull[..., None])[..., 0]
    return steps


def _agreement(jacobian: Floats, errors: Floats, steps: Floats, scale: float) -> Floats:
    """(steps, matches): from 1 for a perfect fit, down to 0 at `scale` standard deviations."""
    left = errors.T[:, None] + steps @ jacobian.transpose(1, 2, 0)
    agreement: Floats = np.maximum(1 - (left**2).sum(0) / scale**2, 0) ** 2
    return agreement
