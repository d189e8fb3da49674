"""Fit the weights of the cues that judge a pose: python -m tools.tuning.fit_evidence FLOORS OFFICE

It uses the cases of `landmark_cases`, and richly patterned rooms with look-alikes that share
a wall. The results belong in models/vision/localizing/evidence.py.
"""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np
from scipy.optimize import minimize

from rigd.models.arrays import Floats, norm
from rigd.models.observation import Views
from rigd.models.vision.features.corners import HALF_SIZE
from rigd.models.vision.landmark_map import MAP_FILE, LandmarkMap
from rigd.models.vision.localizing.evidence import Cues
from rigd.models.vision.localizing.scoring import Hints, judge
from rigd.models.vision.localizing.search import Searcher
from rigd.models.vision.mapping.mapper import build_map
from tools.processes import FOLDER
from tools.sim.rooms import FakeRig, Room, quietly, survey_of
from tools.tuning.landmark_cases import UNKNOWN, WALK, Plan, cases, on_every_core, plans

RIGHT_M, WRONG_M = 0.2, 0.5
NOWHERE = np.full(2, np.inf)
ROOM_CLUSTERS, POSES_PER_ROOM = (120, 250, 400, 600, 900, 1500), 14
RIDGE = 0.1
# Even odds would do if a wrong fine fix were no worse than a right one withheld.
ODDS_OF_A_FINE_FIX = 10.0
Random = np.random.Generator


@dataclass(frozen=True)
class Candidate:
    cues: Cues
    error_m: float


Search = list[Candidate]  # the precise poses for one frame set, the highest score first


def searches(searcher: Searcher, views: Views, truth: Floats) -> Iterator[Search]:
    """At a half_size, and in full."""
    penalty, half_size = np.zeros(len(searcher.map.keyframes)), searcher.query(views, HALF_SIZE)
    for query in (half_size, searcher.with_finer_corners(views, half_size)):
        matches = searcher.putative(query, penalty)
        registrations = searcher.quick(query, matches, penalty)
        registrations += (
            searcher.exhaustive(query, matches, penalty) if query is not half_size else []
        )
        registrations.sort(key=lambda registration: -registration.score)
        verdicts = [judge(searcher.map, p, Hints(penalty)) for p in registrations]
        yield [
            Candidate(v.evidence.cues, norm(v.registration.pose.position[:2] - truth))
            for v in verdicts
            if v.precise
        ]


def planned_searches(plan: Plan) -> list[Search]:
    found = []
    for case in cases(plan):
        if "swapped" not in case.group and WALK not in case.group and case.locator.relocalizer:
            truth, unknown = np.array(case.truth[:2]), case.group in UNKNOWN
            for poses in searches(case.locator.relocalizer.searcher, case.observe().views, truth):
                # A refurnished floor keeps its doors and carpet, which may rightly place the rig.
                found.append([c for c in poses if c.error_m > WRONG_M or not unknown])
    return found


def _look_alike(room: Any, random: Random) -> Any:
    """The same shape and materials, laid out anew but for one wall."""
    other, wall = copy.copy(room), random.integers(4)
    other.shifts = random.uniform(0, len(room.texture), room.shifts.shape).astype(np.float32)
    other.shifts[0, wall] = room.shifts[0, wall]
    return other


def _boxes(size: Floats, random: Random) -> list[Any]:
    """A room, with furniture along two of its walls."""
    boxes = [((0, 0, 0), (*size, 2.7))]
    for y in (0, 0, size[1] - 0.6):
        x = random.uniform(0, size[0] - 1.2)
        boxes.append(((x, y, 0), (x + 1.2, y + 0.6, random.uniform(0.7, 2))))
    return boxes


def patterned_searches(clusters: int) -> list[Search]:
    random = np.random.default_rng(clusters)
    size = random.uniform((6, 4.5), (9, 6))
    room = Room(_boxes(size, random), clusters, clusters)
    refurnished = Room(_boxes(size, random), clusters, clusters)
    redecorated = Room(room.boxes, clusters + 1, clusters)
    rig = FakeRig(fov_deg=random.uniform(60, 90), radius_m=0.1, random=random)
    marks = [
        (x, y, random.uniform(-180, 180))
        for x in np.linspace(1.5, size[0] - 1.5, 4)
        for y in (1.5, size[1] - 1.5)
    ]
    survey = survey_of(rig.cameras, marks, [rig.views(room, *mark) for mark in marks])
    searcher, found = (
        Searcher(LandmarkMap.from_bytes(build_map(survey, quietly).files[MAP_FILE])),
        [],
    )
    for pose in random.uniform((1, 1, -180), (*(size - 1), 180), (POSES_PER_ROOM, 3)):
        views = rig.views(refurnished, *pose)
        found += searches(searcher, views, pose[:2])
        found += searches(searcher, rig.views(_look_alike(room, random), *pose), NOWHERE)
        # A place that is partly redecorated is still that place.
        found += searches(searcher, views[:3] + rig.views(redecorated, *pose)[3:], pose[:2])
    return found


def _regress(cues: Floats, found: Sequence[Candidate], known: Floats | float = 0.0) -> Floats:
    """Logistic regression on top of `known` log-odds. The first sign is the constant."""
    side = np.array([1 if c.error_m < RIGHT_M else -1 for c in found])

    def loss(weights: Floats) -> float:
        misfit = np.logaddexp(0, -side * (known + cues @ weights)).sum()
        return float(misfit + RIDGE * (weights[1:] ** 2).sum())

    weights: Floats = minimize(loss, np.zeros(cues.shape[1])).x.round(1)
    return weights


def fit_cues(found: Sequence[Search]) -> Floats:
    """From the best right pose and the best wrong pose of each search."""
    chosen = []
    for poses in found:
        chosen += [c for c in poses if c.error_m < RIGHT_M][:1]
        chosen += [c for c in poses if c.error_m > WRONG_M][:1]
    return _regress(np.array([c.cues for c in chosen]), chosen)


def leaders(found: Sequence[Search], weights: Floats) -> list[Candidate]:
    """The poses that would be given as fine, had they the evidence."""
    best = [max(poses, key=lambda c: float(weights @ c.cues)) for poses in found if poses]
    return [c for c in best if not RIGHT_M <= c.error_m <= WRONG_M]


def report(found: Sequence[Search]) -> None:
    weights = fit_cues(found)
    best = leaders(found, weights)
    cues, wrong = np.array([c.cues for c in best]), np.array([c.error_m > WRONG_M for c in best])
    weights[0] += _regress(cues[:, :1], best, cues @ weights)[0] - np.log(ODDS_OF_A_FINE_FIX)
    for name, weight in zip(Cues._fields, weights, strict=True):
        click.echo(f"{name:14}{weight:6.1f}")
    for title, chosen in (("right", ~wrong), ("wrong", wrong)):
        click.echo(f"{np.sum(cues[chosen] @ weights >= 0)} of {chosen.sum()} {title} poses pass")


@click.command()
@click.argument("floors", type=FOLDER)
@click.argument("office", type=FOLDER)
def main(floors: Path, office: Path) -> None:
    found = on_every_core(planned_searches, plans(floors, office))
    report(found + on_every_core(patterned_searches, ROOM_CLUSTERS))


if __name__ == "__main__":
    main()
