"""rigd's bundle adjustment and relative poses, beside gtsam, pyceres and poselib.

python -m tools.bench.solvers SITE...
"""

import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import gtsam
import numpy as np
import poselib
import pyceres
from threadpoolctl import threadpool_limits

from rigd.models.arrays import Floats, norm, unit, wrap
from rigd.models.observation import Camera
from rigd.models.vision.features.corners import Features
from rigd.models.vision.geometry.rig import Poses, Rig, level_rotation, turn
from rigd.models.vision.geometry.two_view import find_motion
from rigd.models.vision.mapping.adjustment import adjust
from rigd.models.vision.mapping.keyframes import TypedPoses, nearest_pairs, read_keyframes
from rigd.models.vision.mapping.matcher import Matcher, learn_projection
from rigd.models.vision.mapping.normal_equations import Priors
from rigd.models.vision.mapping.priors import MarkPrior
from rigd.models.vision.mapping.reprojection import Observations, Scene
from rigd.models.vision.mapping.rig_prior import RigPrior
from rigd.models.vision.mapping.tracks import Points
from rigd.pipeline.survey import load_survey
from rigd.site.site import Site
from tools.sim.rooms import quietly

_STEPS, _LOSS, _NOISE_PX, _MARK_M = 6, 3.0, 0.5, 0.02
_TOLERANCE = np.radians(2.5)


def _problem() -> tuple[Scene, Observations, Floats]:
    """50 keyframes on a grid, their observations, and their true positions."""
    random = np.random.default_rng(0)
    rig = Rig.nominal([Camera("", yaw, 70) for yaw in (0, 90, 180, 270)], [(640, 480)] * 4)
    truth = np.array([(1.2 * x, 1.2 * y, 0) for x in range(10) for y in range(5)])
    points = random.uniform((-3, -3, -1.3), (14, 8, 1.5), (3000, 3))
    local = np.einsum("cij,pki->pkcj", rig.rotation, points[:, None] - truth)
    pixel = rig.lens[0, 0] * local[..., :2] / local[..., 2:]
    near = (local[..., 2] > 1.2) & (norm(local) < 3.5)
    visible = near & (np.abs(pixel) < (320, 240)).all(-1)
    kept = visible.sum((1, 2)) > 2
    noisy = random.normal(pixel[kept][visible[kept]], _NOISE_PX)
    seen = Observations(*np.nonzero(visible[kept]), noisy, np.full(len(noisy), _NOISE_PX))
    typed = random.normal(truth, (_MARK_M, _MARK_M, 0))
    origin = typed[seen.keyframe[np.unique(seen.point, return_index=True)[1]]]
    towards = random.normal(points[kept], 0.03) - origin
    poses = Poses(level_rotation(np.zeros(len(truth))), typed)
    return Scene(poses, rig, Points(origin, unit(towards), 1 / norm(towards))), seen, truth


def _xyz(points: Points) -> Floats:
    return points.origin + points.direction / points.inverse_depth[:, None]


def _by_rigd(scene: Scene, seen: Observations) -> Floats:
    marks = np.arange(len(scene.poses))
    typed = TypedPoses(marks, marks, scene.poses.position[:, :2], np.zeros(len(marks)))
    priors = Priors(MarkPrior(typed, _MARK_M), RigPrior(scene.rig))
    return adjust(scene, seen, priors, (_LOSS,) * _STEPS).poses.position


def _by_gtsam(scene: Scene, seen: Observations) -> Floats:
    """With its compiled factor for a rig, which holds the mounts fixed."""
    graph, values, count = gtsam.NonlinearFactorGraph(), gtsam.Values(), len(scene.poses)
    on_mark = gtsam.noiseModel.Diagonal.Sigmas([0.02, 0.02, 0.1, _MARK_M, _MARK_M, 0.015])
    for keyframe, position in enumerate(scene.poses.position):
        values.insert(keyframe, pose := gtsam.Pose3(gtsam.Rot3(), position))
        graph.addPriorPose3(keyframe, pose, on_mark)
    for point, position in enumerate(_xyz(scene.points)):
        values.insert(count + point, position)
    loss = gtsam.noiseModel.mEstimator.Cauchy(_LOSS)
    noise = gtsam.noiseModel.Robust(loss, gtsam.noiseModel.Isotropic.Sigma(2, _NOISE_PX))
    lens = gtsam.Cal3_S2(scene.rig.lens[0, 0], scene.rig.lens[0, 0], 0, 0, 0)
    mounts = [gtsam.Pose3(gtsam.Rot3(mount), np.zeros(3)) for mount in scene.rig.rotation]
    factor = gtsam.GenericProjectionFactorCal3_S2
    for point, keyframe, camera, pixel, _ in zip(*vars(seen).values(), strict=True):
        graph.add(factor(pixel, noise, keyframe, count + point, lens, mounts[camera]))
    optimizer = gtsam.GaussNewtonOptimizer(graph, values)
    for _ in range(_STEPS):
        optimizer.iterate()
    return np.array([optimizer.values().atPose3(k).translation() for k in range(count)])


