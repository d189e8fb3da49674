"""What the user should know about a mapped walk."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from rigd.models.arrays import Mask, wrap
from rigd.models.observation import Camera, Walk
from rigd.models.vision.mapping.walks.mapper import MappedWalk
from rigd.models.vision.mapping.walks.path import Path
from rigd.models.vision.mapping.walks.places import WalkedPath
from rigd.models.vision.mapping.walks.settings import PLACES


def walked_path(mapped: MappedWalk) -> WalkedPath:
    path, stops = _spanned(mapped, mapped.checked), mapped.frames.walk.stops
    rows = np.column_stack([path.time_s, path.xy, np.degrees(wrap(path.heading))]).round(4)
    used, rejected = (
        tuple(dict.fromkeys(stops[number].name for number in sorted(numbers)))
        for numbers in (mapped.placing.used, _rejected(mapped))
    )
    return WalkedPath([rows[piece] for piece in path.pieces()], used, rejected)


def walk_notes(mapped: MappedWalk) -> list[str]:
    return _wrong_stops(mapped) + _weak_stops(mapped) + _breaks(mapped)


def changed_rig_note(walk: Walk, cameras: Iterable[Camera]) -> str:
    return (
        f"The rig of walk {walk.name} differs from the one before in"
        f" {', '.join(camera.name for camera in cameras)}. The model now has this walk's rig; if"
        " the other is still in use, fit it with `rigd calibrate`."
    )


def _spanned(mapped: MappedWalk, keyframes: Mask) -> Path:
    """The path between these keyframes, broken also where odometry has bridged a blind stretch."""
    path, rows = mapped.work.path, mapped.work.rows
    between = np.repeat(keyframes[:-1] & keyframes[1:], np.diff(rows))
    path = path[np.union1d(np.flatnonzero(between), rows[keyframes])]
    blind = (np.diff(path.frame_set) > 1) | (np.abs(np.diff(path.place)) > PLACES.min_break_m)
    broken = (np.diff(path.piece) != 0) | (blind & (np.diff(path.time_s) >= PLACES.min_break_s))
    path = replace(path, piece=np.concatenate([[0], np.cumsum(broken)]))
    return path[np.bincount(path.piece)[path.piece] > 1]


def _rejected(mapped: MappedWalk) -> list[int]:
    work = mapped.work
    on_path = (n for n, row in mapped.stop_rows.items() if row in work.rows[work.placed])
    return [number for number in on_path if number not in mapped.placing.used]


def _where(place: complex) -> str:
    return f"({place.real:.2f}, {place.imag:.2f})"


def _wrong_stops(mapped: MappedWalk) -> list[str]:
    walk, notes = mapped.frames.walk, []
    for number in _rejected(mapped):
        stop, stood = walk.stops[number], mapped.work.path.place[mapped.stop_rows[number]]
        notes.append(
            f"Stop {stop.name} of walk {walk.name}, at {stop.time_s:.1f} s, is typed at"
            f" {_where(complex(*stop.xy))}, but the rig stood at {_where(stood)}. The map leaves it"
            " out. Correct its position in points.csv, or its name in stops.csv."
        )
    return notes


def _weak_stops(mapped: MappedWalk) -> list[str]:
    walk, placing = mapped.frames.walk, mapped.placing
    points = sorted({walk.stops[number].name for number in placing.used})
    if placing.scatter_m:
        return [
            f"Stops {', '.join(points)} of walk {walk.name} are about {placing.scatter_m:.2f} m off"
            " its path, so fixes get a wider radius. Measure them again."
        ]
    pairs = (sorted({walk.stops[number].name for number in two}) for two in placing.unchecked)
    return [
        f"Only stops {' and '.join(two)} hold their part of walk {walk.name}, so a mistake in"
        " either would scale and turn it unnoticed. Check them, or walk again with a third."
        for two in pairs
    ]


def _breaks(mapped: MappedWalk) -> list[str]:
    """The stretches without a path, between the places where it was lost and found."""
    walk, path, notes = mapped.frames.walk, _spanned(mapped, mapped.work.placed), []
    ends = [(path.time_s[row], path.place[row]) for own in path.pieces() for row in own[[0, -1]]]
    times_s, places = zip((walk.times_s[0], None), *ends, (walk.times_s[-1], None), strict=True)
    for (start_s, end_s), (lost, found) in zip(
        list(pairwise(times_s))[::2], list(pairwise(places))[::2], strict=True
    ):
        if end_s - start_s >= PLACES.min_break_s:
            since = "its start" if lost is None else _where(lost)
            until = "its end" if found is None else _where(found)
            notes.append(
                f"Walk {walk.name} has no path from {start_s:.0f} s to {end_s:.0f} s: too dark,"
                f" too fast, or a lens was covered. Walk again from {since} to {until}, beginning"
                " and ending a few metres inside what is mapped."
            )
    return notes
