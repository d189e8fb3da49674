"""A walk's frame sets as features, without whatever travels with the rig."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise

import numpy as np
from scipy.stats import qmc

from rigd.models.arrays import Floats, Ints
from rigd.models.observation import Survey, Views, Walk
from rigd.models.vision.features.corners import Detail, Features, extract
from rigd.models.vision.features.descriptors import Projection
from rigd.models.vision.geometry.rig import Rig
from rigd.models.vision.landmark_map import LandmarkMap
from rigd.models.vision.mapping.carried import Carried, Shifts
from rigd.models.vision.mapping.keyframes import spread, usual_sizes
from rigd.models.vision.mapping.matcher import Matcher, learn_projection
from rigd.models.vision.mapping.rig_prior import RigPrior
from rigd.models.vision.mapping.settings import CARRIED, KEYFRAMES
from rigd.models.vision.mapping.walks.settings import FRAMES
from rigd.models.vision.mapping.yaws import plausible_rigs

QUICK = Detail(1, (110, 110, 70, 35))  # enough to follow the rig


def usable_sets(times_s: Floats) -> Ints:
    """Those that are worth reading."""
    sets, last_s = [], -np.inf
    for index, time_s in enumerate(times_s.tolist()):
        if time_s - last_s >= FRAMES.min_interval_s:
            sets.append(index)
            last_s = time_s
    return np.array(sets, np.intp)


@dataclass(frozen=True)
class Frames:
    walk: Walk
    nominal: Rig
    projection: Projection | None = None
    carried: Carried | None = None
    # Quick corners that were found ahead of the odometry, by set. Copies share them.
    _previewed: dict[int, Features] = field(default_factory=dict)

    def offsets_s(self, sets: Ints | int) -> Floats:
        """By camera, from a set's time to its frame's."""
        return np.nan_to_num(self.walk.frame_times_s[sets] - self.walk.times_s[sets, None])

    def views(self, index: int) -> Views:
        """With whatever travels with the rig painted over."""
        views = self.walk.views(index)
        if not self.carried or not self.projection:
            return views
        roamed = [view if k in self.carried.looks else None for k, view in enumerate(views)]
        features = self.projection(extract(roamed, self.nominal.fov_deg, QUICK))
        return self.carried.hidden_in(views, features)

    def features(self, index: int, detail: Detail) -> Features:
        previewed = self._previewed.pop(index, None) if detail is QUICK else None
        return self._prepared(previewed or self._corners(index, detail))

    def preview(self, index: int) -> Features:
        """The quick features of a set that will be asked for again."""
        if index not in self._previewed:
            self._previewed[index] = self._corners(index, QUICK)
        return self._prepared(self._previewed[index])

    def _corners(self, index: int, detail: Detail) -> Features:
        views = [
            view if view and view.size == tuple(size) else None
            for view, size in zip(self.walk.views(index), self.nominal.size, strict=True)
        ]
        return extract(views, self.nominal.fov_deg, detail)

    def _prepared(self, found: Features) -> Features:
        found = self.projection(found) if self.projection else found
        return self.carried.without(found) if self.carried else found


@dataclass(frozen=True)
class FirstLook:
    """What a sample of the walk shows."""

    frames: Frames
    projection: Projection
    rigs: list[RigPrior]  # the plausible ones
    turning: Ints  # sets in which the rig turned
    calibrated: bool  # the rig is an earlier map's, and nothing speaks against it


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
    matcher = Matcher(map(carried.without, sample), frames.nominal)
    rigs = plausible_rigs(matcher, [(k, k + 1) for k in range(0, len(sample), 2)], None)
    turning, calibrated = np.array(list(turns), int), bool(same_rig) and len(rigs) == 1
    return FirstLook(replace(frames, carried=carried), projection, rigs, turning, calibrated)


_Sampled = tuple[int, tuple[Features, Features]]


def _pairs(frames: Frames, first: int, last: int) -> Iterator[_Sampled]:
    """Sets a moment apart. However many are drawn, they are spread over the whole walk."""
    times_s = frames.walk.times_s
    starts = (qmc.Halton(1, scramble=False).random(last)[:, 0] * len(times_s)).astype(int).tolist()
    for start in dict.fromkeys(start for start in starts if start not in starts[:first]):
        interval_s = FRAMES.intervals_s[start % len(FRAMES.intervals_s) if first else 0]
        end = min(np.searchsorted(times_s, times_s[start] + interval_s), len(times_s) - 1)
        yield start, (frames.preview(start), frames.preview(int(end)))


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
    """For want of turns. The end of a corridor stays in place too, but with fewer corners."""
    pairs = []
    for a, b in pairwise(sample):
        shifts = replace(Shifts.between(a, b, rig), sway_px=FRAMES.min_turned_px)
        stayed = np.bincount(shifts.camera[shifts.stayed], minlength=len(rig))
        pairs.append(shifts.only(stayed[shifts.camera] >= FRAMES.min_stayed))
    return pairs


def _turned_px(shifts: Shifts, cameras: int) -> float:
    """How far the pictures of most cameras have shifted one way."""
    across = [shifts.shift[~shifts.stayed & (shifts.camera == k), 0] for k in range(cameras)]
    medians = np.sort([np.median(px) if len(px) >= FRAMES.min_moved else 0 for px in across])
    most = min(FRAMES.turning_cameras, max(cameras - 1, 1))
    return float(max(medians[-most], -medians[most - 1]))
