"""Fit the weights of the signs that judge a pose: python -m tools.fit_evidence OFFICE

It reads the office's reference takes alone, each located in maps made without it, and renders
rooms of its own. The results belong in models/landmarks/evidence.py and finder.py.
"""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import cv2
import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from rigd.drivers.jpeg import Picture
from rigd.models.estimate import Estimate
from rigd.models.landmarks.arrays import Floats, norm
from rigd.models.landmarks.atlas import MAP_FILE, Atlas
from rigd.models.landmarks.evidence import Signs
from rigd.models.landmarks.features import COLD
from rigd.models.landmarks.finder import RIVAL_APART_M, Finder
from rigd.models.landmarks.mapping import build_map
from rigd.models.observation import Survey, Views
from rigd.site.site import Site
from rigd.survey import load_reference
from tests.landmarks.rooms import FakeRig, Room, picture_of, quietly, survey_of
from tools.processes import FOLDER

RIGHT_M, WRONG_M = 0.2, 0.5
NOWHERE = np.full(2, np.inf)
DISTURBED_COPIES = 3
ROOM_CLUSTERS, POSES_PER_ROOM = (250, 500, 900), 14
RIDGE = 0.02
Random = np.random.Generator


@dataclass(frozen=True)
class Candidate:
    signs: Signs
    rival: float  # the best other place's score, as a share of its own
    error_m: float
    precise: bool


Search = list[Candidate]  # for one frame set, the highest score first


def finder_of(survey: Survey) -> Finder:
    return Finder(Atlas.from_bytes(build_map(survey, quietly).files[MAP_FILE]))


def search(finder: Finder, views: Views, truth: Floats) -> Search:
    searcher, handicap = finder.searcher, np.zeros(len(finder.atlas.places))
    sight = searcher.look(views, COLD)
    matches = searcher.putative(sight, handicap)
    placings = searcher.quick(sight, matches, handicap)
    placings += searcher.thorough(sight, matches, handicap)
    found = []
    for placing in sorted(placings, key=lambda placing: -placing.score):
        verdict, position = finder.judge(placing, Estimate()), placing.pose.position
        rivals = [p.score for p in placings if norm(p.pose.position - position) > RIVAL_APART_M]
        rival = min(max(rivals, default=0) / max(placing.score, 1e-9), 1)
        error_m = float(norm(position[:2] - truth))
        found.append(Candidate(verdict.evidence.signs, rival, error_m, verdict.precise))
    return found


def disturbed(views: Views, strange: Views, random: Random) -> Views:
    """With patches of `strange` as of moved furniture, and perhaps blur, dusk or cameras lost."""
    blur_px = random.choice([0, random.uniform(1, 3)], p=[0.7, 0.3])
    light = random.choice([1, random.uniform(0.2, 0.8)])
    lost = random.permutation(len(views))[: random.choice(3, p=[0.6, 0.2, 0.2])]
    spoilt: list[Picture | None] = []
    for camera, (view, other) in enumerate(zip(views, strange, strict=True)):
        if view is None or other is None or camera in lost:
            spoilt.append(None)
            continue
        pixels = view.grey(view.size[0]).astype(np.float32)
        if random.random() < 0.6:
            size = (random.uniform(0.2, 0.7, 2) * pixels.shape).astype(int)
            top, left = random.integers(0, pixels.shape - size)
            patch = np.s_[top : top + size[0], left : left + size[1]]
            pixels[patch] = other.grey(other.size[0])[:, ::-1][patch]
        seen = cv2.GaussianBlur(pixels, (0, 0), blur_px) if blur_px else pixels
        spoilt.append(picture_of(seen * light + random.normal(0, 2, pixels.shape)))
    return spoilt


