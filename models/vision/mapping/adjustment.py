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


def _cost(scene: Scene, seen: Observations, priors: Priors, scale: float) -> float:
    return Reprojection(scene, seen).cost(scale) + priors.cost(scene)


def adjust(scene: Scene, seen: Observations, priors: Priors, scales: tuple[float, ...]) -> Scene:
    """One Gauss-Newton step for each scale of the Cauchy loss, in standard deviations."""
    for scale in scales:
        equations = NormalEquations(scene, seen, priors, scale)
        poses, cameras, points = equations.step()
        for share in ADJUSTMENT.step_shares:
            trial = scene.moved(share * poses, share * cameras, share * points, seen)
            if _cost(trial, seen, priors, scale) >= equations.cost:
                # Along a walk, a good step is long, and the landmarks fall behind their keyframes.
                trial = adjust_points(trial, seen, (scale,))
                if _cost(trial, seen, priors, scale) >= equations.cost:
                    continue
            scene = trial
            break
        else:
            scene = adjust_points(scene, seen, (scale,))
    return scene
