"""A site's reference walks as mapping sees them, and their paths as a model keeps them."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from rigd.errors import InputError
from rigd.models import observation
from rigd.models.observation import Radio, Stop, Views
from rigd.models.vision.mapping.walks.frames import usable_sets
from rigd.models.vision.mapping.walks.places import WalkedPath
from rigd.models.vision.mapping.walks.settings import FRAMES
from rigd.pipeline.digests import digest_of
from rigd.pipeline.model_store import TrainedWalk
from rigd.site.points import Point
from rigd.site.radio import RadioSetup
from rigd.site.timing import TIMES_FILE, started_s
from rigd.site.walk import Walk


def too_long(walk: Walk) -> str | None:
    """Why mapping it would not fit in memory, if so."""
    times_s = np.array(list(walk.set_times_s.values()))
    if len(sets := usable_sets(times_s)) <= FRAMES.max_sets:
        return None
    return (
        f"too long to map, with {len(sets):,} frame sets to follow; the limit is"
        f" {FRAMES.max_sets:,}, half an hour of pushing. To use its beginning, delete the rows of"
        f" {TIMES_FILE} after {int(times_s[sets[FRAMES.max_sets - 1]])} s, and record the rest as"
        " another walk that begins inside it"
    )


def check_size(walks: Sequence[Walk]) -> None:
    """Refuse a walk that is too long, before any time is spent."""
    for walk in walks:
        if cause := too_long(walk):
            raise InputError(f"{walk.path}: {cause}")


def in_mapping_order(walks: Sequence[Walk], points: Mapping[str, Point]) -> list[Walk]:
    """Oldest first. Undated ones lead, and of them a survey has more stops than its renewals."""
    return sorted(walks, key=lambda walk: (started_s(walk) or 0, -len(walk.stops(points))))


def as_walked(
    walk: Walk, points: Mapping[str, Point], setup: RadioSetup | None, cameras: Sequence[str]
) -> observation.Walk:
    numbers = list(walk.frame_times_s)
    frame_times_s = [[walk.frame_times_s[n].get(name, np.nan) for name in cameras] for n in numbers]

    def views(index: int) -> Views:
        pictures, timed = walk.pictures(numbers[index]), walk.frame_times_s[numbers[index]]
        return [pictures.get(camera) if camera in timed else None for camera in cameras]

    def radio(start_s: float, end_s: float) -> Radio | None:
        return setup.radio(walk.packets_between(start_s, end_s)) if setup else None

    stood = ((stop.time_s, points[stop.point]) for stop in walk.stops(points))
    return observation.Walk(
        walk.name,
        np.array(list(walk.set_times_s.values())),
        np.reshape(frame_times_s, (len(numbers), len(cameras))),
        views,
        radio,
        [Stop(time_s, point.id, (point.x, point.y)) for time_s, point in stood],
        partial(digest_of, walk),
    )


def as_trained_walks(walks: Sequence[Walk], paths: Mapping[str, WalkedPath]) -> list[TrainedWalk]:
    """How a manifest records them: in the order of mapping, and then those that were left out."""
    fingerprints = {walk.name: walk.fingerprint() for walk in walks}
    every = {**paths, **{name: WalkedPath() for name in fingerprints if name not in paths}}
    return [
        TrainedWalk(
            name=name,
            fingerprint=fingerprints[name],
            pieces=tuple(tuple(map(tuple, piece.tolist())) for piece in path.pieces),
            stops=path.stops,
            rejected_stops=path.rejected_stops,
        )
        for name, path in every.items()
    ]


def paths_of(trained: Sequence[TrainedWalk]) -> dict[str, WalkedPath]:
    return {
        walk.name: WalkedPath([np.array(p) for p in walk.pieces], walk.stops, walk.rejected_stops)
        for walk in trained
    }
