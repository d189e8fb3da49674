"""Fit the weights of the cues that judge a pose, and try them on sites left out of the fit.

    python -m tools.tuning.fit_evidence CACHE --floor FLOOR ... --site SITE ... --check FLOOR

The weights belong in models/vision/localizing/evidence.py. CACHE keeps the maps between runs:
empty it after a change to mapping.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import click
import cv2
import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from rigd.models.arrays import Floats, norm, wrap
from rigd.models.vision.calibrating.faults import believed_rig
from rigd.models.vision.features.corners import FINER, HALF_SIZE, TRACKING
from rigd.models.vision.geometry.pose import Pose
from rigd.models.vision.geometry.state import TWIST
from rigd.models.vision.landmark_map import LandmarkMap
from rigd.models.vision.localizing.cells import CELLS
from rigd.models.vision.localizing.evidence import Cues
from rigd.models.vision.localizing.query import Pictures
from rigd.models.vision.localizing.scoring import Hints, judge
from rigd.models.vision.localizing.search import Registration, Searcher
from tools.processes import FOLDER
from tools.tuning.landmark_cases import LOOK_ALIKE, Case, floor_plans, left_out_plans, room_plans

RIGHT_M, RIGHT_RAD, WRONG_M = 0.25, 0.2, 0.5
SAME_ROOM_M = 3.0  # nearer than this, an imprecise pose is vague rather than wrong
SLIPS_M = (0.0, 0.6, -1.2)  # along a track: none, and whole tiles
RIDGE = 0.25
PLAIN_LEAD = 1.2  # in score, that a wrong pose in the same room needs to be chosen
WEIGHT_OF_A_GROUP = {"two cameras": 0.4}
# Even odds would do if a wrong fine fix were no worse than a right one withheld.
ODDS_OF_A_FINE_FIX = 10.0


@dataclass(frozen=True)
class Candidate:
    cues: Cues
    score: float
    precise: bool
    near: bool
    right: bool
    wrong: bool  # a pose may be neither


@dataclass(frozen=True)
class Trial:
    site: str
    group: str
    photographed: bool  # such sites count double, as they are few
    searches: list[list[Candidate]]  # at each effort, the highest score first


def searches(searcher: Searcher, case: Case) -> Iterator[list[Registration]]:
    """Quickly and then in full, or as a tracker would look with its two details."""
    penalty = np.zeros(len(searcher.map.keyframes)) if case.penalty is None else case.penalty
    offsets_s = np.array(case.offsets_s or np.zeros(len(case.views)))
    pictures = Pictures(case.views, offsets_s, searcher.map.projection, np.zeros(CELLS, bool))
    state = believed_rig(searcher.map.rig, False)
    if case.twist is None:
        query = pictures.query((HALF_SIZE,), state)
        yield searcher.quick(query, searcher.putative(query, penalty), penalty)
        query = query.with_detail(FINER)
        matches = searcher.putative(query, penalty)
        found = searcher.quick(query, matches, penalty)
        found += searcher.exhaustive(query, matches, penalty)
        yield found + [searcher.improve(best, query, penalty) for best in _ranked(found)[:1]]
        return
    state = replace(state, mean=state.mean.copy())
    state.mean[TWIST] = case.twist
    x, y, heading = *case.truth[:2], np.radians(case.truth[2])
    guesses = [
        Pose.level(x + s * np.cos(heading), y + s * np.sin(heading), heading) for s in SLIPS_M
    ]
    for details in ((TRACKING,), (TRACKING, FINER)):
        query = pictures.query(details, state)
        found = searcher.quick(query, searcher.putative(query, penalty), penalty)
        yield found + [searcher.approach(query, guess, penalty) for guess in guesses]


def _ranked(found: list[Registration]) -> list[Registration]:
    return sorted(found, key=lambda registration: -registration.score)


def candidates(landmark_map: LandmarkMap, case: Case, found: list[Registration]) -> list[Candidate]:
    hints, result = Hints(np.zeros(len(landmark_map.keyframes))), []
    for registration in _ranked(found):
        verdict, pose = judge(landmark_map, registration, hints), registration.pose
        error_m = norm(pose.position[:2] - case.truth[:2])
        turned = abs(wrap(pose.heading - np.radians(case.truth[2]))) > RIGHT_RAD
        right = case.surveyed and error_m < RIGHT_M and not turned
        wrong = error_m > (WRONG_M if verdict.precise else SAME_ROOM_M) or case.group == LOOK_ALIKE
        flags = verdict.precise, bool(error_m < SAME_ROOM_M), bool(right), bool(wrong)
        result.append(Candidate(verdict.evidence.cues, registration.score, *flags))
    return result


def fit(trials: Sequence[Trial]) -> Floats:
    """Logistic regression on the poses that each search might have given."""
    rows = [
        (pose, WEIGHT_OF_A_GROUP.get(trial.group, 1.0) * (1 + trial.photographed))
        for trial in trials
        for poses in trial.searches
        for pose in _contenders(trial, poses)
    ]
    cues, counts = np.array([pose.cues for pose, _ in rows]), np.array([n for _, n in rows])
    side = np.where([pose.right for pose, _ in rows], 1, -1)

    def loss(weights: Floats) -> float:
        misfit = counts @ np.logaddexp(0, -side * (cues @ weights))
        return float(misfit + RIDGE * cues.var(0) @ weights**2)

    weights: Floats = minimize(loss, np.zeros(cues.shape[1])).x
    weights[0] -= np.log(ODDS_OF_A_FINE_FIX)
    return weights


def _contenders(trial: Trial, poses: Sequence[Candidate]) -> list[Candidate]:
    """The best right pose, and the best wrong one that it would not plainly beat."""
    right = [pose for pose in poses if pose.right and pose.precise][:1]
    # A stale camera's pose is right for that camera, and the vote settles it.
    wrong = [pose for pose in poses if pose.wrong and pose.precise and trial.group != "one stale"]
    beaten = right[0].score * PLAIN_LEAD if right else 0
    return right + [pose for pose in wrong if not pose.near or pose.score >= beaten][:1]


def _leader(trial: Trial, weights: Floats) -> Candidate | None:
    precise = [pose for poses in trial.searches for pose in poses if pose.precise]
    return max(precise, key=lambda pose: float(weights @ pose.cues), default=None)


def tally(trial: Trial, weights: Floats) -> Counter[str]:
    """By the evidence alone: without rivals, Wi-Fi or a site's own leniency."""
    poses = [pose for poses in trial.searches for pose in poses if pose.precise]
    even = [pose for pose in poses if weights @ pose.cues >= -np.log(ODDS_OF_A_FINE_FIX)]
    fine = [best] if (best := _leader(trial, weights)) and weights @ best.cues >= 0 else []
    counts = {
        "cases": True,
        "found": any(pose.right for pose in poses),
        "even": any(pose.right for pose in even),
        "fine": any(pose.right for pose in fine),
        "wrong even": any(pose.wrong for pose in even),
        "wrong fine": any(pose.wrong for pose in fine),
    }
    return Counter({name: int(count) for name, count in counts.items()})