def office_searches(site: Site, random: Random) -> Iterator[Search]:
    takes = site.takes("reference")
    whole = load_reference(site, takes).survey
    visits, number = whole.visits, np.arange(len(whole.visits))
    poses = np.array([(*whole.marks_xy[visit.mark], visit.heading_deg) for visit in visits])
    views = [visit.views(0) for visit in visits]
    rooms = [site.config.room_at(x, y) for x, y, _ in poses]
    first_room = np.array([room == rooms[0] for room in rooms])
    for kept in (number % 5 > 0, number % 2 == 0, number % 3 == 1, first_room, ~first_room):
        finder = finder_of(survey_of(whole.cameras, poses[kept], [views[n] for n in number[kept]]))
        for left_out in number[~kept]:
            visit, truth = visits[left_out], poses[left_out, :2]
            yield search(finder, views[left_out], truth)
            for _ in range(DISTURBED_COPIES):
                seen = visit.views(int(random.integers(visit.frame_sets)))
                seen = disturbed(seen, views[random.choice(number)], random)
                yield search(finder, seen, truth)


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


def rendered_searches(clusters: int, random: Random) -> Iterator[Search]:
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
    finder = finder_of(survey_of(rig.cameras, marks, [rig.views(room, *mark) for mark in marks]))
    for pose in random.uniform((1, 1, -180), (*(size - 1), 180), (POSES_PER_ROOM, 3)):
        views, strange = rig.views(refurnished, *pose), rig.views(_look_alike(room, random), *pose)
        yield search(finder, views, pose[:2])
        yield search(finder, disturbed(views, strange, random), pose[:2])
        yield search(finder, strange, NOWHERE)
        # A place that is half redecorated is still that place.
        yield search(finder, views[:2] + rig.views(redecorated, *pose)[2:], pose[:2])


def gather(site: Site) -> list[Search]:
    random = np.random.default_rng(0)
    found = list(office_searches(site, random))
    for clusters in ROOM_CLUSTERS:
        found += rendered_searches(clusters, random)
    return found


def _regress(signs: Floats, found: Sequence[Candidate], known: Floats | float = 0.0) -> Floats:
    """Logistic regression on top of `known` log-odds. The first sign is the constant."""
    side = np.array([1 if c.error_m < RIGHT_M else -1 for c in found])

    def loss(weights: Floats) -> float:
        misfit = np.logaddexp(0, -side * (known + signs @ weights)).sum()
        return float(misfit + RIDGE * (weights[1:] ** 2).sum())

    weights: Floats = minimize(loss, np.zeros(signs.shape[1])).x.round(1)
    return weights


def fit_signs(searches: Sequence[Search]) -> Floats:
    """From the best right pose and the best wrong pose of each search."""
    found = []
    for poses in searches:
        found += [c for c in poses if c.error_m < RIGHT_M][:1]
        found += [c for c in poses if c.error_m > WRONG_M][:1]
    return _regress(np.array([c.signs for c in found]), found)


def leaders(searches: Sequence[Search], weights: Floats) -> list[Candidate]:
    """The poses that would be given as fine, had they the evidence."""
    best = [max(poses, key=lambda c: float(weights @ c.signs)) for poses in searches if poses]
    return [c for c in best if c.precise and not RIGHT_M <= c.error_m <= WRONG_M]


@click.command()
@click.argument("office", type=FOLDER)
def main(office: Path) -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    searches = gather(Site.open(office))
    weights = fit_signs(searches)
    found = leaders(searches, weights)
    odds = np.array([c.signs for c in found]) @ weights
    rivals, wrong = (
        np.array([c.rival for c in found]),
        np.array([c.error_m > WRONG_M for c in found]),
    )
    shift, penalty = _regress(np.column_stack([np.ones(len(found)), -rivals]), found, odds)
    margins = odds + shift - penalty * rivals
    weights[0] += shift
    for name, weight in zip((*Signs._fields, "rival penalty"), (*weights, penalty), strict=True):
        click.echo(f"{name:14}{weight:6.1f}")
    for title, chosen in (("right", ~wrong), ("wrong", wrong)):
        click.echo(f"{np.sum(margins[chosen] >= 0)} of {chosen.sum()} {title} poses pass")


if __name__ == "__main__":
    main()
