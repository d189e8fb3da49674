"""The survey as the map sees it: one set of pictures for each visit, and who is near whom."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from rigd.models.arrays import Floats, Ints, Mask, Table, norm, rank_by
from rigd.models.memo import Arrays, Memo, afresh, from_array, to_array
from rigd.models.observation import Camera, Progress, Survey, View, Visit
from rigd.models.vision.features.corners import SURVEY, Detail, Features, extract
from rigd.models.vision.geometry.rig import NO_SIZE, Rig
from rigd.models.vision.geometry.settings import TWO_VIEW
from rigd.models.vision.mapping.settings import KEYFRAMES


@dataclass(frozen=True)
class TypedPoses(Table):
    """Visits, with the poses that the user typed."""

    mark: Ints
    day: Ints
    xy: Floats
    heading: Floats  # radians


@dataclass(frozen=True)
class Takes:
    """The keyframes of a standing survey."""

    typed: TypedPoses
    features: list[Features]
    nominal: Rig  # with each camera's usual picture size


def read_keyframes(survey: Survey, progress: Progress, memo: Memo = afresh) -> Takes:
    visits = _latest_visits(survey)
    features, sizes = [], []
    for visit in progress(visits, "finding corners"):
        inputs = f"corners {visit.digest()} {survey.cameras}"
        arrays = memo(inputs, partial(_corners, visit, survey.cameras))
        sizes.append([size and tuple(size) for size in from_array(arrays.pop("sizes"))])
        features.append(Features(**arrays))
    usual = usual_sizes(sizes)
    for index, row in enumerate(sizes):
        fits = np.array([size == wanted for size, wanted in zip(row, usual, strict=True)])
        features[index] = features[index][fits[features[index].view]]
    marks = np.array([visit.mark for visit in visits], np.intp)
    days = np.unique([visit.day for visit in visits], return_inverse=True)[1]
    headings = np.radians([visit.heading_deg for visit in visits])
    typed = TypedPoses(marks, days, survey.marks_xy[marks], headings)
    return Takes(typed, features, Rig.nominal(survey.cameras, usual))


def _corners(visit: Visit, cameras: Sequence[Camera]) -> Arrays:
    views = _views(visit, len(cameras))
    found = halved(extract(views, np.array([camera.fov_deg for camera in cameras]), SURVEY))
    return vars(found) | {"sizes": to_array([view.size if view else None for view in views])}


def _latest_visits(survey: Survey) -> list[Visit]:
    by_mark = defaultdict(list)
    for visit in survey.visits:
        if visit.frame_sets:
            by_mark[visit.mark].append(visit)
    kept = min(max(KEYFRAMES.budget // len(by_mark), 1), KEYFRAMES.max_visits_per_mark)
    return [visit for mark in sorted(by_mark) for visit in by_mark[mark][-kept:]]


def _views(visit: Visit, cameras: int) -> list[View | None]:
    """Mid-take pictures, when the surveyor has stepped away; other frame sets fill any gaps."""
    views: list[View | None] = [None] * cameras
    step = max(visit.frame_sets // KEYFRAMES.max_frame_sets_tried, 1)
    for attempt in range(min(visit.frame_sets, KEYFRAMES.max_frame_sets_tried)):
        offered = visit.views((visit.frame_sets // 2 + attempt * step) % visit.frame_sets)
        views = [kept or new for kept, new in zip(views, offered, strict=True)]
        if all(views):
            break
    return views


def usual_sizes(sizes: Sequence[Sequence[tuple[int, int] | None]]) -> list[tuple[int, int]]:
    """Each camera's commonest picture size, from those of some frame sets."""
    counts = [Counter(filter(None, own)) for own in zip(*sizes, strict=True)]
    return [max(own, key=own.__getitem__, default=NO_SIZE) for own in counts]


def neighbours(keyframes: TypedPoses, xy: Floats, count: int) -> list[tuple[int, int]]:
    """Pairs of keyframes: each with its mark's other visits, and one visit to each nearby mark."""
    visits = np.bincount(keyframes.mark).max()
    nearest = KDTree(xy).query(
        xy, list(range(1, (count + 1) * visits + 1)), distance_upper_bound=KEYFRAMES.max_baseline_m
    )[1]
    pairs = set()
    for a, row in enumerate(nearest):
        chosen: dict[int, int] = {}
        for b in row[(row < len(xy)) & (row != a)]:
            mark = int(keyframes.mark[b])
            if mark == keyframes.mark[a]:
                pairs.add((a, int(b)))
            elif mark not in chosen or keyframes.day[b] == keyframes.day[a]:
                chosen[mark] = int(b)
        pairs.update((a, b) for b in list(chosen.values())[:count])
    return sorted({(min(pair), max(pair)) for pair in pairs})


def nearest_pairs(keyframes: TypedPoses, count: int) -> tuple[list[tuple[int, int]], Floats]:
    """A sample of neighbours, and the typed bearing from the first to the second in each."""
    pairs = np.array(neighbours(keyframes, keyframes.xy, 2), np.intp).reshape(-1, 2)
    moves = np.diff(keyframes.xy[pairs], axis=1)[:, 0] @ [1, 1j]
    rows = np.flatnonzero(np.abs(moves) > TWO_VIEW.min_baseline_m)
    rows = rows[spread(len(rows), count)]
    bearings = np.angle(moves[rows])[:, None] - keyframes.heading[pairs[rows]]
    return [(a, b) for a, b in pairs[rows].tolist()], bearings


def distant_pairs(keyframes: TypedPoses, count: int) -> list[tuple[int, int]]:
    """A sample of keyframes, each with one from the far half of the survey."""
    random, pairs = np.random.default_rng(0), []
    for a in spread(len(keyframes), count).tolist():
        by_distance = np.argsort(norm(keyframes.xy - keyframes.xy[a]), kind="stable")
        pairs.append((a, int(random.choice(by_distance[len(keyframes) // 2 :]))))
    return pairs


def strongest(features: Features, detail: Detail) -> Mask:
    """About those that a look with less detail would have found."""
    allowed = np.array([0] * detail.first_level + [*detail.corners, 0])
    level = np.minimum(features.level, len(allowed) - 1)
    rank = rank_by(features.view.astype(np.intp) * len(allowed) + level, features.strength)
    kept: Mask = rank < allowed[level]
    return kept


def halved(features: Features) -> Features:
    """In half the memory, for keeping many."""
    return replace(features, descriptor=features.descriptor.astype(np.float16))


def spread(total: int, count: int) -> Ints:
    """Up to `count` of the numbers below `total`, evenly spaced."""
    return np.linspace(0, total - 1, min(count, total)).round().astype(np.intp)