def report(trials: Sequence[Trial], checks: Sequence[str]) -> None:
    fitted = [trial for trial in trials if trial.site not in checks]
    for name, weight in zip(Cues._fields, fit(fitted), strict=True):
        click.echo(f"{name}={weight:.2f},")
    rows = defaultdict[str, Counter[str]](Counter)
    for site in sorted({trial.site for trial in trials}):
        weights = fit([trial for trial in fitted if trial.site != site])
        for trial in (trial for trial in trials if trial.site == site):
            rows[f"{site}: {trial.group}"].update(tally(trial, weights))
    click.echo(
        f"{'each site left out':26}" + "".join(f"{n:>11}" for n in next(iter(rows.values())))
    )
    for title, counts in sorted(rows.items()):
        click.echo(f"{title:26}" + "".join(f"{count:11}" for count in counts.values()))


@click.command()
@click.argument("cache", type=FOLDER)
@click.option("--floor", "floors", type=FOLDER, multiple=True, help="From tools.sim.floors.")
@click.option("--site", "sites", type=FOLDER, multiple=True, help="Only its reference is read.")
@click.option("--photos", type=FOLDER, multiple=True, help="A site like that, of real pictures.")
@click.option("--check", "checks", type=FOLDER, multiple=True, help="A floor that is not fitted.")
def main(
    cache: Path, floors: list[Path], sites: list[Path], photos: list[Path], checks: list[Path]
) -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    plans = [plan for floor in (*floors, *checks) for plan in floor_plans(floor)]
    plans += [plan for site in (*sites, *photos) for plan in left_out_plans(site)]
    trials, real = [], {site.name for site in photos}
    for plan in plans + room_plans():
        searcher = Searcher(plan.landmark_map(cache))
        for case in plan.cases(searcher.map):
            found = [candidates(searcher.map, case, each) for each in searches(searcher, case)]
            trials.append(Trial(plan.site, case.group, plan.site in real, found))
    report(trials, [floor.name for floor in checks])


if __name__ == "__main__":
    main()
