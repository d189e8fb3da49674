"""Turn walked paths into marks and visits, so that the networks need know nothing of walks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import numpy as np
from scipy.spatial import KDTree

from rigd.models.arrays import Floats, norm
from rigd.models.observation import Survey, Trail, Views, Visit, Walk
from rigd.models.vision.mapping.walks.first_look import first_look
from rigd.models.vision.mapping.walks.settings import PLACES

_MAX_STEM = 40  # characters of a walk's name in those of its marks


@dataclass(frozen=True)
class WalkedPath:
    """What mapping made of one walk."""

    pieces: Sequence[Floats] = ()  # rows of time_s, x, y and heading_deg
    stops: tuple[str, ...] = ()  # the points that hold it in place
    rejected_stops: tuple[str, ...] = ()


def with_places(
    survey: Survey, paths: Mapping[str, WalkedPath], painted: Mapping[str, Walk] | None = None
) -> Survey:
    """The survey with a visit for each time that a path passes a mark, and marks where none were.

    Paths go in the order in which they were mapped. In the `painted` walks, whoever pushed is
    painted over; without them, that is looked for anew.
    """
    names, marks, visits = list(survey.mark_names), list(survey.marks_xy), list(survey.visits)
    pieces = [piece for path in paths.values() for piece in path.pieces]
    length_m = sum(norm(np.diff(piece[:, 1:3], axis=0)).sum() for piece in pieces)
    spacing_m = max(PLACES.spacing_m, length_m / PLACES.max_marks)
    walks = {walk.name: walk for walk in survey.walks}
    trails = []
    for name, path in paths.items():
        walk, stem = walks[name], name[:_MAX_STEM]
        for stop in walk.stops:
            if stop.name in set(path.stops) - {*path.rejected_stops, *names}:
                names.append(stop.name)
                marks.append(np.array(stop.xy))
        unused = (f"{stem}-{n}" for n in count(1) if f"{stem}-{n}" not in names)
        seen = painted[name] if painted else _painted(walk, survey, path)
        for piece in path.pieces:
            times_s = np.arange(piece[0, 0], piece[-1, 0], PLACES.tick_s)
            xy = np.column_stack([np.interp(times_s, piece[:, 0], piece[:, k]) for k in (1, 2)])
            for place in _new_marks(xy, marks, spacing_m):
                names.append(next(unused))
                marks.append(place)
            visits += _visits(seen, piece, times_s, KDTree(marks), xy)
            trails.append(Trail(times_s, xy, walk.radio))
    visited = sorted({visit.mark for visit in visits})
    number = {mark: n for n, mark in enumerate(visited)}
    return replace(
        survey,
        mark_names=[names[mark] for mark in visited],
        marks_xy=np.reshape([marks[mark] for mark in visited], (-1, 2)),
        visits=[replace(visit, mark=number[visit.mark]) for visit in visits],
        walks=(),
        trails=trails,
    )


def _painted(walk: Walk, survey: Survey, path: WalkedPath) -> Walk:
    look = first_look(walk, survey, None) if path.pieces else None
    return replace(walk, views=look.frames.views) if look else walk


def _new_marks(xy: Floats, marks: Sequence[Floats], spacing_m: float) -> list[Floats]:
    """Wherever the path leaves the reach of all marks, one a little further along it."""
    reach_m, new = PLACES.reach_share * spacing_m, []
    travelled = np.concatenate([[0], np.cumsum(norm(np.diff(xy, axis=0)))])
    covered = KDTree(np.reshape(marks, (-1, 2))).query(xy)[0] <= reach_m
    while not covered.all():
        ahead = np.searchsorted(travelled, travelled[covered.argmin()] + spacing_m - reach_m)
        new.append(xy[min(int(ahead), len(xy) - 1)].round(2))
        covered |= norm(xy - new[-1]) <= reach_m
    return new


def _visits(
    walk: Walk, piece: Floats, times_s: Floats, marks: KDTree, xy: Floats
) -> Iterator[Visit]:
    nearest = marks.query(xy)[1]
    for run in np.split(np.arange(len(xy)), np.flatnonzero(np.diff(nearest)) + 1):
        mark, (start_s, end_s) = int(nearest[run[0]]), times_s[run[[0, -1]]].tolist()
        rows = piece[slice(*np.searchsorted(piece[:, 0], [start_s, end_s + PLACES.tick_s]))]
        if len(rows) and end_s - start_s >= PLACES.min_visit_s:
            off_m = norm(rows[:, 1:3] - marks.data[mark])
            closest = np.argsort(off_m, kind="stable")[: PLACES.frame_sets]
            rows = rows[closest[off_m[closest] <= max(off_m.min(), PLACES.frame_reach_m)]]
            sets = np.abs(walk.times_s - rows[:, :1]).argmin(1).tolist()
            radio = partial(walk.radio, start_s, end_s + PLACES.tick_s)
            views = partial(_nth, walk.views, sets)
            digest = partial(_digest, walk, sets, start_s, end_s)
            yield Visit(mark, float(rows[0, 3]), walk.name, radio, len(sets), views, digest)


def _digest(walk: Walk, sets: Sequence[int], start_s: float, end_s: float) -> str:
    return f"{walk.digest()} sets {sets} from {start_s} to {end_s}"


def _nth(views: Callable[[int], Views], sets: Sequence[int], index: int) -> Views:
    return views(sets[index])
