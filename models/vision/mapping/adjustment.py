"""Bundle adjustment of the keyframes' poses, the rig's calibration and the landmarks."""

from dataclasses import replace

import numpy as np

from rigd.models.arrays import Mask, rank_by
from rigd.models.vision.mapping.normal_equations import NormalEquations, Priors, point_information
from rigd.models.vision.mapping.reprojection import (
    Observations,
    Reprojection,
    Scene,
    moved_points,
)
from rigd.models.vision.mapping.settings import ADJUSTMENT


def adjust_points(scene: Scene, seen: Observations, scales: tuple[float, ...]) -> Scene:
    """One step of the landmarks alone for each scale of the loss."""
    for scale in scales:
        step = -np.linalg.solve(*point_information(scene, seen, scale))[..., 0]
        scene = replace(scene, points=moved_points(scene.points, step, 0 * step))
    return scene


def sample_of(scene: Scene, seen: Observations, total: int) -> Mask:
    """About `total` of the observations, though no keyframe is left with too few."""
    random, share = np.random.default_rng(0), np.zeros(len(scene.points))
    luck = random.random(len(share))
    eligible = rank_by(seen.point, random.random(len(seen))) < ADJUSTMENT.enough_per_landmark
    point, keyframe = seen.point[eligible], seen.keyframe[eligible]
    quota = max(total / len(scene.poses), ADJUSTMENT.enough_per_keyframe)
    np.maximum.at(share, point, quota / np.bincount(keyframe)[keyframe])
    return eligible & (luck < share)[seen.point]


def sampled(scene: Scene, seen: Observations) -> tuple[Scene, Observations]:
    """A large survey's poses are fitted to a sample, which saves most of the time and memory."""
    kept = sample_of(scene, seen, ADJUSTMENT.enough_observations)
    if kept.mean() > ADJUSTMENT.max_sample_share:
        return scene, seen
    points, point = np.unique(seen.point[kept], return_inverse=True)
    return replace(scene, points=scene.points[points]), replace(seen[kept], point=point)


def adjust(scene: Scene, seen: Observations, priors: Priors, scales: tuple[float, ...]) -> Scene:
    """One Gauss-Newton step for each scale of the Cauchy loss, in standard deviations."""
    fit = Reprojection(scene, seen)
    for scale in scales:
        fit = _stepped(fit, priors, scale)
    return fit.scene


def _stepped(fit: Reprojection, priors: Priors, scale: float) -> Reprojection:
    scene, seen, equations = fit.scene, fit.seen, NormalEquations(fit, priors, scale)

    def if_better(trial: Scene) -> Reprojection | None:
        tried = Reprojection(trial, seen)
        return tried if tried.cost(scale) + priors.cost(trial) < equations.cost else None

    poses, cameras, points = equations.step()
    for share in ADJUSTMENT.step_shares:
        trial = scene.moved(share * poses, share * cameras, share * points, seen)
        # Along a walk, a good step is long, and the landmarks fall behind their keyframes.
        if better := if_better(trial) or if_better(adjust_points(trial, seen, (scale,))):
            return better
    return Reprojection(adjust_points(scene, seen, (scale,)), seen)
