"""Choose a few well-spread stretches from recordings of any length."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import cv2
import numpy as np
from numpy.typing import NDArray

from rigd.models.arrays import Floats, unit
from rigd.models.observation import Observation
from rigd.models.rig_fitting.settings import CHOICE


@dataclass(frozen=True)
class FrameSet:
    time_s: float
    observe: Callable[[], Observation]  # on demand, as decoded pictures are large


@dataclass(frozen=True)
class Recording:
    frame_sets: Iterable[FrameSet]
    moving: bool


@dataclass(frozen=True)
class Stretch:
    """Some seconds of a walk, or one frame set of a standing take."""

    frame_sets: list[FrameSet]
    moving: bool
    sizes: frozenset[tuple[int, tuple[int, int]]]  # cameras, with the sizes of their pictures


def choose_stretches(recordings: Iterable[Recording]) -> list[Stretch]:
    """In their order, on one clock. A parked rig counts once, however long it stood."""
    kept: list[Stretch] = []
    stride = 1
    for number, stretch in enumerate(_new_stretches(recordings)):
        if number % stride == 0:
            kept.append(stretch)
        sets = sum(len(each.frame_sets) for each in kept)
        if sets > CHOICE.max_frame_sets or len(kept) > CHOICE.max_views:
            kept, stride = kept[::2], 2 * stride
    return kept


def _new_stretches(recordings: Iterable[Recording]) -> Iterator[Stretch]:
    end_s = 0.0
    for recording in recordings:
        last: dict[int, Floats] = {}
        timed = _thinned(recording.frame_sets, start_s=end_s + CHOICE.pause_s)
        length_s = CHOICE.stretch_s if recording.moving else CHOICE.least_step_s
        for _, group in groupby(timed, lambda frame_set: frame_set.time_s // length_s):  # noqa: B023
            sets = list(group)
            end_s, views = sets[-1].time_s, sets[-1].observe().views
            thumbnails = {k: _thumbnail(view.grey(1)) for k, view in enumerate(views) if view}
            if _differs(last, thumbnails):
                last = thumbnails
                sizes = frozenset((k, view.size) for k, view in enumerate(views) if view)
                yield Stretch(sets, recording.moving, sizes)


def _thinned(frame_sets: Iterable[FrameSet], start_s: float) -> Iterator[FrameSet]:
    first_s, due_s = None, -np.inf
    for frame_set in frame_sets:
        first_s = frame_set.time_s if first_s is None else first_s
        if frame_set.time_s >= due_s:
            due_s = frame_set.time_s + CHOICE.least_step_s
            yield replace(frame_set, time_s=frame_set.time_s - first_s + start_s)


def _thumbnail(grey: NDArray[np.uint8]) -> Floats:
    pixels = cv2.resize(grey, CHOICE.thumbnail_px, interpolation=cv2.INTER_AREA).ravel()
    return unit(pixels - pixels.mean() + 1e-6)


def _differs(last: dict[int, Floats], now: dict[int, Floats]) -> bool:
    if now.keys() - last.keys():
        return True
    return bool(now) and bool(np.mean([last[k] @ now[k] for k in now]) < CHOICE.same_view)
