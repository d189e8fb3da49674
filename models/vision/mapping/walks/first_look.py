"""Sample a walk, to learn its descriptors, what travels with the rig, and the cameras' yaws."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise

import numpy as np

from rigd.models.arrays import Ints, Mask
from rigd.models.observation import Survey, Walk
from rigd.models.vision.features.corners import Features
from rigd.models.vision.features.descriptors import Projection
from rigd.models.vision.geometry.rig import Rig
from rigd.models.vision.landmark_map import LandmarkMap
from rigd.models.vision.mapping.carried import Carried, Shifts
from rigd.models.vision.mapping.keyframes import spread, usual_sizes
from rigd.models.vision.mapping.matcher import Matcher, learn_projection
from rigd.models.vision.mapping.rig_prior import RigPrior
from rigd.models.vision.mapping.settings import CARRIED, KEYFRAMES
from rigd.models.vision.mapping.walks.frames import Frames, usable_sets
from rigd.models.vision.mapping.walks.settings import FRAMES
from rigd.models.vision.mapping.yaws import plausible_rigs


@dataclass(frozen=True)
class FirstLook:
    """What a sample of the walk shows."""

    frames: Frames
    projection: Projection
    sample: list[Features]  # of sets a moment apart, two by two
    turning: Ints  # sets in which the rig turned
    calibrated: bool  # the frames' rig is an earlier map's

    @cached_property
    def rigs(self) -> list[RigPrior]:
        """The plausible ones. The first is the frames' own."""
        pairs = [(k, k + 1) for k in range(0, len(self.sample), 2)]
        return plausible_rigs(Matcher(self.sample, self.frames.nominal), pairs, None)


def first_look(walk: Walk, survey: Survey, earlier: LandmarkMap | None) -> FirstLook | None:
    """None if there is nothing to see. An earlier map lends its projection and its rig."""
    if len(walk.times_s) < 2 or not survey.cameras:
        return None
    some = spread(len(walk.times_s), FRAMES.min_pairs).tolist()
    sizes = usual_sizes(
        [[view.size if view else None for view in walk.views(index)] for index in some]
    )
    same_rig = earlier and np.array_equal(earlier.rig.size, sizes)
    frames = Frames(
        walk, earlier.rig if earlier and same_rig else Rig.nominal(survey.cameras, sizes)
    )
    starts, pairs = zip(*_pairs(frames, 0, FRAMES.min_pairs), strict=True)
    sample = [found for pair in pairs for found in pair]
    if sum(map(len, sample)) < KEYFRAMES.min_features:
        return None
    projection = earlier.projection if earlier else learn_projection(sample)
    sample = [projection(found) for found in sample]
    frames = replace(frames, projection=projection)
    turns = _turns(frames, zip(starts, zip(sample[::2], sample[1::2], strict=True), strict=True))
    moved = (
        list(turns.values())
        if len(turns) >= CARRIED.min_turns
        else _far_apart(sample[::2], frames.nominal)
    )
    carried = Carried.find(moved, frames.nominal, sample[::2])
    sample = [carried.without(found) for found in sample]
    turning, calibrated = np.array(list(turns), int), bool(same_rig)
    return FirstLook(replace(frames, carried=carried), projection, sample, turning, calibrated)


_Sampled = tuple[int, tuple[Features, Features]]


def _pairs(frames: Frames, first: int, last: int) -> Iterator[_Sampled]:
    """Sets a moment apart. However many are drawn, they are spread over the whole walk."""
    sets = usable_sets(frames.walk.times_s)
    times_s = frames.walk.times_s[sets]
    shares = (int(f"{number:016b}"[::-1], 2) / 2**16 for number in range(last))  # van der Corput's
    starts = [int(share * len(times_s)) for share in shares]
    for start in dict.fromkeys(start for start in starts if start not in starts[:first]):
        interval_s = FRAMES.intervals_s[start % len(FRAMES.intervals_s) if first else 0]
        end = min(np.searchsorted(times_s, times_s[start] + interval_s), len(times_s) - 1)
        yield int(sets[start]), (frames.preview(int(sets[start])), frames.preview(int(sets[end])))


def _turns(frames: Frames, sampled: Iterable[_Sampled]) -> dict[int, Shifts]:
    """Pairs between which the rig turned: only then does nothing else stay in its place."""
    turns = {}
    for start, (a, b) in chain(sampled, _pairs(frames, FRAMES.min_pairs, FRAMES.max_pairs)):
        shifts = Shifts.between(a, b, frames.nominal)
        if (turned_px := _turned_px(shifts, len(frames.nominal))) >= FRAMES.min_turned_px:
            turns[start] = replace(shifts, sway_px=FRAMES.sway_share * turned_px)
        if len(turns) == FRAMES.turning_pairs:
            break
    return turns


def _far_apart(sample: list[Features], rig: Rig) -> list[Shifts]:
    """For want of turns. What lies ahead stays in place too, but it grows as the rig comes near."""
    every = (Shifts.between(a, b, rig) for a, b in pairwise(sample))
    pairs = [replace(shifts, sway_px=FRAMES.min_turned_px) for shifts in every]
    stayed = [np.bincount(one.camera[_as_high(one)], minlength=len(rig)) for one in pairs]
    always = (
        np.quantile(stayed or [np.zeros(len(rig), int)], FRAMES.absent_share, 0)
        >= FRAMES.min_stayed
    )
    return [shifts.only(always[shifts.camera]) for shifts in pairs]


def _as_high(shifts: Shifts) -> Mask:
    risen, height = np.abs(shifts.shift[:, 1]), np.abs(shifts.pixel[:, 1])
    return shifts.stayed & (risen < FRAMES.max_growth * height)


def _turned_px(shifts: Shifts, cameras: int) -> float:
    """How far the pictures of most cameras have shifted one way."""
    across = [shifts.shift[~shifts.stayed & (shifts.camera == k), 0] for k in range(cameras)]
    medians = np.sort([np.median(px) if len(px) >= FRAMES.min_moved else 0 for px in across])
    most = min(FRAMES.turning_cameras, max(cameras - 1, 1))
    return float(max(medians[-most], -medians[most - 1]))