class _CeresReprojection(pyceres.CostFunction):  # type: ignore[misc]
    """pyceres has no such factor of its own. The pose is a small turn, then a position."""

    def __init__(self, mount: Floats, focal: float, pixel: Floats) -> None:
        super().__init__()
        self.set_num_residuals(2)
        self.set_parameter_block_sizes([6, 3])
        self._back, self._gain, self._flat = mount.T, focal / _NOISE_PX, pixel / focal

    def Evaluate(self, blocks: Any, residuals: Any, jacobians: Any) -> bool:
        x, y, z = towards = blocks[1] - blocks[0][3:]
        by_turn = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        local = self._back @ (towards + by_turn @ blocks[0][:3])
        flat = local[:2] / local[2]
        residuals[:] = self._gain * (flat - self._flat)
        if jacobians is not None:
            by_point = (self._back[:2] - flat[:, None] * self._back[2]) * self._gain / local[2]
            jacobians[0][:] = np.hstack([by_point @ by_turn, -by_point]).ravel()
            jacobians[1][:] = by_point.ravel()
        return True


def _by_pyceres(scene: Scene, seen: Observations) -> Floats:
    problem, rig, loss = pyceres.Problem(), scene.rig, pyceres.CauchyLoss(_LOSS)
    poses = [np.concatenate([np.zeros(3), position]) for position in scene.poses.position]
    points = [point.copy() for point in _xyz(scene.points)]
    on_mark = np.diag([0.02, 0.02, 0.1, _MARK_M, _MARK_M, 0.015]) ** 2
    for pose in poses:
        problem.add_residual_block(pyceres.factors.NormalPrior(pose.copy(), on_mark), None, [pose])
    for point, keyframe, camera, pixel, _ in zip(*vars(seen).values(), strict=True):
        cost = _CeresReprojection(rig.rotation[camera], rig.lens[camera, 0], pixel)
        problem.add_residual_block(cost, loss, [poses[keyframe], points[point]])
    options = pyceres.SolverOptions()
    options.linear_solver_type = pyceres.LinearSolverType.DENSE_SCHUR
    options.max_num_iterations, options.num_threads = _STEPS, 1
    pyceres.solve(options, problem, pyceres.SolverSummary())
    return np.array(poses)[:, 3:]


def _bearings_by_rigd(rig: Rig, first: Features, second: Features) -> Floats | None:
    directions = rig.rays(first).direction, rig.rays(second).direction
    motion = find_motion(*directions, None, _TOLERANCE)
    return motion and motion.bearings


def _bearings_by_poselib(rig: Rig, first: Features, second: Features) -> Floats | None:
    """Its solver needs cameras that lie apart, so they are put 10 cm from the centre."""
    lenses = [{"model": "SIMPLE_PINHOLE", "width": 0, "height": 0, "params": [f, 0, 0]}
              for f in rig.lens[:, 0]]  # fmt: skip
    mounts, groups = [poselib.CameraPose() for _ in lenses], []
    for mount, rotation in zip(mounts, rig.rotation, strict=True):
        mount.R, mount.t = rotation.T, np.array([0, 0, -0.1])
    for a, b in set(zip(first.view.tolist(), second.view.tolist(), strict=True)):
        rows, group = (first.view == a) & (second.view == b), poselib.PairwiseMatches()
        group.cam_id1, group.cam_id2 = a, b
        group.x1, group.x2 = first.pixel[rows].astype(float), second.pixel[rows].astype(float)
        groups.append(group)
    if len(groups) < 2 or max(len(group.x1) for group in groups) < 5:
        return None  # it would never return
    options = {"max_epipolar_error": _TOLERANCE / 2 * rig.lens[0, 0], "min_iterations": 50}
    options["max_iterations"] = 200
    rigs = mounts, lenses, mounts, lenses
    pose, _ = poselib.estimate_generalized_relative_pose(groups, *rigs, options)
    moves = np.array([pose.center(), -pose.t])
    return np.arctan2(moves[:, 1], moves[:, 0])


def _neighbours(site: Path) -> Iterator[tuple[Rig, Features, Features, Floats]]:
    survey = load_survey(Site.open(site))
    takes = read_keyframes(survey, quietly)
    projection, rig = learn_projection(takes.features), takes.nominal
    matcher = Matcher(map(projection, takes.features), rig)
    for (a, b), bearings in zip(*nearest_pairs(takes.typed, 60), strict=True):
        if len(matches := matcher.candidates((a, b)).distinct()) >= 12:
            first, second = matcher.features_of(a), matcher.features_of(b)
            yield rig, first[matches.first], second[matches.second], bearings


def _timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    started = time.process_time()
    return work(*arguments), time.process_time() - started


def main(sites: list[Path]) -> None:
    threadpool_limits(1)
    scene, seen, truth = _problem()
    mounts = turn(np.random.default_rng(0).normal(0, 0.01, (4, 3))) @ scene.rig.rotation
    as_typed = replace(scene.rig, lens=1.03 * scene.rig.lens, rotation=mounts)
    for title, rig in (("known", scene.rig), ("1 degree and 3 % off", as_typed)):
        print(f"{_STEPS} steps of bundle adjustment, {len(seen)} observations; the rig {title}")
        for name, solve in (("rigd", _by_rigd), ("gtsam", _by_gtsam), ("pyceres", _by_pyceres)):
            found, seconds = _timed(solve, replace(scene, rig=rig), seen)
            print(f"  {name:8} {seconds:5.2f} s, {1000 * norm(found - truth).mean():.1f} mm off")
    for site in sites:
        pairs = list(_neighbours(site))
        print(f"relative poses of {len(pairs)} neighbours in {site.name}")
        for name, find in (("rigd", _bearings_by_rigd), ("poselib", _bearings_by_poselib)):
            right, spent = 0, 0.0
            for *matched, typed in pairs:
                found, seconds = _timed(find, *matched)
                right += found is not None and np.abs(wrap(found - typed)).max() < np.radians(12)
                spent += seconds
            print(f"  {name:8} {1000 * spent / len(pairs):5.1f} ms, {right} within 12 degrees")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
